"""What is committed in paper/. Whether it is up to date is the business of `vtlib verify`."""

import re
from pathlib import Path

import pandas as pd
import pytest

from vtlib.compendium.layout import Compendium
from vtlib.compendium.paper import build_paper

CHECKOUT = Path(__file__).parents[2]
GENERATED = CHECKOUT / "paper" / "generated"
INDEX = pd.read_csv(GENERATED / "index.csv", keep_default_na=False)
SOURCES = {
    "thesis-table": "2.4.1 3.4.1 3.7.2 3.7.3",
    "thesis-figure": "2.4.1 2.4.2 2.4.3 2.7.1 2.7.2 2.7.3 3.4.1 3.4.2 4.3.1 "
    "4.4.1 4.4.2 4.4.3 4.4.4 4.4.5",
    "hebbar-table": "1 2 3 4",
    "hebbar-figure": "3 4",
    "liu-table": "1",
    "liu-figure": "2 3",
}


def test_the_index_has_every_result_of_the_three_publications():
    wanted = {f"{kind}-{number}" for kind, numbers in SOURCES.items() for number in numbers.split()}
    assert wanted <= set(INDEX.query("corpus == 'phantom'")["item"])


def test_every_table_and_figure_has_its_numbers_in_a_file():
    for row in INDEX.itertuples():
        assert (GENERATED / row.file).is_file(), row.item
        numbers = pd.read_csv(GENERATED / (row.file if row.kind == "table" else row.data))
        assert numbers.select_dtypes("number").size, row.item


def test_the_paper_builds_from_the_published_results(tmp_path):
    pdf, _ = build_paper(Compendium(CHECKOUT, tmp_path))
    assert 4 <= len(re.findall(rb"/Type\s*/Page\b", pdf.read_bytes())) <= 10


@pytest.mark.parametrize("chapter", sorted(CHECKOUT.glob("paper/chapters/*")), ids=lambda p: p.stem)
def test_no_result_is_typed_into_a_chapter(chapter):
    text = re.sub(r'"[^"]*"|^ *(holds:|#let|\.\.ablated).*', "", chapter.read_text(), flags=re.M)
    typed = re.findall(r"(?<!width: )(?<![\d.])(?:\d+\.\d+|\d+ ?(?:%|mm|px))", text)
    assert set(typed) <= {"95%", "0.9"}  # which define an interval and a criterion
