import pandas as pd
import parselmouth
import pytest
from parselmouth.praat import call

from vtlib import InputError
from vtlib.io import read_tokens
from vtlib.io.spreadsheet import NoHeaderError, csv_of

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
        CLEAN.replace("word\n", "word\n(s),(s),,\n"),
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


MFA = (
    "Begin,End,Label,Type,Speaker\n0.1,0.5,hi,words,s\n0.1,0.3,HH,phones,s\n0.3,0.5,AY1,phones,s\n"
)
HI = [[0.1, 0.3, "HH", "hi"], [0.3, 0.5, "AY1", "hi"]]


def test_the_montreal_forced_aligners_table(tmp_path):
    path = tmp_path / "a.csv"
    assert rows(path, MFA) == rows(path, MFA.replace("HH,phones", "HH,Phones.")) == HI
    with pytest.raises(InputError, match="s - words, s - phones, t - words, t - phones"):
        rows(path, MFA + "1,2,oh,words,t\n1,2,OW1,phones,t\n")
    assert rows(path, phone_tier="s - phones") == HI
    assert rows(path, word_tier="t - words") == [[1, 2, "OW1", "oh"]]


def test_another_column_of_types_is_no_tier(tmp_path):
    text = "start,end,label,type\n0,1,cat,word\n1,2,dax,nonword\n"
    assert [row[3] for row in rows(tmp_path / "a.csv", text)] == ["cat", "dax"]


def test_a_table_of_two_speakers_needs_a_choice(tmp_path):
    text = "start,end,phone,word,speaker\n0,1,a,ah,ann\n1,2,h,ah,\n3,4,o,oh,bo\n"
    with pytest.raises(InputError, match="more than one phone tier"):
        rows(tmp_path / "a.csv", text)
    assert rows(tmp_path / "a.csv", phone_tier="ann - phones") == [
        [0, 1, "a", "ah"],
        [1, 2, "h", "ah"],
    ]


@pytest.mark.parametrize("empty_intervals", ["yes", "no"])
@pytest.mark.parametrize("separator", ["comma", "tab"])
def test_tables_that_praat_wrote(tmp_path, separator, empty_intervals):
    grid = parselmouth.read(str(textgrid(tmp_path / "a.TextGrid", ["words", "phones"])))
    call(grid, "Set interval text", 3, 2, "?")  # SAMPA's glottal stop, and its mark of stress
    call(grid, "Set interval text", 3, 5, '"a')
    table = call(grid, "Down to Table", "yes", 6, "yes", empty_intervals)
    call(table, f"Save as {separator}-separated file", str(tmp_path / "a.csv"))
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xfe\xff")
    assert rows(tmp_path / "a.csv") == [
        [0.5, 0.75, "?", "NA"],
        EXPECTED[1],
        [62, 62.5, '"a', "null"],
    ]


def test_tiers_of_one_name_are_told_apart_by_number(tmp_path):
    path = textgrid(tmp_path / "a.TextGrid", ["phones", "phones"])
    for options in ({}, {"phone_tier": "phones"}):
        with pytest.raises(InputError, match=r"more than one .*phones#2, phones#3"):
            read_tokens(path, **options)
    assert rows(path, phone_tier="phones#3", word_tier="phones#2") == EXPECTED


def test_one_speakers_words_are_not_given_to_another(tmp_path):
    path = textgrid(tmp_path / "a.TextGrid", ["ann - words", "bo - phones"])
    with pytest.raises(InputError, match="different speakers"):
        read_tokens(path)
    assert [row[3] for row in rows(path, phone_tier="bo - phones")] == [""] * 3


def test_tokens_may_overlap_only_by_rounding(tmp_path):
    assert len(rows(tmp_path / "a.csv", "start,end,word\n0,1.001,a\n1,2,b\n")) == 2
    with pytest.raises(InputError, match=r"'hi' \(0.1 to 0.5 s\) and 'HH' .* overlap"):
        rows(tmp_path / "a.csv", MFA.replace("Type", "Kind"))


@pytest.mark.parametrize(
    "notes",
    [
        ['"loud', "", "", ""],
        ["", '"', '"', '"'],
        ['"loud', "", "", 'a gap of 2"'],
        ['"loud', "", '"so, so"', ""],
        ['"two\nlines, or, so, it, seems"', '"very" loud', "", '"late'],
    ],
)
@pytest.mark.parametrize("form", ["{row},{note}\n", "{note},{row}\n"])
def test_a_quote_in_a_note_swallows_nothing(tmp_path, notes, form):
    pairs = zip(CLEAN.splitlines(), ["notes", *notes], strict=True)
    text = '"Visit 1\n' + "".join(form.format(row=row, note=note) for row, note in pairs)
    assert rows(tmp_path / "a.csv", text) == EXPECTED


def test_words_that_look_like_pauses_are_kept(tmp_path):
    labels = ["Pau", "sp", "SP", "sil", "SIL", "pau", "<SIL>", "Sil"]
    text = "start,end,word\n" + "".join(f"{n},{n + 1},{x}\n" for n, x in enumerate(labels))
    assert [row[3] for row in rows(tmp_path / "a.csv", text)] == ["Pau", "SP", "Sil"]
    text = "start,end,phone,word\n0,1,p,pau\n1,2,SP,SP\n2,3,sp,sp\n3,4,s,SP\n"
    assert rows(tmp_path / "a.csv", text) == [[0, 1, "p", "pau"], [3, 4, "s", "SP"]]


def test_an_old_encoding_matters_only_in_the_labels(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("start,end,word,notes\n0,1,a,é\n", "cp1252")
    assert rows(path) == [[0, 1, "", "a"]]
    path.write_text("start,end,word\n0,1,é\n", "cp1252")
    with pytest.raises(InputError, match="line 2, is not UTF-8"):
        rows(path)


def test_a_table_of_something_else_is_told_from_a_faulty_label_file(tmp_path):
    with pytest.raises(NoHeaderError):
        rows(tmp_path / "a.csv", "time,gradient\n0,1\n")
    with pytest.raises(InputError, match="no header row") as raised:
        rows(tmp_path / "a.csv", "strat,end,phone\n0,1,a\n")
    assert raised.type is InputError
