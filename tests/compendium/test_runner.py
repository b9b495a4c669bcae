import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbformat import v4

from vtlib.compendium import provenance
from vtlib.compendium.layout import Compendium
from vtlib.compendium.paper import build_paper
from vtlib.compendium.runner import current_notebooks, reproduce, run_changes

RESUMABLE = """
import pathlib, time

def task(number, log):
    with open(log, "a") as calls:
        calls.write(str(number))
    if number == 2 and not pathlib.Path(log + ".resumed").exists():
        time.sleep(60)
    return number**2

results.values(total=sum(results.map(task, [1, 2], log={log!r})))
"""

pytestmark = pytest.mark.slow


def test_reruns_are_decided_by_content(toy, monkeypatch):
    assert "paper.pdf" in toy.reproduce()
    compendium = Compendium.find()
    run = compendium.run("full")
    [table] = pd.read_csv(run.generated / "index.csv")["file"]
    assert (run.generated / table).read_text() == "mm\n0.666667\n"
    assert run.pdf.read_bytes().startswith(b"%PDF")

    toy.set_cells()  # the same sources, under new cell ids and a new file time
    assert "Nothing to do" in toy.reproduce()

    def changes(size=2):
        return run_changes(run, toy.notebook, {"size": size})

    assert changes(size=3) == ["the parameters"]
    with monkeypatch.context() as patch:
        patch.setattr(provenance, "present", lambda name: name == "vcv")
        assert changes() == ["the corpora present"]
    (run.generated / table).unlink()
    assert changes() == ["widths_phantom.csv"]
    toy.set_cells("from vtlib.geometry import *")
    assert {"the notebook's code", "vtlib.geometry"} <= set(changes())
    assert "no up-to-date results" in toy.vtlib("paper --profile full", fails=True)


def test_prose_reruns_nothing_and_is_published_as_it_now_stands(toy):
    toy.set_cells("def f():\n    return 6 * 7\nf()")
    toy.reproduce()
    toy.vtlib("publish")
    notebook = nbformat.read(toy.notebook, 4)
    notebook.cells[-1].source = 'def f():\n    """Told."""\n    return 6 * 7  # why\nf()'
    notebook.cells[2:2] = [v4.new_markdown_cell("New prose."), v4.new_code_cell("# A comment.")]
    nbformat.write(notebook, toy.notebook)
    assert "up to date" in toy.reproduce()
    toy.vtlib("verify")
    toy.vtlib("publish")
    for path in (toy.notebook, "data/derived/full/notebooks/01_toy.ipynb"):
        cells = nbformat.read(path, 4).cells
        assert "New prose." in [cell.source for cell in cells] and "# why" in cells[-1].source
        assert cells[-1].outputs[0].data["text/plain"] == "42"


@pytest.mark.parametrize(
    ("profile", "command", "message"),
    [
        ("[01_toy]\nsise = 2", "--profile full", "no parameter sise"),
        ("[01_tyo]\nsize = 2", "--profile full", "'01_tyo' is not a notebook's section"),
        ("[01_toy]\nsize 2", "--profile full", "not valid TOML"),
        ("", "--profile ful", "Choose from: full"),
        ("", "--profile full 07", "Choose from: 01_toy"),
    ],
)
def test_unknown_names_are_refused_before_anything_runs(toy, profile, command, message):
    toy.set_profile(profile)
    assert message in toy.vtlib(f"reproduce {command}", fails=True)
    assert not (toy.root / "data").exists()


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("import sys; sys.exit(0)", "stopped before its end"),
        ("pass", "promises widths"),
    ],
)
def test_an_incomplete_notebook_fails(toy, cell, message):
    toy.set_cells(cell, table=False)
    assert message in toy.reproduce(fails=True)
    assert current_notebooks(Compendium.find(), "full") == []


def test_a_killed_run_resumes_by_task(toy, monkeypatch):
    monkeypatch.setenv("DASK_NUM_WORKERS", "1")
    log, run = toy.root / "calls", Compendium.find().run("full")
    toy.set_cells(RESUMABLE.format(log=str(log)))
    command = ["-c", "from vtlib.cli import app; app()", "reproduce", "--profile", "full"]
    with subprocess.Popen([sys.executable, *command]) as process:
        deadline = time.monotonic() + 120
        while not (list(run.cache.glob("*.pickle")) and len(log.read_text()) == 2):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        process.kill()
    log.with_suffix(".resumed").touch()
    assert "no finished run" in toy.reproduce()
    assert sorted(log.read_text()) == ["1", "2", "2"]
    assert '"total": 5' in (run.generated / "01_toy" / "values.json").read_text()


def test_the_real_notebooks_run_with_the_smoke_profile(tmp_path):
    compendium = Compendium(Path(__file__).parents[2], tmp_path)
    ran = reproduce(compendium, "smoke", say=print)
    assert ran == [notebook.stem for notebook in compendium.notebooks()]
    index = pd.read_csv(compendium.run("smoke").generated / "index.csv")
    assert set(index.query("corpus == 'phantom'")["notebook"]) == set(ran)
    assert build_paper(compendium, "smoke")[0].stat().st_size > 0


@pytest.mark.parametrize("profile", ["quick", "full", "original"])
def test_the_longer_profiles_fit_the_real_notebooks(tmp_path, profile):
    assert current_notebooks(Compendium(Path(__file__).parents[2], tmp_path), profile) == []
