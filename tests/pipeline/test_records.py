"""A result is the only record: it remembers its options, and the tables and report are views."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

import vtlib
from vtlib import fingerprint, phantom
from vtlib.cli import app
from vtlib.io import write_labels, write_video
from vtlib.pipeline import writing
from vtlib.segmentation.network.weights import weights_file

FRAMES = 8
FOLD = weights_file("fold-1")


@pytest.fixture(autouse=True)
def folder(utterance, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(("ann", "bob")):
        Path("s", name).mkdir(parents=True)
        write_video(f"s/{name}/a.avi", utterance.recording.values[number:][:FRAMES], fps=23.18)
    Path("Jane Doe").mkdir()
    phantom.tokens_of(utterance)[:3].to_csv("Jane Doe/own.csv")
    write_labels("Jane Doe/mask.png", utterance.regions[2])
    return tmp_path


def run(*arguments, fails=False):
    done = CliRunner().invoke(app, ["analyse", *map(str, arguments), "--out", "out"])
    assert done.exit_code == int(fails), done.output
    return done.output


def first(*arguments, **options):
    return run(*arguments, "--preset", "usc-68", **options)


def rows():
    return pd.read_csv("out/frames.csv").recording.value_counts(sort=False).to_dict()


def players():
    return sorted(re.findall(r'data-name="(.*?)"', Path("out/report.html").read_text()))


def attrs(name):
    with vtlib.open_results(f"out/{name}.nc") as result:
        return result.attrs | {"variables": set(result)}


OWN_FILES = "--labels", "Jane Doe/own.csv", "--tracing", "Jane Doe/mask.png", "--traced-frame", 2


def test_a_rerun_that_adds_profiles_keeps_every_option():
    first("s/ann/a.avi", *OWN_FILES, "--contours", "--audio-offset", 0.01)
    before = Path("out/a.nc").read_bytes()
    assert "up to date" in run("s/ann/a.avi", "--profiles")
    assert Path("out/a.nc").read_bytes() == before and len(pd.read_csv("out/profiles.csv"))
    Path("Jane Doe/own.csv").write_text("start,end,word\n0,0.2,anew\n")
    run("s/ann/a.avi", "--fps", 25)
    assert pd.read_csv("out/tokens.csv")[["word", "start_s"]].values.tolist() == [["anew", 0.01]]
    found = attrs("a")
    assert (found["tracing"], found["fps"]) == ("mask.png", 25) and "contours" in found["variables"]
    run("s/ann/a.avi", "--no-contours")
    assert not Path("out/a_contours.mp4").exists() and attrs("a")["fps"] == 25
    first("s/ann/a.avi", "--fresh")
    assert "tracing" not in attrs("a") and (attrs("a")["fps"], attrs("a")["tokens"]) == (
        23.18,
        "none",
    )


def test_a_new_preset_overrules_a_remembered_size_and_rate():
    run("s", "--pixel-mm", 3, "--fps", 30)
    first("s")
    assert (attrs("ann/a")["pixel_mm"], attrs("ann/a")["fps"]) == (200 / 68, 23.18)


def test_a_remembered_file_that_is_gone_is_asked_for():
    first("s/ann/a.avi", *OWN_FILES)
    Path("Jane Doe/mask.png").rename("mask.png")
    assert "--tracing mask.png, which cannot be found" in run("s/ann/a.avi", fails=True)
    assert "up to date" in run("s/ann/a.avi", "--tracing", "mask.png", "--traced-frame", 2)


def test_a_project_can_be_moved_whole(folder, monkeypatch):
    first("s/ann/a.avi", *OWN_FILES)
    Path("moved").mkdir()
    for name in ("s", "out", "Jane Doe"):
        Path(name).rename(f"moved/{name}")
    monkeypatch.chdir("moved")
    assert "up to date" in run("s/ann/a.avi") and players() == ["a"]


def test_no_folder_is_named_in_a_result_or_the_report(folder):
    shutil.move("s/ann/a.avi", "Jane Doe/talk.avi")
    Path("Jane Doe/bad.avi").write_text("no video")
    first(folder / "Jane Doe/talk.avi", *OWN_FILES, "--fps", 25)
    first(folder / "Jane Doe/bad.avi", fails=True)
    page = Path("out/report.html").read_text()
    assert "bad.avi is cut off" in page and "the file header says 23.18" in page
    for file in Path("out").iterdir():
        assert not re.search(f"Jane Doe|{folder.name}".encode(), file.read_bytes()), file


def test_a_folder_run_keeps_the_names_that_a_manifest_gave():
    Path("s/list.csv").write_text("file,speaker,visit\nann/a.avi,Ann,pre\nbob/a.avi,Bob,post\n")
    first("s/list.csv")
    first("s", "--contours")
    names = pd.read_csv("out/frames.csv")[["speaker", "visit"]].drop_duplicates()
    assert names.values.tolist() == [["Ann", "pre"], ["Bob", "post"]]


def flag_a_frame(path):
    with h5py.File(path, "a") as file:
        file["quality"][3] = 64


def save_with(change):
    return lambda path: change(xr.load_dataset(path)).to_netcdf(path)


@pytest.mark.parametrize(
    "edit",
    [
        flag_a_frame,
        save_with(lambda result: result.assign_attrs(speaker="Ann")),
        save_with(lambda result: result.assign(note=1)),
    ],
)
def test_an_edited_result_is_never_overwritten(edit):
    first("s/ann/a.avi")
    edit("out/a.nc")
    edited = Path("out/a.nc").read_bytes()
    first("s/bob/a.avi", fails=True)
    assert "has been edited" in run("s/ann/a.avi", "--fps", 25, fails=True)
    assert Path("out/a.nc").read_bytes() == edited
    assert "kept as replaced/" in first("s/ann/a.avi", "--fresh")
    assert [path.read_bytes() for path in Path("out/replaced").iterdir()] == [edited]
    assert rows() == {"a": FRAMES}


def test_the_tables_show_an_edit_of_the_result():
    first("s")
    flag_a_frame("out/ann/a.nc")
    save_with(lambda result: result.assign_attrs(speaker="Bob"))("out/bob/a.nc")
    assert run("s").count("up to date") == 2
    frames = pd.read_csv("out/frames.csv")
    assert (frames.quality[3], frames.speaker.iloc[-1]) == (64, "Bob")


def test_an_edited_table_is_kept_before_it_is_rebuilt():
    first("s")
    table = Path("out/frames.csv")
    table.write_bytes(edited := table.read_bytes().replace(b"ann/a,,", b"ann/a,me,"))
    run("s")
    assert [path.read_bytes() for path in Path("out/replaced").iterdir()] == [edited]
    assert pd.read_csv(table).speaker.isna().all()


def test_a_recording_has_one_result_however_it_is_named():
    Path("s/latest").symlink_to("ann")
    first("s/ann/a.avi")
    assert "up to date" in first("s")
    for name in ("s/latest/a.avi", "s/ann", "s/latest"):
        assert "up to date" in run(name)
    assert (
        rows() == {"ann/a": FRAMES, "bob/a": FRAMES} and len(list(Path("out").rglob("*.nc"))) == 2
    )


def test_a_copied_result_counts_once_but_a_copied_recording_twice(caplog):
    shutil.copy("s/ann/a.avi", "s/ann/b.avi")
    first("s/ann")
    shutil.copy("out/a.nc", "out/a copy.nc")
    run("s/ann/b.avi")
    assert rows() == {"a": FRAMES, "b": FRAMES} and "a copy is left out" in caplog.text


def test_one_corrected_file_takes_its_correction_and_the_report_keeps_the_study(utterance):
    first("s")
    Path("out/ann/a.corrections").mkdir()
    write_labels("out/ann/a.corrections/frame3.png", utterance.regions[3])
    run("s/ann/a.avi")
    assert attrs("ann/a")["corrected_frames"] == "3" and players() == ["ann/a", "bob/a"]
    Path("out/report.html").unlink()
    run("s/ann/a.avi")
    assert players() == ["ann/a", "bob/a"]


def test_of_two_commands_that_write_one_name_at_once_the_second_fails(monkeypatch):
    measure = writing.measure

    def meanwhile(planned, progress):
        monkeypatch.setattr(writing, "measure", measure)
        with monkeypatch.context() as other_process:
            other_process.setattr(os, "getpid", lambda: 1)
            vtlib.analyse("s/bob/a.avi", preset="usc-68", out="out", speaker="Bob").close()
        return measure(planned, progress)

    monkeypatch.setattr(writing, "measure", meanwhile)
    assert "another recording" in first("s/ann/a.avi", fails=True)
    assert attrs("a")["speaker"] == "Bob" and rows() == {"a": FRAMES}


def test_what_is_deleted_leaves_no_row_and_no_image():
    first("s")
    images = re.findall(
        r'data-name="bob/a".*?(data:image[^"]*)', Path("out/report.html").read_text()
    )
    Path("s/bob/a.avi").unlink()
    run("s")
    assert players() == ["ann/a"] and "bob/a" in rows()
    Path("out/bob/a.nc").unlink()
    vtlib.analyse("s/ann/a.avi", out="out").close()
    assert rows() == {"ann/a": FRAMES}
    for file in filter(Path.is_file, Path("out").rglob("*")):
        assert images[0].encode() not in file.read_bytes() and b"bob" not in file.name.encode()
    assert "bob/a" not in Path("out/report.html").read_text()


def test_results_of_other_weights_are_redone_or_left_out_by_name(caplog):
    shutil.copy("s/bob/a.avi", "s/gone.avi")
    first("s")
    Path("s/gone.avi").unlink()
    run("s/ann/a.avi", "--weights", FOLD)
    assert attrs("bob/a")["weights"] == FOLD.name and attrs("gone")["weights"] != FOLD.name
    assert rows() == {"ann/a": FRAMES, "bob/a": FRAMES}
    assert "gone is left out" in caplog.text and "left out" in Path("out/report.html").read_text()
    assert list(vtlib.Study("out").left_out) == ["gone"]
    assert run("s").count("up to date") == 2


def test_a_method_that_the_others_cannot_take_leaves_them_as_they_are(caplog):
    first("s")
    before = Path("out/bob/a.nc").read_bytes()
    run("s/ann/a.avi", "--method", "levelset", *OWN_FILES)
    assert rows() == {"ann/a": FRAMES} and Path("out/bob/a.nc").read_bytes() == before
    assert "needs one traced frame" in caplog.text


def test_a_subfolder_with_its_own_tables_is_not_redone():
    vtlib.analyse("s/bob/a.avi", preset="usc-68", weights=FOLD, out="out/fold").close()
    first("s/ann/a.avi")
    assert attrs("fold/a")["weights"] == FOLD.name and rows() == {"a": FRAMES}


def test_when_every_recording_fails_the_report_says_so():
    first("s")
    run("s", "--pixel-mm", 0.1, fails=True)
    page = Path("out/report.html").read_text()
    assert "2 failed" in page and "Its earlier result has been kept" in page


def phones():
    return pd.read_csv("out/tokens.csv").phone.tolist()


def test_labels_that_were_given_outrank_those_that_a_folder_pairs():
    for name in ("s/ann/trans/a.csv", "fixed.csv"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"start,end,phone\n0,0.2,{Path(name).stem}\n")
    first("s")
    assert "up to date" in run("s/ann/a.avi") and phones() == ["a"]
    run("s/ann/a.avi", "--labels", "fixed.csv")
    run("s", "--profiles")
    assert phones() == ["fixed"]


def test_a_manifests_empty_cell_clears_what_was_remembered_and_its_folder_can_be_renamed():
    Path("s/ann/own.csv").write_text("start,end,phone\n0,0.2,P\n")
    for visit in ("pre", ""):
        Path("m.csv").write_text(
            f"file,speaker,visit,labels\ns/ann/a.avi,Ann,{visit},s/ann/own.csv"
        )
        first("m.csv")
        assert attrs("s/ann/a").get("visit", "") == visit
    Path("s/ann").rename("s/01")
    first("s")
    assert phones() == ["P"] and attrs("01/a")["speaker"] == "Ann"


def test_a_link_to_a_file_is_that_file_and_may_be_pointed_elsewhere():
    Path("s/ann/a.csv").write_text("start,end,phone\n0,0.2,P\n")
    first("s/ann")
    Path("latest.avi").symlink_to("s/ann/a.avi")
    assert "up to date" in run("latest.avi") and phones() == ["P"]
    Path("latest.avi").unlink()
    Path("latest.avi").symlink_to("s/bob/a.avi")
    first("latest.avi")
    assert rows() == {"a": FRAMES, "latest": FRAMES}


def test_results_and_corrections_follow_recordings_that_swap_their_names(utterance):
    Path("s/list.csv").write_text("file,speaker\nann/a.avi,Ann\nbob/a.avi,Bob\n")
    Path("out/ann/a.corrections").mkdir(parents=True)
    write_labels("out/ann/a.corrections/frame3.png", utterance.regions[3])
    first("s/list.csv")
    for old, new in (("ann", "x"), ("bob", "ann"), ("x", "bob")):
        Path("s", old).rename(Path("s", new))
    assert run("s").count("up to date") == 2 and not list(Path("out").rglob("replaced"))
    assert (attrs("bob/a")["speaker"], attrs("bob/a")["corrected_frames"]) == ("Ann", "3")


def test_a_recording_that_joins_a_study_takes_its_weights():
    first("s", "--weights", FOLD)
    shutil.copy("s/ann/a.avi", "new.avi")
    first("new.avi")
    assert {attrs(name)["weights"] for name in rows()} == {FOLD.name} and len(rows()) == 3


def test_a_trial_in_a_subfolder_is_not_taken_for_the_recordings_result():
    vtlib.analyse("s/ann/a.avi", pixel_mm=2.5, out="out/trial").close()
    first("s/ann/a.avi")
    assert (attrs("trial/a")["pixel_mm"], attrs("a")["pixel_mm"]) == (2.5, 200 / 68)


def test_a_study_has_the_recordings_of_the_tables():
    first("s")
    shutil.move("s/ann/a.avi", "other.avi")
    shutil.rmtree("s")
    write_video("new.avi", vtlib.read_recording("other.avi", preset="usc-68").values[:4], fps=23.18)
    first("new.avi", "--weights", FOLD)
    assert [each.name for each in vtlib.Study("out")] == list(rows()) == ["new"]


def test_a_study_that_holds_its_results_is_up_to_date():
    vtlib.analyse_all("s", out="s/results", preset="usc-68")
    found = vtlib.analyse_all(vtlib.Study("s"), out="s/results")
    assert found.state.to_dict() == {"ann/a": "up to date", "bob/a": "up to date"}


def test_a_result_that_was_edited_apart_is_left_out_by_name(caplog):
    first("s", "--contours")
    save_with(lambda result: result.sel(site=["lips"]))("out/bob/a.nc")
    run("s/ann")
    assert rows() == {"ann/a": FRAMES} and "bob/a is left out" in caplog.text
    Path("out/bob/a.nc").unlink()
    run("s/ann")
    assert "a_contours.mp4 holds images" in caplog.text


@pytest.mark.slow
def test_only_a_change_of_code_makes_a_study_out_of_date():
    shutil.copytree(fingerprint.PACKAGE, "copy/vtlib")

    def rerun(old, new):
        source = Path("copy/vtlib/articulation/contact.py")
        assert old in source.read_text()
        source.write_text(source.read_text().replace(old, new))
        code = "import vtlib; print(*vtlib.analyse_all('s', out='out', dry_run=True).state)"
        environment = os.environ | {"PYTHONPATH": "copy"}
        return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)

    first("s")
    assert rerun('"""Whether a', '# Commented.\n"""If a') == "up to date up to date\n"
    assert rerun("AIR = 0.3", "AIR = 0.31") == "to do to do\n"
