"""From phones to the articulators' paths.

Each articulator takes the smoothest path that stays near its goals, weighted by how much each
phone cares. One that a phone leaves free is on its way between the neighbours' goals, which is
coarticulation; in fast speech the vowels fall short, while closures are still made.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import solveh_banded

from vtlib.phantom.phones import Gesture, inventory, parse_phones
from vtlib.phantom.pose import ARTICULATORS, HIGHEST, LOWEST, Pose
from vtlib.phantom.speaker import Speaker, random_stream
from vtlib.schema import InputError


class Style(NamedTuple):
    """A manner of speaking, relative to the normal one."""

    tempo: float = 1.0
    vowel_range: float = 1.0
    mouth_opening: float = 1.0
    least_glottis: float = 0.0
    effort: float = 1.0


STYLES = {
    "normal": Style(),
    "loud": Style(tempo=0.9, vowel_range=1.1, mouth_opening=1.35, effort=2.5),
    "whisper": Style(tempo=0.92, vowel_range=0.95, mouth_opening=0.9, least_glottis=0.6),
    "fast": Style(tempo=1.45, vowel_range=0.85, mouth_opening=0.85),
    "slow": Style(tempo=0.6, vowel_range=1.08, mouth_opening=1.08),
}

_STEP_SECONDS = 0.004
_CRITICAL, _PREFERRED, _FREE = 60.0, 1.0, 0.01
_SCHWA = np.array(Pose())
# In seconds: the tongue tip and the lips are quick, the jaw and the larynx slow.
_SLUGGISHNESS = Pose(*np.array([24, 20, 20, 22, 15, 15, 15, 15, 26, 24, 24, 35, 15]) / 1000)
# How far a goal strays from one token to the next, and from one speaker to the next.
_VARIATION = np.array(Pose(0.7, 0.7, 0.6, 0.6, 0.5, 0.5, 2, 0.6, 0.4, 0, 0.4, 0.7, 0))
_JAW, _LIPS, _GLOTTIS = map(ARTICULATORS.index, ("jaw", "lip_opening", "glottis"))


@dataclass(frozen=True)
class Utterance:
    """Phones, the times between them, and the articulators' paths on a fine clock."""

    phones: list[str]
    boundaries: np.ndarray
    clock: np.ndarray
    paths: np.ndarray

    def articulation_at(self, times: np.ndarray) -> np.ndarray:
        """The ``(time, articulator)`` values."""
        return np.stack([np.interp(times, self.clock, path) for path in self.paths], axis=-1)

    def phones_at(self, times: np.ndarray) -> np.ndarray:
        """The phone in progress at each time."""
        return np.array(self.phones)[np.searchsorted(self.boundaries[1:-1], times, side="right")]


def pose_of(speaker: Speaker, phone: str) -> Pose:
    """How `speaker` holds a phone: a consonant amid schwa, a diphthong at its start.

    Parameters
    ----------
    speaker
        A simulated speaker, from `Speaker.from_seed`.
    phone
        One ARPAbet phone.

    Examples
    --------
    >>> speaker = vtlib.phantom.Speaker.from_seed(0)
    >>> vtlib.phantom.pose_of(speaker, "P").lip_opening <= 0  # in mm
    True
    """
    (name,) = parse_phones([phone])
    goal, _ = _goals(speaker, name, STYLES["normal"])[0]
    return Pose(*np.clip(goal, LOWEST, HIGHEST).tolist())


def plan_utterance(
    speaker: Speaker,
    phones: str | Sequence[str],
    *,
    style: str,
    durations: Sequence[float] | None,
    seed: int,
) -> Utterance:
    """Time the phones and move the articulators through them."""
    if style not in STYLES:
        raise InputError(f"Unknown style {style!r}. Choose from {', '.join(STYLES)}.")
    names, manner = parse_phones(phones), STYLES[style]
    rng = random_stream(seed, "tokens", speaker.seed)
    if durations is None:
        known = inventory(retroflex=speaker.retroflex)
        seconds = np.array([known[name].seconds for name in names])
        seconds *= rng.uniform(0.88, 1.12, len(names)) / (speaker.tempo * manner.tempo)
    else:
        seconds = np.asarray(durations, dtype=float)
        if seconds.shape != (len(names),) or not np.all(np.isfinite(seconds) & (seconds >= 0.02)):
            raise InputError(f"Expected {len(names)} durations of 0.02 s or more, got {durations}.")
    boundaries = np.concatenate([[0.0], np.cumsum(seconds)])
    clock = np.arange(0.0, boundaries[-1] + _STEP_SECONDS, _STEP_SECONDS)

    goals = np.tile(_SCHWA, (len(clock), 1))
    weights = np.full_like(goals, _FREE)
    for name, start, length in zip(names, boundaries, seconds, strict=False):
        parts = _goals(speaker, name, manner)
        for index, (goal, weight) in enumerate(parts):
            progress = (clock - start) / length * len(parts) - index
            during = (progress >= 0) & (progress <= 1)
            goals[during] = goal + rng.normal(size=len(goal)) * _VARIATION * (weight == _PREFERRED)
            # A goal holds hardest mid-phone, which leaves the edges for the transitions.
            weights[during] = _FREE + np.sin(np.pi * progress[during, None]) ** 4 * weight

    lags = np.array(_SLUGGISHNESS) / _STEP_SECONDS / np.sqrt(manner.tempo)
    paths = [_smoothest_path(*each) for each in zip(goals.T, weights.T, lags, strict=True)]
    return Utterance(names, boundaries, clock, np.clip(np.transpose(paths), LOWEST, HIGHEST).T)


def _goals(speaker: Speaker, name: str, style: Style) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each gesture of a phone, every articulator's goal and weight."""
    phone = inventory(retroflex=speaker.retroflex)[name]
    accent = random_stream(speaker.seed, f"accent {name}").normal(size=len(_SCHWA)) * _VARIATION
    goals = []
    for gesture in phone.gestures:
        goal = np.array(Pose(**(gesture.preferred | gesture.critical)), dtype=float)
        weight = np.array([_weight(gesture, articulator) for articulator in ARTICULATORS])
        if phone.is_vowel:
            goal = _SCHWA + (goal - _SCHWA) * speaker.vowel_range * style.vowel_range
            goal[_JAW] *= speaker.jaw_range * style.mouth_opening
            goal[_LIPS] *= style.mouth_opening
        goal[_GLOTTIS] = max(goal[_GLOTTIS], style.least_glottis)
        goals.append((goal + accent * (weight == _PREFERRED), weight))
    return goals


def _weight(gesture: Gesture, articulator: str) -> float:
    if articulator in gesture.critical:
        return _CRITICAL
    return _PREFERRED if articulator in gesture.preferred else 0.0


def _smoothest_path(goal: np.ndarray, weight: np.ndarray, lag: float) -> np.ndarray:
    """Minimise ``weight (x - goal)² + lag² x'² + lag⁴ x''²``, with `lag` in steps."""
    count = len(goal)
    bands = np.zeros((3, count))
    bands[0] = weight
    for stencil in (lag * np.array([-1, 1]), lag**2 * np.array([1, -2, 1])):
        rows = count - len(stencil) + 1
        for i, j in zip(*np.triu_indices(len(stencil)), strict=True):
            bands[j - i, i : i + rows] += stencil[i] * stencil[j]
    return solveh_banded(bands, weight * goal, lower=True)
