import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from vtlib.compendium import Results, published
from vtlib.compendium.layout import RUN_VARIABLE
from vtlib.schema import InputError

ABOUT = {"corpus": "phantom", "n": "2 speakers", "caption": "Widths."}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(RUN_VARIABLE, str(tmp_path / "quick"))
    return tmp_path / "quick" / "generated" / "01_toy"


def line_plot():
    figure = Figure(figsize=(2, 1))
    figure.subplots().plot([1, 3, 2])
    return figure


def rows(folder):
    return json.loads((folder / "manifest.json").read_text())["rows"]


def test_a_table_keeps_its_index_and_names_its_source(folder):
    table = pd.DataFrame({"speaker": ["a", "a", "b"], "mm": np.float32([0.1, 0.3, 2])})
    Results("01_toy").table("widths", table.groupby("speaker").agg(["mean"]), **ABOUT)
    assert (folder / "widths_phantom.csv").read_text() == "speaker,mm mean\na,0.2\nb,2.0\n"
    [row] = rows(folder)
    assert row["file"] == "01_toy/widths_phantom.csv"
    assert row["source"] == "Corpus: phantom (simulated); n = 2 speakers; profile: quick."


def test_a_figure_repeats_byte_for_byte_and_keeps_one_row(folder):
    results, saved = Results("01_toy"), []
    for _ in range(2):
        results.figure("line", line_plot(), **ABOUT)
        saved.append((folder / "line_phantom.png").read_bytes())
    assert saved[0] == saved[1]
    assert len(rows(folder)) == 1


def test_a_third_party_figure_leaves_only_its_numbers(folder):
    data = pd.DataFrame({"dice": [0.9]})
    Results("01_toy").figure("overlay", line_plot(), **ABOUT, data=data, third_party=True)
    assert not list(folder.parents[1].rglob("*.png"))
    assert rows(folder)[0]["file"] == "01_toy/overlay_phantom.csv"


def test_values_accumulate_until_the_notebook_starts_again(folder):
    results = Results("01_toy")
    results.values(dice=np.float32(95.1))
    results.values(frames=np.int64(3))
    assert json.loads((folder / "values.json").read_text()) == {"dice": 95.1, "frames": 3}
    with pytest.raises(InputError, match="error is nan"):
        results.values(error=np.nan)
    Results("01_toy")
    assert json.loads((folder / "values.json").read_text()) == {}


def test_a_missing_corpus_is_named_with_its_command(folder, monkeypatch):
    shown = []
    monkeypatch.setenv("VTLIB_CORPORA", str(folder))
    monkeypatch.setattr("vtlib.compendium.results.display", shown.append)
    assert Results("01_toy").available("vcv") == []
    assert "vtlib data vcv" in shown[0].data


def test_published_figures():
    table = published("thesis-table-3.4.1").set_index(["group", "row", "column"])
    assert len(table) == 3 * 4 * 4
    assert table.loc["DSC", "total", "2"].tolist() == [95.6, 1.1]
    with pytest.raises(InputError, match=r"thesis-table-3\.7\.2"):
        published("thesis-table-9")


def test_the_documented_example_runs_as_in_jupyterlab(toy, monkeypatch):
    guide = (Path(__file__).parents[2] / "docs" / "reproducing.md").read_text(encoding="utf-8")
    monkeypatch.chdir(toy.notebook.parent)
    exec(guide.split("```python")[1].split("```")[0], {"__name__": "__main__"})
    values = toy.root / "data/derived/interactive/generated/09_example/values.json"
    assert json.loads(values.read_text()) == {"largest": 9}
