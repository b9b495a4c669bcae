"""What a notebook finds: shown in place, and saved for the paper."""

import io
import os
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import PIL.Image
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure

from vtlib.compendium import files
from vtlib.compendium.layout import MANIFEST, RUN_VARIABLE, THIRD_PARTY, VALUES, Compendium, Run
from vtlib.compendium.tasks import run_cached
from vtlib.corpora.store import present
from vtlib.schema import InputError

T = TypeVar("T")

PRINT_DPI, SCREEN_DPI = 180, 90


class Results:
    """The tables, figures and values of the notebook whose file stem is `notebook`.

    They go to the run that the runner is making or, in JupyterLab, to the run ``interactive``.
    The runner fails if an item of `promises` has not been made by the end.
    """

    def __init__(self, notebook: str, *, promises: Sequence[str] = ()) -> None:
        folder = os.environ.get(RUN_VARIABLE)
        self._run = Run(Path(folder)) if folder else Compendium.find().run("interactive")
        self.profile = self._run.profile
        self._notebook = _file_safe(notebook)
        self._folder = self._run.generated / notebook
        self._promises = list(promises)
        self._rows: dict[str, dict[str, Any]] = {}
        self._values: dict[str, Any] = {}
        if self._folder.exists():
            shutil.rmtree(self._folder)
        self._save_manifest()
        self.values()

    def available(self, *corpora: str) -> list[str]:
        """Those of `corpora` that are present. Each missing one is named, with its command."""
        missing = [name for name in corpora if not present(name)]
        if missing:
            names = ", ".join(f"`{name}`" for name in missing)
            command = f"vtlib data {' '.join(missing)}"
            display(Markdown(f"**Left out, since not fetched:** {names}. Run `{command}`."))
        return [name for name in corpora if name not in missing]

    def scratch_folder(self) -> Path:
        """An empty folder for simulated files. They stay until this is called again."""
        folder = self._run.folder / "scratch" / self._notebook
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def map(
        self, function: Callable[..., T], /, *iterables: Iterable[Any], **shared: Any
    ) -> list[T]:
        """Like ``list(map(...))``, with `shared` passed to every call, in parallel and cached.

        A call is computed again only if its arguments change, or the function's code, the
        notebook's variables and functions that it reads, or the parts of vtlib that it uses.
        So pass seeds and data, and not the path of a file that may change.
        """
        tasks = [partial(function, *each, **shared) for each in zip(*iterables, strict=True)]
        line = display(Markdown(""), display_id=True)

        def progress(done: int, total: int) -> None:
            if line:  # there is none outside a notebook
                line.update(Markdown(f"*{done} of {total} tasks done.*"))

        return run_cached(tasks, self._run.cache, progress=progress)

    def table(
        self,
        item: str,
        table: pd.DataFrame,
        *,
        corpus: str | Sequence[str],
        n: int | str,
        caption: str,
        decimals: int = 2,
    ) -> None:
        """Show and save a table. `n` says what was counted, such as ``"8 speakers"``.

        `decimals` is for display, here and in the paper; the file keeps six.
        """
        stem, row = self._describe(item, "table", corpus, n, caption)
        table = _flat(table)
        row |= {"file": self._write(f"{stem}.csv", _csv(table)), "decimals": decimals}
        html = table.to_html(index=False, na_rep="", float_format=f"{{:.{decimals}f}}".format)
        display(HTML(html))
        self._record(stem, row)

    def figure(
        self,
        item: str,
        figure: Figure,
        *,
        corpus: str | Sequence[str],
        n: int | str,
        caption: str,
        data: pd.DataFrame | None = None,
        third_party: bool = False,
    ) -> None:
        """Show and save a figure, with the numbers that it plots as `data`.

        A `third_party` figure shows someone else's image or tracing. It stays in the executed
        notebook of this run: only its `data` is ever published.
        """
        stem, row = self._describe(item, "figure", corpus, n, caption)
        row["data"] = "" if data is None else self._write(f"{stem}.csv", _csv(_flat(data)))
        if third_party:
            row |= {"file": row["data"], "kind": "third-party figure"}
        else:
            # On the picture itself, so that a copy of it still says whether it is simulated.
            figure.text(0, -0.01, row["source"], va="top", size=7, color="0.4")
            row["file"] = self._write(f"{stem}.png", _png(figure, PRINT_DPI))
        picture = Image(_in_256_colours(_png(figure, SCREEN_DPI)))
        display(picture, metadata={THIRD_PARTY: True} if third_party else {})
        plt.close(figure)
        self._record(stem, row)

    def values(self, **numbers: Any) -> None:
        """Save numbers, or short texts, for the paper to quote."""
        for name, number in numbers.items():
            value = np.asarray(number).item()
            if isinstance(value, float) and not np.isfinite(value):
                raise InputError(f"The value {name} is {value}, which the paper cannot quote.")
            self._values[name] = float(f"{value:.7g}") if isinstance(value, float) else value
        files.write_json(self._folder / VALUES, self._values)

    def _describe(
        self, item: str, kind: str, corpus: str | Sequence[str], n: int | str, caption: str
    ) -> tuple[str, dict[str, Any]]:
        names = [corpus] if isinstance(corpus, str) else list(corpus)
        shown = ", ".join("phantom (simulated)" if name == "phantom" else name for name in names)
        row = {
            "item": item,
            "notebook": self._notebook,
            "corpus": "+".join(names),
            "kind": kind,
            "n": str(n),
            "profile": self.profile,
            "caption": caption,
            "source": f"Corpus: {shown}; n = {n}; profile: {self.profile}.",
        }
        return _file_safe(f"{item}_{row['corpus']}"), row

    def _write(self, name: str, content: str | bytes) -> str:
        files.write(self._folder / name, content)
        return f"{self._notebook}/{name}"

    def _record(self, stem: str, row: dict[str, Any]) -> None:
        self._rows[stem] = row
        self._save_manifest()
        display(Markdown(f"**{row['item']}.** {row['caption']} *{row['source']}*"))

    def _save_manifest(self) -> None:
        manifest = {"promises": self._promises, "rows": list(self._rows.values())}
        files.write_json(self._folder / MANIFEST, manifest)


def _file_safe(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise InputError(f"'{name}' names a file, so use only letters, digits and . _ + -")
    return name


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """One header row, and the index as columns unless it only counts rows."""
    counts_rows = table.index.name is None and pd.api.types.is_integer_dtype(table.index)
    table = table.reset_index(drop=counts_rows)
    names = [name if isinstance(name, tuple) else (name,) for name in table.columns]
    return table.set_axis([" ".join(map(str, name)).strip() for name in names], axis="columns")


def _csv(table: pd.DataFrame) -> str:
    return table.to_csv(
        index=False, lineterminator="\n", float_format=lambda value: str(round(float(value), 6))
    )


def _png(figure: Figure, dpi: int) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi, bbox_inches="tight", metadata={"Software": None})
    return buffer.getvalue()


def _in_256_colours(png: bytes) -> bytes:
    """Under half the size, for the copy that is committed inside a notebook."""
    buffer, colours = io.BytesIO(), PIL.Image.open(io.BytesIO(png)).convert("RGB")
    colours.quantize(method=PIL.Image.Quantize.MAXCOVERAGE, kmeans=1000).save(buffer, "png")
    return buffer.getvalue()
