import hashlib
import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from vtlib.cli import app
from vtlib.corpora import registry, store
from vtlib.schema import InputError

FILES = {"a.txt": b"first", "clips/b c.txt": b"second"}


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The source folder of the only corpus, `toy`, which a loopback server offers."""
    source = tmp_path / "server" / "owner" / "repo" / "c0ffee"
    for path, content in FILES.items():
        (source / path).parent.mkdir(parents=True, exist_ok=True)
        (source / path).write_bytes(content)
    (tmp_path / "toy.txt").write_text(
        "".join(f"{hashlib.sha256(c).hexdigest()} {len(c)} {p}\n" for p, c in FILES.items())
    )
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "server")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        toy = registry.Corpus("toy", "owner/repo", "c0ffee", "", "", "CC0")
        monkeypatch.setattr(registry, "CORPORA", {"toy": toy})
        monkeypatch.setattr(registry, "CHECKSUMS", tmp_path)
        monkeypatch.setattr(registry, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv(store.FOLDER_VARIABLE, str(tmp_path / "raw"))
        yield source
        server.shutdown()


def stored():
    return {path.read_bytes() for path in store.raw_folder().rglob("*") if path.is_file()}


def test_downloads_once(served):
    assert not store.present("toy")
    assert "fetched 2 of 2" in CliRunner().invoke(app, ["data"]).output
    assert store.present("toy")
    assert stored() == set(FILES.values())
    assert "up to date" in CliRunner().invoke(app, ["data", "toy"]).output


def test_copies_from_a_mirror(served, tmp_path):
    (tmp_path / "mirror" / "owner").mkdir(parents=True)
    served.rename(tmp_path / "mirror" / "owner" / "repo")
    assert store.fetch("toy", mirror=tmp_path / "mirror") == 2
    assert store.checked_file("toy", "clips/b c.txt").read_bytes() == b"second"


def test_fetched_files_follow_the_umask(served):
    before = os.umask(0o027)
    try:
        store.fetch("toy")
    finally:
        os.umask(before)
    assert store.checked_file("toy", "a.txt").stat().st_mode & 0o777 == 0o640


def test_a_wrong_download_is_named_and_not_kept(served):
    (served / "a.txt").write_bytes(b"other")
    with pytest.raises(InputError, match=r"a\.txt does not have the SHA-256"):
        store.fetch("toy")
    assert b"other" not in stored()
    assert not store.present("toy")


def test_a_changed_file_is_refused_until_it_is_fetched_again(served):
    store.fetch("toy")
    store.checked_file("toy", "a.txt").write_bytes(b"edits")
    with pytest.raises(InputError, match=r"a\.txt has been changed.*vtlib data toy"):
        store.checked_file("toy", "a.txt")
    assert store.fetch("toy") == 1
    assert stored() == set(FILES.values())


def test_a_missing_corpus_names_its_command(served):
    with pytest.raises(InputError, match="vtlib data toy"):
        store.checked_file("toy", "a.txt")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "404"), (["tyo"], "Choose from: toy"), (["--mirror", "."], "owner/repository/path")],
)
def test_failures_end_in_one_message(served, arguments, message):
    (served / "a.txt").unlink()
    result = CliRunner().invoke(app, ["data", *arguments])
    assert result.exit_code == 1
    assert message in result.stderr
