import json
import re
import shutil
import subprocess
from pathlib import Path

import nbformat
import numpy as np
import pytest
import typer
from distributed import LocalCluster

from vtlib.cli import app
from vtlib.corpora import store

CHECKOUT = Path(__file__).parents[2]
PAGES = ["README.md", "data/README.md", *(f"docs/{p.name}" for p in CHECKOUT.glob("docs/*.md"))]
RUNNERS = {"sh": ["bash", "-e", "-c"], "r": ["Rscript", "-e", 'source(file("stdin"))']}
CORPORA = store.raw_folder()


def text_of(page, root=CHECKOUT):
    return (root / page).read_text(encoding="utf-8")


def blocks_of(page, root=CHECKOUT):
    return re.findall(r"^```(\w*)\n(.*?)^```$", text_of(page, root), re.S | re.M)


class OneLocalJob(LocalCluster):
    def __init__(self, *, cores, processes, memory, walltime):
        super().__init__(n_workers=1, threads_per_worker=1, dashboard_address="127.0.0.1:0")

    def scale(self, n=1, *, jobs=None):
        super().scale(n)


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks_of(page)))
def test_every_example_runs(page, request, monkeypatch):
    run_examples(blocks_of(page), request, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted(PAGES))
def test_the_examples_of_the_first_release_still_run(page, release, request, monkeypatch):
    released = blocks_of(page, release) if (release / page).exists() else []
    if set(released) <= set(blocks_of(page)):
        pytest.skip("the page still shows them, so the test above runs them")
    run_examples(released, request, monkeypatch)


def run_examples(blocks, request, monkeypatch):
    blocks = [(kind, code) for kind, code in blocks if kind not in ("csv", "typst")]
    if "r" in dict(blocks) and not shutil.which("Rscript"):
        pytest.skip("needs R")
    fetches = any("make data" in code for _, code in blocks)
    if fetches:
        request.getfixturevalue("real_data")
    request.getfixturevalue("reader")
    if fetches:  # and so finds them up to date: tests/corpora has the downloads
        monkeypatch.setenv(store.FOLDER_VARIABLE, str(CORPORA))
    monkeypatch.setattr("dask_jobqueue.SLURMCluster", OneLocalJob)
    names = {"__name__": "__main__"}
    for kind, code in blocks:
        if kind == "python":
            exec(code, names)
            continue
        arguments, given = (RUNNERS[kind], code) if kind == "r" else ([*RUNNERS[kind], code], "")
        done = subprocess.run(arguments, input=given, capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"


@pytest.mark.slow
def test_the_example_notebook_and_its_chapter_make_a_paper(toy):
    blocks = dict(blocks_of("docs/reproducing.md"))
    cells = [nbformat.v4.new_code_cell(blocks["python"])]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), "notebooks/09_example.ipynb")
    Path("paper/chapters/09_example.typ").write_text(blocks["typst"])
    assert "paper.pdf" in toy.reproduce()
    assert '"largest": 9' in Path("data/derived/full/generated/09_example/values.json").read_text()


@pytest.mark.parametrize("page", sorted(PAGES))
def test_commands_and_links_in_the_prose_exist(page):
    commands, makefile = typer.main.get_command(app).commands, text_of("Makefile")
    options = {
        name for c in commands.values() for p in c.params for name in p.opts + p.secondary_opts
    }
    for code in re.findall(r"(?<!`)`([^`\n]+)`", text_of(page)):
        program, *words = code.split()
        if program == "make" and words:
            assert f"\n{words[0]}:" in makefile, code
            assert all(f"\n{name} ?=" in makefile for name in re.findall(r"(\w+)=", code)), code
        if program == "vtlib" and words:
            assert words[0] in [*commands, "--help"], code
        if program == "vtlib" or program.startswith("--"):
            assert set(re.findall(r"--[\w-]+", code)) <= options | {"--help"}, code
    for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", text_of(page)):
        assert ((CHECKOUT / page).parent / target).exists(), target


def test_the_page_of_results_quotes_the_published_numbers():
    accuracy = text_of("docs/results.md").split("## Speed")[0]
    sections = re.findall(r"`NOTEBOOKS=(\d\d)`\n(.*?)(?=^###|\Z)", accuracy, re.S | re.M)
    assert len(sections) == 7
    for number, section in sections:
        (folder,) = CHECKOUT.glob(f"paper/generated/{number}_*")
        rows = json.loads((folder / "manifest.json").read_bytes())["rows"]
        tables = [folder.parent / row["file"] for row in rows if row["kind"] == "table"]
        text = " ".join(file.read_text(encoding="utf-8") for file in tables)
        known = np.array(re.findall(r"\d+\.\d+", text), float)
        for quoted, decimals in re.findall(r"(\d+\.(\d+))", section):
            assert abs(known - float(quoted)).min() <= 0.5 / 10 ** len(decimals), (number, quoted)
