from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import vtlib
from vtlib import phantom
from vtlib.articulation.space import mean_shape
from vtlib.cli import app
from vtlib.io.netcdf import write_results
from vtlib.phantom.imaging import Placement
from vtlib.schema import token_variables
from vtlib.visits.alignment import align

SPEAKER = phantom.Speaker.from_seed(23)


def visit(speaker, seed):
    utterance = phantom.simulate(speaker, phantom.SENTENCES[0], seed=seed)
    result = utterance[["regions", "contours"]].assign(
        token_variables(phantom.tokens_of(utterance))
    )
    result["quality"] = "time", np.zeros(utterance.sizes["time"], np.uint16)
    return result.assign_attrs(source=f"<b>{seed}.avi", source_sha256=str(seed))


@pytest.fixture(scope="module")
def visits():
    return visit(SPEAKER, 1), visit(SPEAKER, 2), visit(replace(SPEAKER, hollow_mm=3), 3)


def test_alignment_recovers_the_heads_move_whatever_the_tongue_does(visits):
    before, _, after = visits
    found = align(mean_shape(before.regions), mean_shape(after.regions))
    points = np.array([[0.0, 0], [40, -20], [80, 40]])
    one, other = (Placement(*v.attrs["head_placement"]).to_image(points) for v in (before, after))
    assert abs(one - other).max() > 2
    np.testing.assert_allclose(found.carry(one), other, atol=0.4)
    assert found.misfit_mm < 0.4


def test_a_moved_or_mirrored_head_is_no_change(visits):
    before, same, _ = visits
    mirrored = same.isel(x=slice(None, None, -1)).assign_coords(x=same.x)
    for after in (same, mirrored):
        found = vtlib.compare(before, after)
        assert "within measurement noise" in found.verdict and not found.cautions
        assert found.stations.change_mm.abs().median() < 0.3


def test_a_hollow_is_found_at_its_place_and_size(visits):
    before, _, after = visits
    found = vtlib.compare(before, after)
    (change,) = found.changes.itertuples()
    place = before.contours.sel(contour="tongue")[:, 19:21].mean(["time", "point"]).values
    assert np.hypot(*(found.reference.gridline.values[int(change.Index), 0] - place)) < 8
    assert change.low_mm < 3 < change.high_mm
    assert (found.matched_by, found.unit) == ("phone", "tokens")


def test_pauses_and_flagged_frames_do_not_count(visits):
    before, same, _ = visits
    spoilt = same.copy(deep=True)
    spoilt.quality[30] = 64
    expected = vtlib.compare(before, spoilt).stations
    spoilt.regions[[0, 30]] = same.regions.values[50]
    np.testing.assert_allclose(
        vtlib.compare(before, spoilt).stations.change_mm, expected.change_mm, atol=0.1
    )


def test_without_labels_whole_recordings_are_compared(visits):
    before, same, _ = (v.drop_dims("token") for v in visits)
    found = vtlib.compare(visits[0], same)
    assert (found.matched_by, found.unit) == ("whole recordings", "stretches")
    assert found.changes.empty and "Labels were not used" in found.cautions[0]
    quarters = [[v.isel(time=slice(k, None, 4)) for k in range(4)] for v in (before, same)]
    assert vtlib.compare(*quarters).unit == "recordings"
    with pytest.raises(vtlib.InputError, match="twice"):
        vtlib.compare([before] * 4, same)
    with pytest.raises(vtlib.InputError, match="too short"):
        vtlib.compare(before, same.isel(time=slice(20)))


def test_what_was_not_compared_is_said(visits):
    before, same, _ = visits
    cropped = same.isel(y=slice(44)).assign(quality=same.quality + 8)
    assert "epiglottal" in vtlib.compare(before, cropped).cautions[0]
    relabelled = same.assign(token_phone=same.token_phone.where(same.token < 12, "?"))
    assert "only one visit has their label: ?" in vtlib.compare(before, relabelled).cautions[0]


def test_unlike_visits_are_refused(visits):
    before, same, _ = visits
    with pytest.raises(vtlib.InputError, match="use of a tracing"):
        vtlib.compare(before, same.assign_attrs(tracing="mask.png"))
    with pytest.raises(vtlib.InputError, match="no phone label in common"):
        vtlib.compare(before, same.assign(token_phone=same.token_phone.str.lower()))
    with pytest.raises(vtlib.InputError, match="Every frame is flagged"):
        vtlib.compare(before, same.assign(quality=same.quality + 1))


def test_subfolders_count_and_a_wholly_flagged_recording_is_named(visits, tmp_path):
    before, same, after = (result.drop_vars("contours") for result in visits)
    write_results(tmp_path / "pre/day 1/a.nc", [before])
    write_results(tmp_path / "pre/b.nc", [same.assign(quality=same.quality + 64)])
    found = vtlib.compare(tmp_path / "pre", after)
    assert found.visits.recordings["before"] == ["<b>1.avi"] and "mm wider" in found.verdict
    assert "every frame is flagged: <b>2.avi" in found.cautions[0]


def test_the_command_writes_one_page_and_replaces_no_other(visits, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, result in zip(("before", "same", "after"), visits, strict=True):
        write_results(tmp_path / name / "talk.nc", [result.drop_vars("contours")])
    for _ in range(2):
        run = CliRunner().invoke(app, ["compare", "before", "after/talk.nc"])
        assert run.exit_code == 0 and "mm wider" in run.output and "by phone" in run.output
    page = (tmp_path / "comparison.html").read_text()
    for words in (
        "not a diagnosis",
        "understate the noise",
        "smallest detectable",
        "&lt;b&gt;1.avi",
    ):
        assert words in page
    assert pd.read_csv("comparison.csv").changed.any()
    (tmp_path / "empty").mkdir()
    for after, cause in (("same", "not about these recordings"), ("empty", "Run `vtlib analyse`")):
        run = CliRunner().invoke(app, ["compare", "before", after])
        assert run.exit_code == 1 and cause in run.output
    assert (tmp_path / "comparison.html").read_text() == page
