import pandas as pd
import parselmouth
import pytest
from parselmouth.praat import call

from vtlib import InputError
from vtlib.io import read_tokens
from vtlib.io.spreadsheet import csv_of

EXPECTED = [[0.5, 0.75, "n", "NA"], [0.75, 61.25, "ɑ", "NA"], [62.0, 62.5, "nan", "null"]]
CLEAN = "start,end,phone,word\n0.5,0.75,n,NA\n0.75,61.25,ɑ,NA\n61.25,62,sil,\n62,62.5,nan,null\n"


def rows(path, text=None, **options):
    if text is not None:
        path.write_bytes(text.encode())
    return read_tokens(path, **options).to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "Visit 1, start of therapy,,\n\n" + CLEAN + ",,,\n\n",
        CLEAN.replace("start,end,phone", "Start (s),END_TIME, Phone "),
        CLEAN.replace("61.25", "01:01.25").replace("62.5", "0:01:02.500"),
        CLEAN.replace("phone", "label"),
        CLEAN.replace(",NA", ",").replace(",null", ",") + "0.5,61.25,,NA\n62,62.5,,null\n",
        CLEAN.replace("0.75", '"0,75"'),
        "\n".join(CLEAN.splitlines()[i] for i in (0, 4, 2, 3, 1)),
        "tmin,tier,text,tmax\n0.5,words,NA,61.25\n62,words,null,62.5\n"
        "0.5,phones,n,0.75\n0.75,phones,ɑ,61.25\n62,phones,nan,62.5\n",
    ],
)
def test_tables_as_people_save_them_give_the_same_tokens(tmp_path, text):
    assert rows(tmp_path / "labels.csv", text) == EXPECTED


def test_a_trans_file_has_no_header_and_ends_in_a_sentence(tmp_path):
    text = "".join(f'{line},well, "she said\n' for line in CLEAN.splitlines()[1:])
    assert rows(tmp_path / "a.trans", text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0.5,0.75,n\n", "no header row"),
        ("start_ms,end_ms,phone\n500,750,n\n", "no header row"),
        ("start,end,phone\n0,5,0,75,n\n", "line 2, has more cells"),
        ("start,end,phone\n0.5,,n\n", "line 2: end is ''"),
        ("start;end;phone\n1;1.000,5;n\n", "'1.000,5', which is not a time"),
        ("start,end,phone\n2,1,n\n", "line 2, ends before"),
        ('start,end,phone\n1,2,"a\n2,3,b\n', "quotes"),
        ("start,end,phone,Phone\n1,2,a,b\n", "more than one column for phone"),
        ("start,end,sound\n1,2,a\n", "no column named phone, word or label"),
        ("start,end,phone\n1,2,sil\n", "no phone and no word"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        rows(tmp_path / "labels.csv", text)


def textgrid(path, names, form="text"):
    grid = call("Create TextGrid", -0.1, 63, "notes w p", "notes")
    tiers = {2: [(0.5, "NA"), (61.25, ""), (62, "null"), (62.5, "")]}
    tiers[3] = [(0.5, "n"), (0.75, "ɑ"), (61.25, "sp"), (62, "nan"), (62.5, "")]
    for (tier, intervals), name in zip(tiers.items(), names, strict=True):
        call(grid, "Set tier name", tier, name)
        for number, (start, label) in enumerate(intervals, 2):
            call(grid, "Insert boundary", tier, start)
            call(grid, "Set interval text", tier, number, label)
    grid.save(str(path), getattr(parselmouth.Data.FileFormat, form.upper()))
    return path


@pytest.mark.parametrize("form", ["text", "short_text", "binary"])
@pytest.mark.parametrize(
    "names", [("Words", "phone"), ("ORT-MAU", "MAU"), ("a - words", "a - phones")]
)
def test_textgrids_that_praat_wrote(tmp_path, names, form):
    assert rows(textgrid(tmp_path / "é 1.TextGrid", names, form)) == EXPECTED


def test_unknown_tiers_are_listed_and_can_be_named(tmp_path):
    path = textgrid(tmp_path / "a.TextGrid", ["Wort", "Laut"])
    for options in ({}, {"phone_tier": "laut"}):
        with pytest.raises(InputError, match="tiers are: Wort, Laut"):
            read_tokens(path, **options)
    assert rows(path, phone_tier="Laut", word_tier="Wort") == EXPECTED
    assert rows(path, word_tier="Wort") == [[0.5, 61.25, "", "NA"], [62, 62.5, "", "null"]]


def test_text_is_never_written_as_a_formula():
    table = pd.DataFrame({"word": ["=1+1", "@U", "@", "-a", "a\nb", "a=b"], "x_mm": -1.234})
    words = [line.split(",")[0] for line in csv_of(table).decode().splitlines()[1:]]
    assert words == ["'=1+1", "'@U", "@", "'-a", "a b", "a=b"]
    assert csv_of(table).endswith(b",-1.23\n")
