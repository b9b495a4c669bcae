"""`PhonemeClassifier`: train on labelled files, save, load, and name the phone in each frame."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr
from tqdm.auto import tqdm

from vtlib import splits
from vtlib.analysis import phoneme_data
from vtlib.articulation.description import describe
from vtlib.classification import linear
from vtlib.io.arrays import load_arrays, save_arrays
from vtlib.segmentation import segment

KIND = "phoneme classifier"
FOLDS = 4


@dataclass(frozen=True)
class PhonemeClassifier:
    """See docs/classification.md."""

    phones: tuple[str, ...]
    model: linear.Model

    @classmethod
    def train(
        cls, manifest: str | Path, *, phones: Collection[str] | None = None, progress: bool = True
    ) -> "PhonemeClassifier":
        """Learn the phones of a manifest's files, or only `phones`."""
        files = phoneme_data.read_spoken(manifest, phones=phones)
        shown = tqdm(files, unit="file", disable=None if progress else True, leave=False)
        spoken = phoneme_data.joined([phoneme_data.measure(*file) for file in shown])
        names = tuple(sorted(set(spoken.tokens["phone"])))
        folds = splits.by_speaker(spoken.tokens["speaker"], FOLDS)
        return cls(names, linear.fit(spoken.numbered(names).examples, len(names), folds)[0])

    def predict(self, recording: xr.DataArray) -> xr.Dataset:
        """Each frame's likeliest ``phone``, and the ``probability`` of each ``label``.

        Where no airway was found, the phone is empty. A pause gets the phone that it is most like.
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
        save_arrays(path, KIND, self.model._asdict(), phones=self.phones)

    @classmethod
    def load(cls, path: str | Path) -> "PhonemeClassifier":
        arrays, notes = load_arrays(path, KIND)
        return cls(tuple(notes["phones"]), linear.Model(**arrays))
