"""Our whole detector: lost movement, and a sound unlike the healthy at any tempo."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import librosa
import numpy as np
import xarray as xr
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist

from vtlib import splits
from vtlib.anomaly import audio
from vtlib.anomaly.case import Case, samples_in, speakers_by_phrase
from vtlib.anomaly.motion_detector import FOLDS, MotionDetector, p_value
from vtlib.io.arrays import load_arrays, save_arrays
from vtlib.schema import InputError

KIND = "joint detector"
BANDS = 8  # too wide to show a speaker's pitch
SMOOTHING = 1.5  # steps
LEAST_SD_DB = 1.0
PASSES = 3


@dataclass(frozen=True)
class JointDetector:
    """Finds lost movement as `MotionDetector` does, or a sound that is unusual at any tempo.

    Make one with `fit` or `load`. See docs/anomaly.md.

    Examples
    --------
    >>> from vtlib.anomaly import JointDetector, read_cohort
    >>> detector = JointDetector.fit(read_cohort("healthy.csv"))
    >>> (case,) = read_cohort("new.csv")
    >>> detector.score(case).score.shape
    ()
    """

    motion: MotionDetector
    templates: dict[str, np.ndarray]
    """For each phrase, the ``(step, band)`` mean and SD in dB."""
    sound_scores: np.ndarray
    """Of the healthy recordings, each against a template without its speaker."""

    @classmethod
    def fit(cls, healthy: Sequence[Case]) -> "JointDetector":
        """Learn from `healthy`: at least 8 speakers with sound, and 3 of each phrase."""
        levels, templates, scores = list(map(_levels, healthy)), {}, np.zeros(len(healthy))
        for phrase, (rows, speakers) in speakers_by_phrase(healthy).items():
            templates[phrase] = _template([levels[row] for row in rows])
            for train, test in splits.by_speaker(speakers, FOLDS):
                others = _template([levels[row] for row in rows[train]])
                scores[rows[test]] = [_unusualness(others, levels[row])[0] for row in rows[test]]
        return cls(MotionDetector.fit(healthy), templates, scores)

    def score(self, case: Case) -> xr.Dataset:
        """As `MotionDetector.score`, with the sound counted in ``score`` and ``p_value``.

        Parameters
        ----------
        case
            One recording from `read_cohort`, on the same voxels as the healthy ones.
        """
        if case.phrase not in self.templates:
            raise InputError(
                f"No healthy speaker said {case.phrase!r}, only {sorted(self.templates)}."
            )
        found = self.motion.score(case)
        sound, step = _unusualness(self.templates[case.phrase], _levels(case))
        healthy = np.column_stack([self.motion.scores, self.sound_scores])
        both = np.vstack([healthy, [float(found["score"]), sound]])
        *usual, score = ((both - np.median(healthy, axis=0)) / healthy.std(axis=0)).sum(axis=1)
        return found.assign(
            score=score,
            p_value=p_value(score, np.array(usual)),
            motion_score=found["score"],
            sound_score=sound,
            sound_time=((), step * audio.HOP / audio.RATE_HZ, {"units": "s"}),
        )

    def save(self, path: str | Path) -> None:
        """Write the detector to the file `path`, as safetensors."""
        arrays = {f"template{n}": each for n, each in enumerate(self.templates.values())}
        arrays |= {**self.motion.arrays(), "sound_scores": self.sound_scores}
        save_arrays(path, KIND, arrays, grid=self.motion.grid, phrases=list(self.templates))

    @classmethod
    def load(cls, path: str | Path) -> "JointDetector":
        """Read the detector that `save` wrote to `path`."""
        arrays, notes = load_arrays(path, KIND)
        templates = {phrase: arrays[f"template{n}"] for n, phrase in enumerate(notes["phrases"])}
        return cls(MotionDetector.of(arrays, notes["grid"]), templates, arrays["sound_scores"])


def _levels(case: Case) -> np.ndarray:
    power = librosa.db_to_power(audio.mel_db(samples_in(case)))
    return 10 * np.log10(power.reshape(BANDS, -1, power.shape[1]).mean(axis=1).T)


def _warped(levels: np.ndarray, onto: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By dynamic time warping: the levels at each step of `onto`, and their own steps."""
    _, path = librosa.sequence.dtw(C=cdist(onto, levels))
    shares = np.zeros((len(onto), len(levels)))
    shares[*path.T] = 1
    shares /= shares.sum(axis=1, keepdims=True)
    return shares @ levels, shares @ np.arange(len(levels))


def _template(recordings: list[np.ndarray]) -> np.ndarray:
    mean = recordings[0]
    for _ in range(PASSES):
        warped = np.array([_warped(levels, mean)[0] for levels in recordings])
        mean = warped.mean(axis=0)
    spread = gaussian_filter1d(warped, SMOOTHING, axis=1).std(axis=0)
    return np.array([mean, np.hypot(spread, LEAST_SD_DB)])


def _unusualness(template: np.ndarray, levels: np.ndarray) -> tuple[float, float]:
    """In SDs at the worst moment, and the recording's step at that moment."""
    warped, steps = _warped(levels, template[0])
    gaps = gaussian_filter1d(warped - template[0], SMOOTHING, axis=0) / template[1]
    course = np.sqrt((gaps**2).mean(axis=1))
    return float(course.max()), float(steps[course.argmax()])
