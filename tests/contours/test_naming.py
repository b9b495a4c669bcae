import av
import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

import vtlib
from vtlib.cli import app
from vtlib.contours.naming import name_outlines
from vtlib.io import write_video
from vtlib.io.netcdf import open_results
from vtlib.schema import make_recording, make_regions


def ends_apart(found, truth):
    """The mean distance in mm between matching ends, which also tests each line's direction."""
    gaps = np.linalg.norm(found.values[:, :, [0, -1]] - truth.values[:, :, [0, -1]], axis=-1)
    return dict(zip(truth.contour.values, gaps.mean(axis=(0, 2)), strict=True))


def test_exact_outlines_are_cut_where_the_truth_is(utterance):
    gaps = ends_apart(name_outlines(utterance.regions[::5]), utterance.contours[::5])
    assert gaps.pop("pharynx") < 15  # it stops short of the image's edge
    assert gaps.pop("epiglottis") < 10  # pixels of 3 mm hide most of the pit in front of it
    assert max(gaps.values()) < 6
    assert np.mean(list(gaps.values())) < 3


@pytest.mark.parametrize("seed", range(6))
def test_facing_tilt_and_size_do_not_matter(utterance, seed):
    rng, frame = np.random.default_rng(seed), utterance.regions[3 * seed]
    move = cv2.getRotationMatrix2D((34, 34), rng.uniform(-20, 20), rng.uniform(0.7, 1.2)) * 2
    move[:, 2] += 20
    if seed % 2:
        move[0] = [0, 0, 175] - move[0]
    moved = np.array([[cv2.warpAffine(region, move, (176, 176)) for region in frame.values]])
    like = make_recording(moved[:, 0], pixel_mm=utterance.pixel_mm / 2, fps=1)
    names = ["tongue", "lower_lip", "upper_lip", "palate", "velum"]
    found, expected = (
        name_outlines(r).sel(contour=names).values for r in (make_regions(moved, like=like), frame)
    )
    expected = (expected / utterance.pixel_mm @ move[:, :2].T + move[:, 2]) * like.pixel_mm
    assert np.linalg.norm(found - expected, axis=-1).mean() < 2


@pytest.mark.parametrize("seed", range(20))
def test_any_blobs_give_lines_or_nan(seed):
    noise = np.random.default_rng(seed).random((3, 5, 4), np.float32)
    regions = np.array([[cv2.resize(plane, (40, 30)) for plane in noise]])
    found = name_outlines(
        make_regions(regions, like=make_recording(regions[:, 0], pixel_mm=3, fps=1))
    )
    assert (
        found.isnull().all(["point", "axis"])
        | ((found >= -3) & (found <= 120)).all(["point", "axis"])
    ).all()


def test_the_command_streams_without_seams_and_makes_a_video(utterance, tmp_path, monkeypatch):
    frames = utterance.recording.values.copy()
    frames[7] = 0
    write_video(tmp_path / "talk.avi", frames, fps=23.18)
    for module in ("schema", "pipeline.plan"):
        monkeypatch.setattr(f"vtlib.{module}.chunk_length", lambda _: 16)
    arguments = [
        "analyse",
        str(tmp_path / "talk.avi"),
        "--preset",
        "usc-68",
        "--contours",
        "--out",
        str(tmp_path),
    ]
    (tmp_path / "talk_contours.mp4").write_text("mine")
    assert "exists" in CliRunner().invoke(app, arguments).output
    (tmp_path / "talk_contours.mp4").unlink()
    assert CliRunner().invoke(app, arguments).exit_code == 0

    whole = vtlib.detect_contours(vtlib.read_recording(tmp_path / "talk.avi", preset="usc-68"))
    with open_results(tmp_path / "talk.nc") as result:
        np.testing.assert_allclose(result.contours, whole, atol=1e-3)
    assert whole.isnull().any(["contour", "point", "axis"]).values.nonzero()[0].tolist() == [7]
    assert whole.quality[7] > 0
    assert ends_apart(whole[8:], utterance.contours[8:])["lower_lip"] < 4
    with av.open(tmp_path / "talk_contours.mp4") as video:
        pictures = [frame.to_ndarray(format="rgb24") for frame in video.decode()]
    assert len(pictures) == len(frames)
    x, y = (
        (whole[-1].sel(contour="tongue")[25] / utterance.pixel_mm + 0.5) * 336 / 68
    ).values.astype(int)
    red, _, blue = pictures[-1][y - 2 : y + 3, x - 2 : x + 3].astype(int).T
    assert (red - blue).max() > 50
