"""Scores of ``(token, class)`` probabilities, and of an embedding. A row of NaN is wrong."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import procrustes

VOICELESS = {"B": "P", "D": "T", "G": "K", "V": "F", "DH": "TH", "Z": "S", "ZH": "SH", "JH": "CH"}
# Backness and height on the IPA's vowel diagram, of the vowel's start in American English.
VOWEL_DIAGRAM = {
    "IY": (0.0, 3.0),
    "IH": (1.0, 2.5),
    "EY": (0.67, 2.0),
    "EH": (1.33, 1.0),
    "AE": (1.67, 0.5),
    "AA": (4.0, 0.0),
    "AH": (4.0, 1.0),
    "AO": (4.0, 1.0),
    "OW": (4.0, 2.0),
    "UW": (4.0, 3.0),
    "UH": (3.3, 2.5),
    "ER": (2.67, 1.0),
    "AX": (2.5, 1.5),
}


def in_top(probabilities: np.ndarray, classes: np.ndarray, k: int = 1) -> np.ndarray:
    """For each token, whether its class is among the `k` likeliest. Ties share the credit."""
    own = np.take_along_axis(probabilities, classes[:, None], axis=1)
    above, level = (probabilities > own).sum(axis=1), (probabilities == own).sum(axis=1)
    return np.where(level > 0, ((k - above) / level.clip(1)).clip(0, 1), 0)


def voicing_merged(
    probabilities: np.ndarray, classes: np.ndarray, phones: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The same probabilities and classes, with each voiced and voiceless pair as one."""
    names, merged = np.unique([VOICELESS.get(p, p) for p in phones], return_inverse=True)
    return probabilities @ np.eye(len(names))[merged], merged[classes]


def probability_confusion(probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Row i is the mean of the probabilities that tokens of class i got."""
    members = np.eye(probabilities.shape[1])[classes]
    return members.T @ np.nan_to_num(probabilities) / members.sum(axis=0).clip(1)[:, None]


def shape_agreement(points: np.ndarray, target: np.ndarray) -> tuple[float, float]:
    """The Procrustes correlation of two ``(n, 2)`` shapes, and its p over 999 permutations."""
    rng = np.random.default_rng(0)
    shuffles = [procrustes(target, rng.permutation(points))[2] for _ in range(999)]
    disparity = procrustes(target, points)[2]
    return float(np.sqrt(1 - disparity)), (1 + np.count_nonzero(shuffles <= disparity)) / 1000
