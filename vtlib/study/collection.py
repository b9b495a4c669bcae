"""`Study`: recordings to choose among, and their tables."""

import copy
import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from vtlib.articulation import tables
from vtlib.io import spreadsheet
from vtlib.io.manifest import refuse
from vtlib.io.netcdf import open_results, read_summary
from vtlib.io.pixels import PixelSize
from vtlib.io.places import place_digest
from vtlib.schema import InputError, token_variables, tokens_of
from vtlib.study.discovery import NoRecordingError, find_recordings
from vtlib.study.options import Options
from vtlib.study.recording import Recording
from vtlib.study.results import Result, ResultsFolder, pooled

T = TypeVar("T")
Names = str | Collection[str] | None


class Study:
    """The recordings of a folder, a manifest or a folder of results. See docs/study.md.

    A study is a sequence of `Recording` objects, which can also be looked up by name.
    `vtlib.corpora.study` gives a corpus in the same form.

    Parameters
    ----------
    path
        A folder of recordings, a manifest, a folder that `vtlib.analyse_all` wrote, or one file.
    pixel_mm, fps, preset, axes, variable
        As in `vtlib.read_recording`, for files that do not store them. A manifest's cells win.
    required
        Columns that every row of a manifest must fill.

    Attributes
    ----------
    left_out
        The reason for each result in the folder that cannot be pooled with the others.

    Examples
    --------
    >>> _ = vtlib.analyse_all("study/manifest.csv", out="results")
    >>> study = vtlib.Study("results")
    >>> study.speakers, study.visits
    (['ann'], ['post', 'pre'])
    >>> closures = study.select(visit="pre", label=["P", "B", "M"]).tokens
    >>> mean_gap_mm = closures.groupby("phone").lips_min_mm.mean()
    """

    def __init__(
        self,
        path: str | Path,
        *,
        pixel_mm: PixelSize | None = None,
        fps: float | None = None,
        preset: str | None = None,
        axes: str | None = None,
        variable: str | None = None,
        required: Sequence[str] = (),
    ) -> None:
        options, self.path = Options.among(locals()), Path(path).expanduser()
        self.name, self._labels = self.path.name, list[set[str]]()
        if not self.path.exists():
            raise InputError(f"{self.path} does not exist.")
        if required and self.path.suffix.lower() not in spreadsheet.SUFFIXES:
            raise InputError(f"{path} must be a manifest with the columns {', '.join(required)}.")
        self._recordings, self.left_out = _contents(self.path, options, required)
        for name, reason in self.left_out.items():
            logging.getLogger(__name__).warning("%s is left out. %s", name, reason)

    @classmethod
    def of(cls, name: str, recordings: Iterable[Recording]) -> "Study":
        """A study of recordings that are in no one folder, such as those of a corpus."""
        study = cls.__new__(cls)
        study.name, study.path, study.left_out, study._labels = name, Path(name), {}, []
        study._recordings = list(recordings)
        return study

    def __len__(self) -> int:
        return len(self._recordings)

    def __iter__(self) -> Iterator[Recording]:
        return iter(self._recordings)

    def __getitem__(self, key: int | str) -> Recording:
        return (
            {each.name: each for each in self}[key]
            if isinstance(key, str)
            else self._recordings[key]
        )

    def __repr__(self) -> str:
        return f"<Study {self.name}: {len(self)} recordings, {len(self.speakers)} named speakers>"

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(each.speaker for each in self if each.speaker))

    @property
    def visits(self) -> list[str]:
        return list(dict.fromkeys(each.visit for each in self if each.visit))

    @property
    def recordings(self) -> pd.DataFrame:
        """A row for each recording: its name, speaker, visit, file and result."""
        rows = [(each.name, each.speaker, each.visit, each.file, each.result) for each in self]
        return pd.DataFrame(rows, columns=[*tables.RECORDING_COLUMNS, "file", "result"])

    @property
    def frames(self) -> pd.DataFrame:
        """The table of ``frames.csv``, unrounded and with the labels as they were written."""
        return self._table("frames")

    @property
    def tokens(self) -> pd.DataFrame:
        """The table of ``tokens.csv``, unrounded and with the labels as they were written."""
        return self._table("tokens")

    @property
    def profiles(self) -> pd.DataFrame:
        """The table of ``profiles.csv``: the width at each station of each frame."""
        return self._table("profiles")

    def select(self, *, speaker: Names = None, visit: Names = None, label: Names = None) -> "Study":
        """The part of the study that fits every condition.

        Parameters
        ----------
        speaker, visit
            A name, or several. One that the study does not have is an error.
        label
            A phone or a word, or several. The recordings that hold one are kept, and their tables
            have only the rows of those tokens.
        """
        part = copy.copy(self)
        for kind, wanted, known in (
            ("speaker", speaker, self.speakers),
            ("visit", visit, self.visits),
        ):
            if wanted is not None:
                if unknown := sorted(_set_of(wanted) - set(known)):
                    has = ", ".join(known) or "none, since only a manifest names them"
                    raise InputError(f"{self.name} has no {kind} {unknown[0]}. It has: {has}.")
                part._recordings = [each for each in part if getattr(each, kind) in _set_of(wanted)]
        if label is not None:
            part._labels = [*self._labels, _set_of(label)]
            part._recordings = [each for each in part if part._chosen(each.tokens()).any()]
        return part

    def open_results(self) -> list[xr.Dataset]:
        """Each recording's result, with only the tokens that have been selected."""
        results = [recording.open_results() for recording in self]
        return [r.isel(token=self._chosen(tokens_of(r)), missing_dims="ignore") for r in results]

    def by_speaker(self) -> dict[str, list[Recording]]:
        """Each speaker's recordings."""
        return {name: [each for each in self if each.speaker == name] for name in self.speakers}

    def map(self, function: Callable[[Recording], T]) -> list[T]:
        """Call `function` on each recording. If some are bad input, one error names them all."""
        values, problems = [], []
        for recording in self:
            try:
                values.append(function(recording))
            except InputError as error:
                where = f"line {recording.cells['line']}" if recording.cells else recording.name
                problems.append(f"{where}: {error}")
        refuse(self.path, problems)
        return values

    def _chosen(self, table: pd.DataFrame) -> np.ndarray:
        chosen = np.ones(len(table), bool)
        for labels in self._labels:
            chosen &= table[["phone", "word"]].isin(labels).any(axis="columns").to_numpy()
        return chosen

    def _table(self, name: str) -> pd.DataFrame:
        def columns(recording: Recording) -> tables.Columns:
            with _measures(recording, widths=name == "profiles") as measures:
                return tables.columns_of(name, recording.name, measures)

        table = tables.joined(name, self.map(columns))
        return table[self._chosen(table)].reset_index(drop=True)


def _contents(
    path: Path, options: Options, required: Sequence[str]
) -> tuple[list[Recording], dict[str, str]]:
    if path.suffix == ".nc" and path.is_file():
        return [Result(path.stem, path, read_summary(path)).recording()], {}
    folder = ResultsFolder(path)
    results, unreadable = folder.scan() if path.is_dir() else ([], {})
    kept, left_out = pooled(results, folder.in_tables())
    try:
        found, _ = find_recordings([path], options, required=required)
    except NoRecordingError:
        if not results and not unreadable:
            raise
        found = []
    # A folder may hold recordings beside their results.
    analysed = {result.place or result.attrs.get("source_place_sha256") for result in results}
    found = [each for each in found if each.file and place_digest(each.file) not in analysed]
    return [result.recording() for result in kept] + found, unreadable | left_out


def _measures(recording: Recording, *, widths: bool) -> xr.Dataset:
    """Before it is analysed, a recording has only its frames' times and its tokens."""
    if recording.result:
        return (open_results if widths else read_summary)(recording.result)
    if widths:
        raise InputError("It has no widths yet. Analyse it with vtlib.analyse_all.")
    if recording.loader:
        time = recording.read()["time"].values
    else:
        file = recording.open()
        time = np.arange(file.stack.count) / file.attrs["fps"]
    names = {"speaker": recording.speaker, "visit": recording.visit}
    return token_variables(recording.tokens()).assign_coords(time=time).assign_attrs(names)


def _set_of(names: str | Collection[str]) -> set[str]:
    return {str(names)} if np.isscalar(names) else set(map(str, names))
