import shutil
import wave

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import vtlib
from vtlib import phantom
from vtlib.cli import app
from vtlib.io import write_video


@pytest.fixture
def folder(utterance, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = utterance.recording.values.copy()
    frames[-1] = 0
    write_video("talk.avi", frames, fps=23.18)
    shutil.copy("talk.avi", 'a, "b".avi')
    phantom.tokens_of(utterance).assign(word="=apiku").to_csv("talk.csv")
    return tmp_path


def analyse(*arguments):
    return CliRunner().invoke(app, ["analyse", *arguments, "--preset", "usc-68", "--out", "out"])


def test_tables_hold_the_results_and_the_dictionary_every_column(folder, utterance):
    assert analyse("talk.avi", "--profiles").exit_code == 0
    tables = {path.name: pd.read_csv(path) for path in (folder / "out").glob("*.csv")}
    for name, columns in tables.pop("dictionary.csv").groupby("table").column:
        assert list(tables[name]) == list(columns)
    frames, tokens = tables["frames.csv"], tables["tokens.csv"]
    assert list(frames.phone) == list(utterance.phone.values) and set(frames.word) == {"'=apiku"}
    assert list(tokens.phone) == list(utterance.segment_phone.values)
    closed = set(tokens.phone[tokens.lips_mid_mm == 0])
    assert closed - {"UW"} == {"P", "M"}  # its gap is under a pixel
    assert tokens.lips_closed[tokens.phone.isin(closed)].all()
    assert frames["flags"].iloc[-1] == "blank_frame" and tokens.flagged_frames.iloc[-1] == 1
    assert frames[["lips_mm", "lips_closed"]].iloc[-1].isna().all()
    result = vtlib.analyse("talk.avi", preset="usc-68")
    assert result.token_word.dims == ("token",) and result.token_word[0] == "=apiku"
    np.testing.assert_allclose(frames.velar_mm, result.constriction.sel(site="velar"), atol=0.006)
    widths = result.distance.to_series().dropna()
    np.testing.assert_allclose(tables["profiles.csv"].width_mm, widths, atol=0.006)


def test_a_rerun_replaces_its_own_rows_and_keeps_the_others(folder, utterance):
    analyse("talk.avi", 'a, "b".avi', "--profiles")
    (folder / "talk.csv").write_text("start,end,word\n0,0.5,again\n")
    for name in ("talk.avi", 'a, "b".avi'):
        vtlib.analyse(name, preset="usc-68", out="out").close()
    counts = pd.read_csv("out/frames.csv").recording.value_counts()
    assert counts.to_dict() == dict.fromkeys(["talk", 'a, "b"'], utterance.sizes["time"])
    for table in ("tokens", "profiles"):
        assert set(pd.read_csv(f"out/{table}.csv", dtype=str).word.dropna()) == {"again"}


def test_a_table_that_a_spreadsheet_saved_again_gets_no_double_rows(folder, utterance):
    shutil.copy("talk.avi", "007.avi")
    analyse("007.avi")
    pd.read_csv("out/frames.csv").to_csv("out/frames.csv", index=False, encoding="utf-8-sig")
    assert analyse("007.avi").exit_code == 0
    assert len(pd.read_csv("out/frames.csv")) == utterance.sizes["time"]


def test_a_users_own_table_is_not_replaced(folder):
    (folder / "out").mkdir()
    (folder / "out/tokens.csv").write_text("mine")
    run = analyse("talk.avi")
    assert run.exit_code == 1 and "tokens.csv exists" in run.output
    assert [path.read_text() for path in (folder / "out").iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("start,end,phone\n100,250,P\n", "in seconds"),
        ("0.1,0.2,P\n0.2,0.3,AA\n", "no header row"),
        ("", "no header row"),
    ],
)
def test_unreadable_labels_beside_a_video_fail_it_and_erase_nothing(folder, text, cause):
    analyse("talk.avi")
    before = {name: (folder / "out" / name).read_bytes() for name in ("talk.nc", "tokens.csv")}
    (folder / "talk.csv").write_text(text)
    run = analyse("talk.avi")
    assert run.exit_code == 1 and cause in run.output
    assert before == {name: (folder / "out" / name).read_bytes() for name in before}


def test_a_table_of_numbers_beside_a_video_is_not_taken_for_labels(folder):
    (folder / "talk.csv").write_text("time,F1\n0.01,NaN\n0.02,5.1e2\n")
    run = analyse("talk.avi")
    assert run.exit_code == 0 and "holds only numbers" in run.output


def test_with_no_labels_tokens_come_from_the_sound(folder):
    (folder / "talk.csv").unlink()
    time = np.arange(16_000) / 16_000
    with wave.open("talk.wav", "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes((9000 * np.sin(2000 * time) * (abs(time - 0.5) < 0.2)).astype("<i2"))
    assert "from the sound of talk.wav" in analyse("talk.avi").output
    tokens = pd.read_csv("out/tokens.csv")
    np.testing.assert_allclose(tokens[["start_s", "end_s"]], [[0.3, 0.7]], atol=0.04)
