"""`analyse` stores regions on the file's own pixels, whose sides may differ."""

import cv2
import numpy as np
import pytest

import vtlib


@pytest.fixture(scope="module", params=[(68, 51), (45, 68)], ids=["tall", "wide"])
def oblong(request, utterance, tmp_path_factory):
    """A recording with such pixels, and its stored result."""
    folder, size = tmp_path_factory.mktemp("oblong"), request.param
    frames = [
        cv2.resize(f, size, interpolation=cv2.INTER_AREA) for f in utterance.recording.values[::6]
    ]
    np.save(folder / "talk.npy", frames)
    options = {"pixel_mm": (200 / size[0], 200 / size[1]), "fps": 4, "axes": "tyx"}
    result = vtlib.analyse(folder / "talk.npy", out=folder, contours=True, **options)
    assert result.regions.shape[:-3:-1] == size
    return vtlib.read_recording(folder / "talk.npy", **options), result.load()


def test_they_give_the_stored_measurements_again(oblong):
    recording, result = oblong
    assert abs(vtlib.distance_function(result.regions).distance - result.distance).mean() < 0.5
    found = vtlib.constrictions(result.regions, recording)
    assert abs(found.constriction - result.constriction).mean() < 0.5
    assert abs(vtlib.detect_contours(result.regions) - result.contours).median() < 0.5


def test_a_cut_of_them_keeps_its_place(oblong):
    regions = oblong[1].regions[0]
    whole, cut = (
        vtlib.distance_function(r, gridlines=True).gridline for r in (regions, regions[:, 3:, 2:])
    )
    assert abs(whole - cut).mean() < 0.7


def test_one_of_their_frames_serves_as_a_tracing(oblong):
    recording, result = oblong
    regions = vtlib.segment(recording, tracing=result.regions[0], traced_frame=0)
    assert abs(vtlib.distance_function(regions).distance - result.distance).mean() < 1


def test_uneven_steps_are_still_refused(oblong):
    with pytest.raises(vtlib.InputError, match="even steps"):
        vtlib.distance_function(oblong[1].regions.drop_isel(x=20))
