"""The detector of Liu et al.: a one-class SVM on the errors of translators."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import xarray as xr

from vtlib import splits
from vtlib.anomaly import audio
from vtlib.anomaly.case import Case, grid_of, motion_on, samples_in, speakers_by_phrase
from vtlib.io.arrays import load_arrays, save_arrays
from vtlib.replications.liu import novelty, translator
from vtlib.replications.liu.translator import Translator
from vtlib.schema import InputError

KIND = "translation detector"


@dataclass(frozen=True)
class TranslationDetector:
    """Finds a sound that is unusually hard to predict from the motion, as Liu et al. do.

    Make one with `fit` or `load`. See docs/anomaly.md.

    Examples
    --------
    >>> from vtlib.anomaly import TranslationDetector, read_cohort
    >>> detector = TranslationDetector.fit(read_cohort("healthy.csv"), folds=2, epochs=1)
    >>> (case,) = read_cohort("new.csv")
    >>> detector.score(case).score.shape
    ()
    """

    translators: list[Translator]
    """One for each fold."""
    errors: np.ndarray
    """Of each healthy recording, by the translator that did not train on its speaker."""
    phrases: np.ndarray
    grid: str
    shape: tuple[int, ...]

    @classmethod
    def fit(
        cls,
        healthy: Sequence[Case],
        *,
        kind: str = "transformer",
        folds: int = 4,
        epochs: float = 200,
        map: Callable[..., Iterable[Any]] = map,
    ) -> "TranslationDetector":
        """Train a translator from motion to sound for each fold of speakers.

        Parameters
        ----------
        healthy
            Cases from `read_cohort`, with sound, and at least 3 speakers of each phrase.
        kind
            ``"transformer"`` or ``"CNN"``.
        folds, epochs
            How many folds of speakers, and how many passes over each fold's training cases.
        map
            A function like the built-in one, which may train the folds in parallel.
        """
        phrases, speakers = (
            np.array([getattr(c, n) for c in healthy]) for n in ("phrase", "speaker")
        )
        speakers_by_phrase(healthy)  # refuse a cohort before any training
        for case in healthy:
            samples_in(case)
        grid, shape = (lambda motion: (grid_of(motion), motion.shape))(healthy[0].read_motion())
        split = splits.by_speaker(speakers, folds)
        job = partial(_train_fold, list(healthy), grid=grid, shape=shape, kind=kind, epochs=epochs)
        translators, parts = zip(*map(job, split), strict=True)
        errors = np.concatenate(parts)[np.argsort(np.concatenate([fold.test for fold in split]))]
        return cls(list(translators), errors, phrases, grid, shape)

    def errors_for(self, case: Case) -> np.ndarray:
        """``(translator, error)``, as from `novelty.errors_of`."""
        return _errors(self.translators, case, self.grid)

    def novelty_of(self, errors: np.ndarray, phrase: str, kept: Any = slice(None)) -> np.ndarray:
        """The SVM's score for rows of errors, when it is fitted on the healthy rows `kept`."""
        healthy, phrases = self.errors[kept], self.phrases[kept]
        if phrase not in phrases:
            raise InputError(f"No healthy speaker said {phrase!r}, only {sorted(set(phrases))}.")
        # One phrase may be harder than another, which is no anomaly.
        usual = {each: healthy[phrases == each].mean(axis=0) for each in set(phrases)}
        return novelty.svm_scores(
            healthy - [usual[each] for each in phrases], errors - usual[phrase]
        )

    def score(self, case: Case) -> xr.Dataset:
        """``score``, which is higher for a more unusual recording, and ``corr2d``.

        Parameters
        ----------
        case
            One recording from `read_cohort`, on the same voxels as the healthy ones.
        """
        errors = self.errors_for(case)
        return xr.Dataset(
            {"score": self.novelty_of(errors, case.phrase).mean(), "corr2d": errors[:, 0].mean()}
        )

    def save(self, path: str | Path) -> None:
        """Write the detector to the file `path`, as safetensors."""
        weights = {
            k: v.numpy() for k, v in torch.nn.ModuleList(self.translators).state_dict().items()
        }
        notes = {"phrases": self.phrases.tolist(), "grid": self.grid, "shape": self.shape}
        save_arrays(
            path,
            KIND,
            {**weights, "errors": self.errors},
            kinds=[t.kind for t in self.translators],
            **notes,
        )

    @classmethod
    def load(cls, path: str | Path) -> "TranslationDetector":
        """Read the detector that `save` wrote to `path`."""
        arrays, notes = load_arrays(path, KIND)
        errors, shape = arrays.pop("errors"), tuple(notes["shape"])
        translators = [Translator(kind, shape).eval() for kind in notes["kinds"]]
        torch.nn.ModuleList(translators).load_state_dict(
            {k: torch.tensor(a) for k, a in arrays.items()}
        )
        return cls(translators, errors, np.array(notes["phrases"]), notes["grid"], shape)


def _train_fold(
    cases: list[Case],
    fold: splits.Fold,
    *,
    grid: str,
    shape: tuple[int, ...],
    kind: str,
    epochs: float,
) -> tuple[Translator, np.ndarray]:
    def pair(index: int) -> translator.Pair:
        case = cases[fold.train[index]]
        start = audio.crop_starts(samples_in(case))[int(torch.randint(audio.CROPS, ()))]
        return motion_on(case, grid).values, audio.mel_db(
            samples_in(case)[start : start + audio.CROP]
        )

    trained, _ = translator.train(kind, shape, pair, len(fold.train), epochs=epochs)
    return trained, np.concatenate([_errors([trained], cases[row], grid) for row in fold.test])


def _errors(translators: Sequence[Translator], case: Case, grid: str) -> np.ndarray:
    true, motion = audio.mel_db(audio.crops_of(samples_in(case))), motion_on(case, grid).values
    return np.array([novelty.errors_of(each.translate(motion), true) for each in translators])
