import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import grid_points_in_poly

from vtlib.corpora import CORPORA, timit_contours, timit_masks, timit_polygons
from vtlib.schema import pixel_size


def edge_strength(recording, points, shift_px=(0, 0)):
    """The mean gradient of the first frame under points given as (x, y) in mm."""
    gradient = ndimage.gaussian_gradient_magnitude(recording[0].values.astype(float), 0.7)
    pixels = points / pixel_size(recording) + shift_px
    return ndimage.map_coordinates(gradient, pixels.T[::-1], order=1).mean()


def lies_on_edges(recording, points, *, within_px):
    shifts = within_px * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
    moved = [edge_strength(recording, points, shift) for shift in shifts]
    return edge_strength(recording, points) > max(moved)


def test_the_clip_lists_agree_with_the_registry():
    masked = {(s, n) for s in timit_masks.SPEAKERS for n in timit_masks.SENTENCES}
    assert 2 * len(masked) == len(CORPORA["timit-masks"].files)
    assert len(timit_polygons.clips()) == 34
    assert len(masked & set(timit_polygons.clips())) == 9
    assert set(timit_contours.clips()) <= masked | set(timit_polygons.clips())


def test_masks_are_in_the_order_of_the_regions(real_data):
    clip = timit_masks.load("F1", 342)
    assert clip["regions"].shape == (79, 3, 68, 68)
    assert pixel_size(clip) == pytest.approx(200 / 68)
    mask = clip["regions"].mean("time")
    centre = {axis: clip[axis].weighted(mask).mean(("y", "x")) for axis in "xy"}
    assert centre["y"].idxmin() == "superior"
    assert centre["x"].idxmax() == "posterior"


def test_every_clip_has_the_true_frame_rate_whatever_its_header_says(real_data):
    for sentence in timit_masks.SENTENCES:
        assert timit_masks.load("F3", sentence)["time"][1] == pytest.approx(1 / 23.18)


def test_polygons_enclose_the_masks_of_the_same_clip(real_data):
    polygons = timit_polygons.load("F5", 392)["polygons"].isel(time=10).sel(region="inferior")
    masked = timit_masks.load("F5", 392)
    mask = masked["regions"].isel(time=10).sel(region="inferior").values > 0.5
    outline = polygons.dropna("point").values[:, ::-1] / pixel_size(masked)
    errors = [(grid_points_in_poly(mask.shape, outline + d) != mask).sum() for d in (0, -1, 1)]
    assert errors[0] < min(errors[1:])


def test_an_empty_frame_keeps_its_row(real_data):
    clip = timit_polygons.load("F1", 33)
    assert np.flatnonzero(~clip["traced"].values).tolist() == [31]
    assert clip["polygons"][31].isnull().all()
    assert clip["landmarks"].drop_isel(time=31).notnull().all()


@pytest.mark.parametrize(
    ("source", "speaker", "sentence", "frames"),
    [(timit_masks, "F5", 395, 113), (timit_polygons, "F1", 14, 59)],
)
def test_contours_pair_with_their_clip(real_data, source, speaker, sentence, frames):
    tracks = timit_contours.load(source.load(speaker, sentence))
    assert tracks["points"].shape == (frames, 180, 2)
    points = tracks["points"][0, tracks["contour"] != "image_border"].values
    assert lies_on_edges(tracks["recording"], points, within_px=1.5)


def test_rainbow_phones_and_words(real_data):
    recording, words, phones = real_data.rainbow.load()
    assert recording.shape == (2645, 84, 84)
    assert words.iloc[0].tolist() == [1.49, 1.73, "when"]
    assert phones.iloc[2][["label", "stress"]].tolist() == ["EH", 1]
    assert phones["end"].max() < recording["time"].max()


def test_vcv_tokens(real_data):
    recording, tokens = real_data.vcv.load()
    assert (tokens["vowel"] + tokens["consonant"]).tolist()[:4] == ["ap", "up", "ip", "at"]
    assert len(tokens) == 18
    assert tokens["end"].max() < recording["time"].max()


def test_span_track_and_templates_share_their_axes(real_data):
    track = real_data.span_tracks.load()
    recording, contours = real_data.span_tracks.templates()[0]
    assert set(track["contour"].values) == set(contours)
    assert len(contours) == 12
    assert lies_on_edges(recording, np.concatenate(list(contours.values())), within_px=1)
    height = track.sel(axis="y").groupby("contour").mean(...)
    assert height.sel(contour="nose") < height.sel(contour="jaw")
    assert contours["nose"][:, 1].mean() < contours["jaw"][:, 1].mean()


def test_artspeech_tongues_lie_on_edges(real_data):
    for speaker in real_data.artspeech_stills.SPEAKERS:
        recording, contours = real_data.artspeech_stills.load(speaker)
        assert lies_on_edges(recording, contours["tongue"], within_px=8)
