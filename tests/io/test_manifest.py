import pytest

from vtlib import InputError
from vtlib.io.manifest import read_manifest


@pytest.fixture
def read(tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.avi").touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "m.csv").write_text(text, encoding)
        return read_manifest(tmp_path / "m.csv", required=["file"])

    return read


def test_other_columns_are_ignored(read):
    other = "Remarks,Age,Sex,Date,Task,Phase,Group,Site,Rater,speaker_age,Visit date,Comments"
    (row,) = read(f"file,speaker,{other}\na.avi,ann{',x' * 12}\n")
    assert [name for name, value in row.items() if value] == ["line", "file", "speaker"]


@pytest.mark.parametrize(
    ("heading", "meant"),
    [
        ("pixelmm", "pixel_mm"),
        ("Pixel size (mm)", "pixel_mm"),
        ("speeker", "speaker"),
        ("Speaker ID", "speaker"),
        ("frame rate", "fps"),
        ("frames/s", "fps"),
        ("fsp", "fps"),
        ("lables", "labels"),
        ("offset_s", "audio_offset"),
    ],
)
def test_a_likely_misspelling_is_refused(read, heading, meant):
    with pytest.raises(InputError, match=f"which looks like {meant}"):
        read(f"file,{heading}\na.avi,2\n")


@pytest.mark.parametrize("last", ["", '5"', '"two\nlines"'])
def test_a_stray_quote_swallows_no_row(read, last):
    rows = read(f'file,Remarks,fps\na.avi,"moved,10\nb.avi,,20\nc.avi,{last},30\n')
    assert [(row["line"], row["fps"]) for row in rows] == [(2, 10), (3, 20), (4, 30)]


def test_excels_unicode_text_and_minus_sign(read):
    (row,) = read("file\tspeaker\taudio_offset\na.avi\tZoë\t−0,25\n", "utf-16")
    assert (row["speaker"], row["audio_offset"]) == ("Zoë", -0.25)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [('"ann,1', "opens a quote"), ("ann,1.000", "in thousands"), ("#REF!,1", "the error #REF!")],
)
def test_a_doubtful_cell_is_refused(read, cells, cause):
    with pytest.raises(InputError, match=cause):
        read(f"file,speaker,traced_frame\na.avi,{cells}\nb.avi,bo,2\n")
