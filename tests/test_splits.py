import numpy as np
import pytest

from vtlib import InputError, splits


@pytest.mark.parametrize("seed", range(10))
def test_no_speaker_is_on_both_sides_and_all_are_tested_once(seed):
    rng = np.random.default_rng(seed)
    speakers = rng.choice([f"S{n}" for n in range(rng.integers(3, 18))], 200)
    folds = splits.by_speaker(speakers, [None, 2, 6][seed % 3])
    for train, test in folds:
        assert not set(speakers[train]) & set(speakers[test])
        assert len(train) + len(test) == 200
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(200))


def test_one_speaker_cannot_be_split():
    with pytest.raises(InputError, match="two speakers"):
        splits.by_speaker(["a", "a"])


@pytest.mark.parametrize("seed", range(10))
def test_blocks_of_time_keep_their_distance(seed):
    edges = np.random.default_rng(seed).uniform(0.02, 0.2, 101).cumsum()
    start, end = edges[:-1], edges[1:]
    folds = splits.by_time(start, end, 5, gap=0.1)
    assert np.concatenate([fold.test for fold in folds]).tolist() == list(range(100))
    for train, test in folds:
        gaps = np.maximum(start[train, None] - end[test], start[test] - end[train, None])
        assert gaps.min() >= 0.1 - 1e-9
        assert len(train) >= 80 - 10
