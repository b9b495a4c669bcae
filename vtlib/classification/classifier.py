"""`PhonemeClassifier`: train on labelled files, save, load, and name the phone in each frame."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr
from tqdm.auto import tqdm

from vtlib import splits
from vtlib.classification import linear
from vtlib.classification.features import describe
from vtlib.classification.spoken import joined, measure, read_spoken
from vtlib.io.arrays import load_arrays, save_arrays
from vtlib.segmentation import segment

KIND = "phoneme classifier"
FOLDS = 4


@dataclass(frozen=True)
class PhonemeClassifier:
    """Names the phone in each frame, after learning from labelled recordings.

    Make one with `train` or `load`. See docs/classification.md.

    Examples
    --------
    >>> vtlib.PhonemeClassifier.train("manifest.csv").save("phones.safetensors")
    >>> classifier = vtlib.PhonemeClassifier.load("phones.safetensors")
    >>> found = classifier.predict(vtlib.read_recording("talk.avi", preset="usc-68"))
    >>> found.probability.dims
    ('time', 'label')
    """

    phones: tuple[str, ...]
    model: linear.Model

    @classmethod
    def train(
        cls, manifest: str | Path, *, phones: Collection[str] | None = None, progress: bool = True
    ) -> "PhonemeClassifier":
        """Learn the phones of a manifest's files.

        Parameters
        ----------
        manifest
            A table whose rows have ``file``, ``speaker``, and ``phone`` or ``labels``.
        phones
            The phones to learn, by default all. Each needs at least two speakers.
        progress
            Whether to show a progress bar.
        """
        files = read_spoken(manifest, phones=phones)
        shown = tqdm(files, unit="file", disable=None if progress else True, leave=False)
        spoken = joined([measure(*file) for file in shown])
        names = tuple(sorted(set(spoken.tokens["phone"])))
        folds = splits.by_speaker(spoken.tokens["speaker"], FOLDS)
        return cls(names, linear.fit(spoken.numbered(names).examples, len(names), folds)[0])

    def predict(self, recording: xr.DataArray) -> xr.Dataset:
        """Each frame's likeliest ``phone``, and the ``probability`` of each ``label``.

        Where no airway was found, the phone is empty. A pause gets the phone that it is most like.

        Parameters
        ----------
        recording
            ``(time, y, x)`` frames, as from `vtlib.read_recording`.
        """
        regions = segment(recording)
        features, time = describe(regions, recording), regions["time"].values
        chances = self.model.probabilities(features.values, linear.frames_around(time, time))
        phone = np.where(np.isnan(chances[:, 0]), "", np.array(self.phones)[chances.argmax(axis=1)])
        return xr.Dataset(
            {"phone": ("time", phone), "probability": (("time", "label"), chances)},
            {"time": regions["time"], "label": list(self.phones)},
        )

    def save(self, path: str | Path) -> None:
        """Write the classifier to the file `path`, as safetensors."""
        save_arrays(path, KIND, self.model._asdict(), phones=self.phones)

    @classmethod
    def load(cls, path: str | Path) -> "PhonemeClassifier":
        """Read the classifier that `save` wrote to `path`."""
        arrays, notes = load_arrays(path, KIND)
        return cls(tuple(notes["phones"]), linear.Model(**arrays))
