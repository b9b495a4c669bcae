"""The review page of a run, and the same player inside a notebook."""

import hashlib
import html
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import xarray as xr
from jinja2 import Environment, PackageLoader, StrictUndefined

from vtlib.analysis import preview
from vtlib.io.atomic import replacing
from vtlib.io.netcdf import open_results
from vtlib.schema import RECORDING_DIMS, InputError, chunks_of, with_dims

REPORT = "report.html"
MAX_MB = 150  # of players, which go to the worst recordings first
WORST_FRAMES = 18
_SIGNATURE = b'<meta name="generator" content="vtlib review">'


def preview_path(out: Path, name: str) -> Path:
    return out / ".previews" / f"{hashlib.sha256(name.encode()).hexdigest()[:20]}.json"


def refuse_foreign_report(out: Path) -> None:
    if (path := out / REPORT).exists():
        with path.open("rb") as file:
            if _SIGNATURE not in file.read(500):
                raise InputError(
                    f"{path} exists, and is not vtlib's. Rename it, or choose another --out."
                )


def write_report(outcomes: Sequence[Any], out: Path) -> None:
    """`outcomes` are those of `vtlib.analysis.batch`. Previews pass through one at a time."""
    ranked = sorted(
        outcomes, key=lambda o: (o.error != "", o.flagged / max(o.frames, 1), o.worst), reverse=True
    )
    players, size = {}, 0
    for number, outcome in enumerate(ranked):
        path = preview_path(out, outcome.recording)
        if not outcome.error and (size := size + path.stat().st_size) < MAX_MB * 1e6:
            players[number] = path.read_text
    worst = sorted(((s, n) for n in players for s in ranked[n].worst), reverse=True)[:WORST_FRAMES]
    with replacing(out / REPORT) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(_page(ranked, players, worst))


def view(recording: xr.DataArray, result: xr.Dataset | str | Path) -> Any:
    """In Jupyter, a slider that scrubs a recording with the outlines and phones of its result."""
    from IPython.display import HTML

    recording = with_dims(recording, RECORDING_DIMS)
    result = open_results(result) if isinstance(result, str | Path) else result
    if len(recording) != result.sizes["time"]:
        raise InputError(
            f"The recording has {len(recording)} frames, and the result {result.sizes['time']}."
        )
    page = "".join(_page([], {0: lambda: preview.preview_of(result, chunks_of(recording), ())}, []))
    looks = 'sandbox="allow-scripts" style="width:100%;height:480px;border:0"'
    return HTML(f'<div><iframe srcdoc="{html.escape(page)}" {looks}></iframe></div>')


def _page(
    outcomes: Sequence[Any], players: Mapping[int, Callable[[], str]], worst: list[Any]
) -> Iterator[str]:
    templates = Environment(
        loader=PackageLoader("vtlib.analysis", ""), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("report.html.jinja")
    return page.generate(outcomes=outcomes, players=players, worst=worst, preview=preview)
