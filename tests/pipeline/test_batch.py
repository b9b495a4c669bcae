import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import roifile
import xarray as xr
from PIL import Image
from typer.testing import CliRunner

import vtlib
from vtlib import phantom
from vtlib.cli import app
from vtlib.corpora.labelled import with_masks
from vtlib.io import write_labels, write_video
from vtlib.io.tracing import labels_of, read_tracing
from vtlib.study.discovery import find_recordings
from vtlib.study.options import Options

BIN = Path(sys.executable).parent


@pytest.fixture
def study(utterance, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, visit in enumerate(("visite à", "visit b")):
        Path("study", visit).mkdir(parents=True)
        write_video(f"study/{visit}/talk.avi", utterance.recording.values[number:], fps=23.18)
    phantom.tokens_of(utterance).to_csv("study/visit b/talk.csv")
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(app, ["analyse", "--preset", "usc-68", "--out", "out", *arguments])


def states(inputs="study", **options):
    return vtlib.analyse_all(inputs, out="out", preset="usc-68", **options).state.tolist()


def jobs_of(folder, files, inputs=("",)):
    for name in files.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    jobs, spare = find_recordings([folder / each for each in inputs], Options(), folder / "out")
    paired = {
        job.name: [p.name for p in (job.options.paired_labels, job.options.paired_audio) if p]
        for job in jobs
    }
    return paired, [path.name for path in spare]


@pytest.mark.parametrize(
    ("files", "paired", "spare"),
    [
        ("F1/avi/a.avi F1/wav/a.wav F1/trans/a.trans", {"F1/avi/a": ["a.trans", "a.wav"]}, []),
        (
            "video/s_video.mp4 alignment/s_text.TextGrid track/s_track.mat",
            {"video/s_video": ["s_text.TextGrid"]},
            [],
        ),
        ("1/a.avi 2/a.avi 2/labels/A.textgrid", {"1/a": [], "2/a": ["A.textgrid"]}, []),
        ("ann/a.avi david/b.avi david/a.trans", {"ann/a": [], "david/b": []}, ["a.trans"]),
        (
            "avi/1/a.avi avi/2/a.avi trans/2/a.trans trans/3/a.trans",
            {"avi/1/a": [], "avi/2/a": ["a.trans"]},
            ["a.trans"],
        ),
        (
            "avi/a.avi avi/a.csv trans/a.trans b.avi formants/b.csv",
            {"avi/a": ["a.trans"], "b": []},
            [],
        ),
        ("c/a.avi c/localizer.dcm Masks/F1/342.mat", {"c/a": []}, []),
        ("1/a.avi 2/a.avi a.TextGrid b.wav", {"1/a": [], "2/a": []}, ["a.TextGrid", "b.wav"]),
        ("a.avi a.mp4 a.mat ._a.avi out/b.avi notes.txt", {"a_avi": [], "a_mp4": []}, []),
        (
            "s/f1.png s/f2.png masks/f1.png masks/f2.png b.nii.gz m1.png m2.png",
            {"b": [], "s": []},
            [],
        ),
    ],
)
def test_files_are_paired_by_name(tmp_path, files, paired, spare):
    assert jobs_of(tmp_path, files) == (paired, spare)


def test_inputs_of_one_name_get_results_of_their_own(tmp_path):
    files = "1/a.avi 2/A.avi 2/b.avi"
    for inputs in (files.split(), ["1", "2", "2/b.avi"]):
        assert list(jobs_of(tmp_path, files, inputs)[0]) == ["1/a", "2/A", "b"]


def test_a_dry_run_names_every_problem_and_writes_nothing(study):
    Path("study/bad.avi").write_text("no video")
    np.save("study/noise.npy", np.random.default_rng(0).random((5, 68, 68)))
    found = run("study", "--dry-run")
    assert found.exit_code == 1 and not Path("out").exists()
    for part in (
        "bad.avi is cut off",
        "noise.npy: Found no vocal tract",
        "9 tokens from talk.csv",
        "4 found, 2 with problems, 2 to do",
    ):
        assert part in found.output


def test_a_rerun_does_only_what_has_changed(study, utterance):
    Path("study/bad.avi").write_text("no video")
    assert run("study").exit_code == 1
    assert states() == ["failed", "up to date", "up to date"]
    Path("study/bad.avi").unlink()
    Path("study/visit b/talk.csv").write_text("start,end,word\n0,0.5,again\n")
    assert states() == ["done", "up to date"]
    Path("out/visite à/talk.nc").unlink()
    assert states() == ["up to date", "done"]
    assert states(audio_offset=0.25) == ["done", "done"]
    assert pd.read_csv("out/tokens.csv")[["recording", "word", "start_s"]].values.tolist() == [
        ["visit b/talk", "again", 0.25]
    ]
    assert len(pd.read_csv("out/frames.csv")) == 2 * utterance.sizes["time"] - 1


def test_corrections_follow_a_rename_but_not_a_new_take(study, utterance):
    states()
    Path("out/visit b/talk.corrections").mkdir()
    write_labels("out/visit b/talk.corrections/frame3.png", utterance.regions[4])
    Path("study/visit b/talk.avi").rename("study/story.avi")
    found = vtlib.analyse_all("study", out="out", preset="usc-68")
    assert found.tracing.to_dict() == {"story": "frame3.png", "visite à/talk": ""}
    assert set(pd.read_csv("out/frames.csv").recording) == set(found.index)

    write_video("study/story.avi", utterance.recording.values * 0, fps=23.18)
    assert states() == ["failed", "up to date"] and not Path("out/replaced").exists()
    write_video("study/story.avi", utterance.recording.values[::-1], fps=23.18)
    assert vtlib.analyse_all("study", out="out", preset="usc-68").tracing.tolist() == ["", ""]
    assert sorted(path.name[-3:] for path in Path("out/replaced").rglob("*.*")) == [
        ".nc",
        "ons",
        "png",
    ]


def test_a_folder_of_images_hides_no_subfolder_and_its_numbers_count(utterance, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for number in (0, 1, 2, 4):
        Image.fromarray(utterance.recording.values[number]).save(folder / f"{number}.png")
    (folder / "ann").mkdir()
    write_video(folder / "ann/a.avi", utterance.recording.values[:2], fps=23.18)
    for count in (5, 4):
        found = vtlib.analyse_all(folder, out=tmp_path / "out", preset="usc-68")
        assert (
            found.frames.to_dict() == {"frames": count, "ann/a": 2}
            and found.state["frames"] == "done"
        )
        max(folder.glob("*.png")).rename(folder / "3.png")


def test_a_manifest_names_speakers_and_shares_their_tracing(study, utterance):
    write_labels("study/mask.png", utterance.regions[4])
    rows = [
        "Study 7",
        "File;Speaker;Visit;Tracing;Traced frame;Pixel (mm)",
        "visite à\\talk.avi;007;pre;mask.png;4,0;2,94",
        "visit b/talk.avi;007;=post;NA;NA;2,94",
    ]
    Path("study/list.csv").write_text("\r\n".join(rows), "utf-8-sig")
    assert run("study/list.csv").exit_code == 0
    frames = pd.read_csv("out/frames.csv", dtype=str).drop_duplicates("recording")
    assert frames.iloc[:, :3].values.tolist() == [
        ["visit b/talk", "007", "'=post"],
        ["visite à/talk", "007", "pre"],
    ]
    with xr.open_dataset("out/visit b/talk.nc") as result:
        assert (result.tracing, result.traced_frame, result.pixel_mm) == ("mask.png", 4, 2.94)


def test_a_manifest_with_masks_is_a_corpus_for_the_notebooks(study, utterance):
    fine = utterance.isel(time=[0, 9]).interp(
        x=np.arange(135) * utterance.pixel_mm / 2, y=np.arange(135) * utterance.pixel_mm / 2
    )
    np.save("a.npy", fine.recording.fillna(0))
    np.save("m.npy", [labels_of(frame) for frame in fine.regions.fillna(0).values])
    Path("list.csv").write_text(
        f"file,speaker,masks,pixel_mm,fps\na.npy,A,m.npy,{utterance.pixel_mm / 2},20"
    )
    own = with_masks("list.csv", least_speakers=1, least_clips=1)[0].load()
    assert ((own.regions.values > 0.5) == (utterance.regions.values[[0, 9]] > 0.5)).mean() > 0.98
    with pytest.raises(vtlib.InputError, match="needs 4 speakers"):
        with_masks("list.csv", least_speakers=4, least_clips=1)


def test_a_correction_is_used_and_survives(study):
    states()
    video, result = "study/visit b/talk.avi", "out/visit b/talk.nc"
    assert CliRunner().invoke(app, ["export", video, result, "--frame", "5"]).exit_code == 0
    before, folder = xr.load_dataset(result), Path("out/visit b/talk.corrections")
    for name in ("frame5.zip", "frame5.seg.nrrd"):
        proposed = labels_of(read_tracing(folder / name, (68, 68), 5))
        assert (proposed == labels_of(before.regions.values[5])).mean() > 0.995
    assert states() == ["up to date"] * 2

    rois = roifile.roiread(folder / "frame5.zip")
    rois[2].subpixel_coordinates[:, 0] += 0.5  # the pharyngeal wall, half a pixel back
    roifile.roiwrite(folder / "frame5.zip", rois, mode="w")
    edited = (folder / "frame5.zip").read_bytes()
    assert states() == ["done", "up to date"]
    Path(result).unlink()
    with vtlib.analyse(video, preset="usc-68", out="out/visit b", tables=False) as after:
        assert (after.tracing, after.corrected_frames) == ("frame5.zip", "5")
        wider = (after.distance - before.distance)[5, 105:125].mean()
        assert wider == pytest.approx(before.pixel_mm / 2, abs=0.5)
    with pytest.raises(vtlib.InputError, match="holds your correction"):
        vtlib.export_frame(video, result, 5)
    with pytest.raises(vtlib.InputError, match="another recording"):
        vtlib.export_frame("study/visite à/talk.avi", result, 5)
    assert (folder / "frame5.zip").read_bytes() == edited


def test_unequal_pixels_can_be_traced_corrected_and_compared(utterance, tmp_path):
    finer = utterance.interp(y=np.arange(134) * utterance.pixel_mm / 2)
    np.save(tmp_path / "a.npy", finer.recording)
    write_labels(tmp_path / "m.png", finer.regions[3])
    phantom.tokens_of(utterance).assign(phone="x").to_csv(tmp_path / "a.csv")
    options = {
        "pixel_mm": f"{utterance.pixel_mm}x{utterance.pixel_mm / 2}",
        "fps": 23.18,
        "axes": "tyx",
        "out": tmp_path,
    }
    with vtlib.analyse(
        tmp_path / "a.npy", tracing=tmp_path / "m.png", traced_frame=3, **options
    ) as result:
        assert ((result.regions.values > 0.5) == (finer.regions.values > 0.5)).mean() > 0.99
        assert vtlib.compare(result, result).changes.empty
    _, for_slicer, _ = vtlib.export_frame(tmp_path / "a.npy", tmp_path / "a.nc", 3)
    assert read_tracing(for_slicer, (134, 68), 3).shape == (3, 134, 68)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def unfinished(folder):
    return list(Path(folder).rglob(".*.nc.*"))


@pytest.fixture(scope="module")
def longer(utterance, tmp_path_factory):
    """Four recordings of two chunks each, and their results from one process."""
    folder = tmp_path_factory.mktemp("longer")
    (folder / "in").mkdir()
    for number in range(4):
        frames = np.resize(utterance.recording.values[number:], (330, 68, 68))
        write_video(folder / f"in/{number}.avi", frames, fps=23.18)
    vtlib.analyse_all(folder / "in", out=folder / "local", preset="usc-68", workers=1)
    return folder


def command(folder, out, *options):
    arguments = [BIN / "vtlib", "analyse", "in", "--preset", "usc-68", "--out", out, *options]
    return subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL)


def assert_same_files(folder, out):
    made, expected = ({p.name for p in (folder / name).iterdir()} for name in (out, "local"))
    assert made == expected
    for name in made:
        assert_same(folder / out / name, folder / "local" / name)


def assert_same(path, other):
    if path.suffix == ".nc":  # HDF5 may lay the same blocks out in another order
        xr.testing.assert_identical(xr.load_dataset(path), xr.load_dataset(other))
    else:
        assert path.read_bytes() == other.read_bytes()


@pytest.mark.slow
def test_a_scheduler_gives_the_same_files_though_a_worker_is_killed(longer, tmp_path):
    dask, note = [BIN / "dask"], tmp_path / "scheduler.json"
    shared, quiet = (
        [
            "--scheduler-file",
            note,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ],
        {"stderr": subprocess.DEVNULL, "cwd": tmp_path},
    )
    processes = [subprocess.Popen([*dask, "scheduler", "--port", "0", *shared], **quiet)]
    try:
        wait_for(lambda: note.exists() and note.read_text().endswith("}"))
        for _ in range(2):
            processes.append(
                subprocess.Popen(
                    [*dask, "worker", "--nthreads", "1", "--no-nanny", *shared], **quiet
                )
            )
        client = command(longer, "remote", "--scheduler", pd.read_json(note, typ="series").address)
        psutil.Process(int(wait_for(lambda: unfinished(longer / "remote"))[0].suffix[1:])).kill()
        assert client.wait(120) == 0
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert_same_files(longer, "remote")


@pytest.mark.slow
def test_after_a_kill_nothing_is_half_written_and_the_rerun_completes(longer):
    first = command(longer, "killed", "--workers", "1")
    wait_for(lambda: (longer / "killed/0.nc").exists() and unfinished(longer / "killed"))
    first.kill()
    first.wait()
    for path in (longer / "killed").glob("[!.]*"):
        assert_same(path, longer / "local" / path.name)
    assert command(longer, "killed", "--workers", "2").wait(120) == 0
    assert_same_files(longer, "killed")


def test_a_users_own_report_is_not_replaced(study):
    Path("out").mkdir()
    Path("out/report.html").write_text("mine")
    assert "report.html exists" in run("study").output
