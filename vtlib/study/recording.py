"""`Recording`: the one record of a recording, wherever it comes from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from vtlib.io.netcdf import open_results, read_summary
from vtlib.io.recording import RecordingFile, open_recording
from vtlib.schema import InputError, token_variables, tokens_of
from vtlib.study.labelling import find_tokens
from vtlib.study.options import Options


@dataclass(frozen=True)
class Recording:
    """One recording of a `vtlib.Study`. Nothing is read until it is asked for."""

    name: str
    """As in the tables. It is the path of its result in the results folder, without ``.nc``."""
    file: Path | None = None
    options: Options = field(default_factory=Options)
    cells: Mapping[str, Any] = field(default_factory=dict)
    """Its row of the manifest, with the row's ``line``."""
    result: Path | None = None
    loader: Callable[[], xr.Dataset] | None = None
    """For a corpus: what `load` returns."""
    unset: tuple[str, ...] = ()
    """Options for which no remembered value may stand in, such as a manifest's empty cells."""

    @property
    def speaker(self) -> str:
        return str(self.options.speaker or "")

    @property
    def visit(self) -> str:
        return str(self.options.visit or "")

    def open(self) -> RecordingFile:
        if self.file is None:
            raise InputError(f"The recording of {self.name} is not where it was when analysed.")
        return open_recording(self.file, **self.options.acquisition())

    def read(self) -> xr.DataArray:
        """The ``(time, y, x)`` frames, as from `vtlib.read_recording`."""
        return self.loader()["recording"] if self.loader else next(self.open().chunks(None))

    def load(self) -> xr.Dataset:
        """The frames as ``recording``, with the tokens and any reference outlines of a corpus."""
        if self.loader:
            return self.loader()
        return token_variables(self.tokens()).assign(recording=self.read())

    def tokens(self) -> pd.DataFrame:
        """The tokens, as from `vtlib.io.read_tokens`."""
        if self.result:
            return tokens_of(read_summary(self.result))
        if self.loader:
            return tokens_of(self.loader())
        file = self.open()
        return find_tokens(file, file.duration, self.options)[0]

    def open_results(self) -> xr.Dataset:
        """Its result, as from `vtlib.open_results`."""
        if self.result is None:
            raise InputError(f"{self.name} has no result. Make one with vtlib.analyse_all.")
        return open_results(self.result)
