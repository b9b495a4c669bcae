import numpy as np
import pytest
import scipy.io
from scipy.spatial.distance import cdist

from vtlib import InputError, phantom
from vtlib.io import write_video
from vtlib.io.tracks import SEGMENTS, read_track
from vtlib.replications.hebbar import labels
from vtlib.replications.hebbar.manifest import read_clips


@pytest.mark.parametrize("seed", range(5))
def test_cityblock_agrees_with_all_pairs(seed):
    a, b = np.random.default_rng(seed).integers(0, 40, (2, 1, 20, 30))
    pairs = cdist(*(np.argwhere(m[0] == labels.FIRST_CONTOUR) for m in (a, b)), "cityblock")
    expected = (pairs.min(axis=0).mean() + pairs.min(axis=1).mean()) / 2
    assert labels.cityblock(a, b, 1)[0].item() == pytest.approx(expected)


def test_a_missed_contour_is_counted():
    reference = np.array([[[2, 0, 0, 3]]])
    distance, missed = labels.cityblock(np.array([[[0, 0, 2, 4]]]), reference, 3)
    np.testing.assert_array_equal(distance, [[2, labels.MISSED_PX, np.nan]])
    assert missed.tolist() == [[False, True, False]]
    assert labels.gap_px(reference, (0, 1)) == 3


def test_labels_agree_with_the_phantoms_regions(utterance):
    drawn, tissue = (
        labels.from_contours(utterance.contours, utterance.recording),
        utterance.regions.max("region") > 0.5,
    )
    filled = drawn < labels.FIRST_CONTOUR
    assert np.mean((drawn == labels.TISSUE)[filled] == tissue.values[filled]) > 0.97
    assert set(np.unique(drawn)) == set(range(14))
    outlined = labels.from_regions(utterance.regions)
    assert np.array_equal(outlined != labels.AIRWAY, tissue)


def write_track(path, utterance, frames):
    """None is an empty cell. The pharynx is in two sections, as in some corpora."""
    entries = np.empty(len(frames), object)
    for place, frame in enumerate(frames):
        entries[place] = np.empty(0)
        if frame is not None:
            lines = (utterance.contours[frame] / utterance.pixel_mm - 33.5) * [1, -1]
            parts = [[lines.sel(contour=name).values for name in names] for names in SEGMENTS]
            parts[1] = [*np.split(parts[1][0], 2), np.column_stack([np.full(9, 34), np.arange(9)])]
            segments = np.empty(3, object)
            segments[:] = [
                {"v": np.vstack(p), "i": np.repeat(np.arange(len(p)) + 1, list(map(len, p)))}
                for p in parts
            ]
            entries[place] = {"frameNo": frame + 1, "contours": {"segment": segments}}
    scipy.io.savemat(path, {"trackdata": entries})


@pytest.mark.parametrize("frames", [[0, 1, 4, 4, 2], [None, 0, 1, None, 4, 2]])
def test_missing_and_repeated_frames_keep_their_places(utterance, tmp_path, frames):
    write_track(tmp_path / "track.mat", utterance, frames)
    track = read_track(tmp_path / "track.mat", like=utterance.recording)
    assert np.flatnonzero(track.notnull().all(["point", "axis"])).tolist() == [0, 1, 2, 4]
    for name in ("tongue", "pharynx"):
        expected = utterance.contours.sel(contour=name)[[0, 1, 2, 4]]
        np.testing.assert_allclose(track[[0, 1, 2, 4], track.contour == name], expected, atol=1e-3)
    drawn = labels.from_contours(track, utterance.recording)
    assert (drawn[3] == labels.UNLABELLED).all()
    assert (
        np.mean(drawn[4] == labels.from_contours(utterance.contours, utterance.recording)[4])
        > 0.999
    )


def test_a_track_of_another_video_is_refused(utterance, tmp_path):
    write_track(tmp_path / "track.mat", utterance, [0, 5])
    with pytest.raises(InputError, match="tracks frame 6, but its video has 4"):
        read_track(tmp_path / "track.mat", like=utterance.recording[:4])
    with pytest.raises(InputError, match="reaches beyond"):
        read_track(tmp_path / "track.mat", like=utterance.recording[:, :40, :40])
    scipy.io.savemat(tmp_path / "track.mat", {"other": 1})
    with pytest.raises(InputError, match="not a track"):
        read_track(tmp_path / "track.mat", like=utterance.recording)


def test_a_manifest_gives_labelled_clips(utterance, tmp_path):
    for name in "ab":
        write_video(tmp_path / f"{name}.avi", utterance.recording.values[:3], fps=20)
    write_track(tmp_path / "t.mat", utterance, [0, 1, 2])
    (tmp_path / "m.csv").write_text(
        "file,speaker,track,preset\na.avi,A,t.mat,usc-68\nb.avi,B,t.mat,usc-68"
    )
    clips = read_clips(tmp_path / "m.csv")
    assert [(c.speaker, c.names, c.labels.max()) for c in clips] == [
        (s, phantom.CONTOURS, 13) for s in "AB"
    ]
