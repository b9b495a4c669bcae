import shutil
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from typer.testing import CliRunner

import vtlib
from vtlib.cli import app
from vtlib.io import write_labels, write_video
from vtlib.schema import Quality

TRACED = "--method levelset --tracing mask.png --traced-frame 0 --out out"


@pytest.fixture
def folder(tmp_path, monkeypatch, utterance):
    monkeypatch.chdir(tmp_path)
    write_video("talk.avi", utterance.recording.values, fps=23.18)
    write_labels("mask.png", utterance.regions[0])
    return tmp_path


def run(arguments):
    return CliRunner().invoke(app, ["analyse", *arguments.split()])


def test_the_file_holds_what_the_functions_give(folder, utterance):
    frames = np.resize(utterance.recording.values, (300, 68, 68))
    frames[[5, 260]] = 0
    write_video("long.avi", frames, fps=23.18)
    assert run(f"long.avi --preset usc-68 {TRACED}").output == (
        "out/long.nc: 300 frames, 2 flagged\n"
        "Tables: out/frames.csv, out/tokens.csv. Review: out/report.html\n"
    )
    recording = vtlib.read_recording("long.avi", preset="usc-68")
    regions = vtlib.segment(recording, method="levelset", tracing="mask.png", traced_frame=0)
    expected = vtlib.distance_function(regions)
    with xr.open_dataset("out/long.nc") as result:
        xr.testing.assert_equal(result[list(expected)], expected)
        np.testing.assert_allclose(result.regions, regions, atol=0.002)
        assert result.regions.encoding["dtype"] == np.uint8
        assert result.quality[260] == Quality.BLANK_FRAME
        assert result.quality.flag_meanings.split()[0] == "blank_frame"
        assert result.distance[260].isnull().all()
        assert (result.format_version, result.pixel_mm_source) == (1, "preset usc-68")


def test_arrays_and_files_agree(folder, utterance):
    traced = {"method": "levelset", "tracing": "mask.png", "traced_frame": 0}
    from_file = vtlib.analyse("talk.avi", preset="usc-68", **traced)
    xr.testing.assert_allclose(vtlib.analyse(utterance.recording, **traced), from_file)


def cut_off(folder, utterance):
    write_video("talk.avi", np.resize(utterance.recording.values, (600, 68, 68)), fps=23.18)
    (folder / "talk.avi").write_bytes((folder / "talk.avi").read_bytes()[:-200_000])


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda *_: None, "", "does not store its pixel size"),
        (lambda *_: None, "--pixel-mm 0.294", "Check the pixel size"),
        (cut_off, "--preset usc-68", "is cut off"),
        (lambda _, s: write_labels("mask.png", s.regions[0, :, 4:]), "--pixel-mm 3", "68 × 64 px"),
        (
            lambda _, s: write_labels("mask.png", s.regions[0] * [[[1]], [[0]], [[1]]]),
            "--pixel-mm 3",
            "empty inferior region",
        ),
        (lambda f, _: (f / "mask.png").unlink(), "--pixel-mm 3", "mask.png does not exist"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_file(folder, utterance, spoil, options, message):
    spoil(folder, utterance)
    result = run(f"talk.avi {options} {TRACED}")
    assert result.exit_code == 1
    (line,) = result.output.splitlines()
    assert message in line
    assert not list(folder.glob("out/*"))


def test_a_bad_file_fails_alone(folder):
    (folder / "bad.avi").write_text("not a video")
    result = run(f"bad.avi talk.avi --preset usc-68 --traced-on talk.avi {TRACED}")
    assert result.exit_code == 1
    assert [path.name for path in folder.glob("out/*.nc")] == ["talk.nc"]


def test_a_rerun_replaces_its_own_result_but_not_another_recordings(folder, utterance):
    for _ in range(2):
        assert run(f"talk.avi --preset usc-68 {TRACED}").exit_code == 0
    before = (folder / "out/talk.nc").read_bytes()
    (folder / "later").mkdir()
    write_video("later/talk.avi", utterance.recording.values[:5], fps=23.18)
    assert "Choose another --out" in run(f"later/talk.avi --preset usc-68 {TRACED}").output
    assert (folder / "out/talk.nc").read_bytes() == before
    shutil.copy("later/talk.avi", "talk.avi")
    assert "5 frames" in run(f"talk.avi --preset usc-68 {TRACED}").output
    assert [path.read_bytes() for path in folder.glob("out/replaced/*")] == [before]


def test_a_video_and_its_pixel_size_are_enough(folder, utterance):
    assert run("talk.avi --pixel-mm 2.9412 --out out").exit_code == 0
    with xr.open_dataset("out/talk.nc") as result:
        assert (result.method, result.weights) == ("network", "default.safetensors")
        exact = vtlib.distance_function(utterance.regions)
        assert abs(result.length.values - exact.length.values).mean() < 5
        assert abs(result.distance.mean() - exact.distance.mean()) < 1


@pytest.mark.parametrize("room", [20_000, 65_536, 300_000])
@pytest.mark.slow
def test_a_full_disk_gets_one_message_and_leaves_no_file(folder, utterance, room):
    write_video("talk.avi", np.resize(utterance.recording.values, (500, 68, 68)), fps=23.18)
    (folder / "talk.csv").write_text("start,end,word\n0,0.5,once\n")
    run(f"talk.avi --preset usc-68 {TRACED}")  # so that numba has nothing left to cache
    shutil.rmtree("out")
    code = (
        f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}));"
        "from vtlib.cli import app; app()"
    )
    command = [sys.executable, "-B", "-c", code, "analyse", "talk.avi", "--preset", "usc-68"]
    result = subprocess.run([*command, *TRACED.split()], capture_output=True, text=True)
    assert result.stderr == "Error: Could not write out/talk.nc: File too large.\n"
    assert not list(folder.glob("out/*"))
