import shutil
from pathlib import Path
from types import ModuleType

import nbformat
import pytest
from nbformat import v4
from typer.testing import CliRunner

from vtlib.cli import app

CHECKOUT = Path(__file__).parents[1]
START = """
import pandas as pd
from vtlib.compendium import Results
results = Results("01_toy", promises=["widths"])
about = {"corpus": "phantom", "n": size, "caption": "Widths."}
"""
TABLE = 'results.table("widths", pd.DataFrame({"mm": [size / 3]}), **about)'
CHAPTER = """
#import "../results.typ": fixed, results-of
#let (value, has, result) = results-of("01_toy")
#result("widths")
#assert.eq((fixed(-1234.567, 2), fixed(0.05, 2), fixed(-0.01, 1)), ("−1,234.57", "0.05", "0.0"))
"""


class Toy:
    """A compendium of one small notebook, in the current folder."""

    def __init__(self, root):
        self.root = root
        self.notebook = root / "notebooks" / "01_toy.ipynb"
        for folder in ("notebooks/profiles", "paper/chapters"):
            (root / folder).mkdir(parents=True)
        for name in ("main.typ", "results.typ", "claims.typ", "tolerances.toml"):
            shutil.copy(CHECKOUT / "paper" / name, root / "paper")
        (root / "paper/chapters/01_toy.typ").write_text(CHAPTER, encoding="utf-8")
        self.set_profile("[01_toy]\nsize = 2")
        self.set_cells()

    def set_profile(self, text, name="full"):
        (self.root / f"notebooks/profiles/{name}.toml").write_text(text)

    def set_cells(self, *cells, table=True):
        """Each of `cells` is its source, or its source and a tag."""
        cells = [("size = 1", "parameters"), START, *[TABLE] * table, *cells]
        pairs = [(cell,) if isinstance(cell, str) else cell for cell in cells]
        made = [v4.new_code_cell(source, metadata={"tags": tags}) for source, *tags in pairs]
        nbformat.write(v4.new_notebook(cells=made), self.notebook)

    def vtlib(self, command, *, fails=False):
        result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
        assert result.exit_code == int(fails), result.output
        return result.output

    def reproduce(self, *, fails=False):
        return self.vtlib("reproduce --profile full", fails=fails)


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VTLIB_CORPORA", raising=False)
    return Toy(tmp_path)


@pytest.fixture(scope="session")
def real_data() -> ModuleType:
    """`vtlib.corpora`, with every corpus fetched. The test is skipped otherwise."""
    from vtlib import corpora

    if missing := [name for name in corpora.CORPORA if not corpora.present(name)]:
        pytest.skip(f"needs the real corpora ({', '.join(missing)}): run `make data`")
    return corpora


@pytest.fixture(scope="session")
def utterance():
    """A phantom speaker's short utterance, with its exact regions."""
    from vtlib import phantom

    return phantom.simulate(phantom.Speaker.from_seed(3), "AA P IY K UW M AE T AA", seed=1)
