import datetime

import openpyxl
import pytest

from vtlib import InputError
from vtlib.io import read_tokens
from vtlib.io.manifest import read_manifest

LABELS = [
    ["Visit 1"],
    [],
    [None, "Start", "End", "Word"],
    [None, 0.1 + 0.2, 1, "NA"],
    [None, datetime.time(0, 1, 1, 500_000), datetime.timedelta(seconds=62.25), 7],
    [None, "1:03,5", "64", "nan"],
]


def save(path, merged=(), **sheets):
    book = openpyxl.Workbook()  # whose first sheet stays empty
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(path)
    return path


def test_labels_typed_as_numbers_and_times(tmp_path):
    tokens = read_tokens(save(tmp_path / "a.xlsx", about=[["By ann"]], labels=LABELS))
    expected = [[0.3, 1, "NA"], [61.5, 62.25, "7"], [63.5, 64, "nan"]]
    assert tokens[["start", "end", "word"]].to_numpy().tolist() == expected


def test_a_manifest_with_dates_and_a_merged_cell(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.avi").touch()
    cells = [
        ["file", "speaker", "visit", "fps", "traced_frame", "Remarks"],
        ["a.avi", 12, datetime.date(2024, 2, 1), 83.278, 40.0, "#N/A"],
        ["b.avi", None, "post", None, None, '"two\nlines'],
    ]
    rows = read_manifest(save(tmp_path / "m.xlsx", ["B2:B3"], list=cells), required=["file"])
    assert [[row[name] for name in ("line", *cells[0][1:5])] for row in rows] == [
        [2, "12", "2024-02-01", 83.278, 40],
        [3, "12", "post", None, None],
    ]


@pytest.mark.parametrize(
    ("sheets", "cause"),
    [
        ({"pre": LABELS, "post": LABELS}, "more than one sheet: pre, post"),
        ({"a": [*LABELS, [None, 70, 71, "#NAME?"]]}, "line 7, holds the error #NAME"),
        ({"a": [*LABELS, *[[]] * 2000, {"XFD": 1}]}, "spans over"),
    ],
)
def test_a_doubtful_workbook_is_refused(tmp_path, sheets, cause):
    with pytest.raises(InputError, match=cause):
        read_tokens(save(tmp_path / "a.xlsx", **sheets))


def test_a_cut_off_workbook_is_refused(tmp_path):
    path = save(tmp_path / "a.xlsx", labels=LABELS)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read_tokens(path)
