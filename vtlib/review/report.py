"""The review page of a results folder, and the same player inside a notebook."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import xarray as xr
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from vtlib.io.atomic import replacing
from vtlib.io.netcdf import open_results
from vtlib.review import preview
from vtlib.schema import RECORDING_DIMS, InputError, chunks_of, with_dims

REPORT = "report.html"
MAX_MB = 150  # of players, which go to the worst recordings first
WORST_FRAMES = 18
_SIGNATURE = b'<meta name="generator" content="vtlib review">'
_PLAYER = re.compile(r'<script type="application/json" .* data-key="(\w+)">(.+)</script>\n')


class Entry(NamedTuple):
    """One result in the report."""

    outcome: Any
    worst: Sequence[preview.Suspect]
    key: str
    """Changes whenever its player would."""
    player: Callable[[], str]
    """Gives nothing if the recording cannot be shown."""


def is_ours(path: Path, made_from: str = "") -> bool:
    """Whether this is a report of vtlib's and, if that is given, one `made_from` the same."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(500)
    return _SIGNATURE in start and made_from.encode() in start


def refuse_foreign_report(out: Path) -> None:
    if (path := out / REPORT).exists() and not is_ours(path):
        raise InputError(f"{path} exists, and is not vtlib's. Rename it, or choose another --out.")


def players_in(path: Path) -> dict[str, str]:
    """By their keys. Taking them from the last report saves decoding every recording again."""
    if not path.is_file():
        return {}
    with path.open(encoding="utf-8", errors="replace") as lines:
        return {match[1]: match[2] for line in lines if (match := _PLAYER.fullmatch(line))}


def write_report(
    problems: Sequence[Any], entries: Sequence[Entry], out: Path, made_from: str
) -> None:
    """`problems` are the outcomes of recordings that failed or were left out."""
    ranked = sorted(
        entries, key=lambda e: (e.outcome.flagged / e.outcome.frames, e.worst), reverse=True
    )
    players, size = {}, 0
    for number, entry in enumerate(ranked):
        if size < MAX_MB * 1e6 and (player := entry.player()):
            players[number], size = player, size + len(player)
    worst = sorted(((s, n) for n in players for s in ranked[n].worst), reverse=True)[:WORST_FRAMES]
    page = _page(
        problems=problems, entries=ranked, players=players, worst=worst, made_from=made_from
    )
    with replacing(out / REPORT) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(page)


def view(recording: xr.DataArray, result: xr.Dataset | str | Path) -> Any:
    """In Jupyter, a slider that scrubs a recording with the outlines and phones of its result.

    Parameters
    ----------
    recording
        ``(time, y, x)`` frames, as from `vtlib.read_recording`.
    result
        Their result from `vtlib.analyse`, or its ``.nc`` file.

    Examples
    --------
    >>> recording = vtlib.read_recording("talk.avi", preset="usc-68")
    >>> vtlib.view(recording, vtlib.analyse(recording))
    <IPython.core.display.HTML object>
    """
    from IPython.display import HTML

    recording = with_dims(recording, RECORDING_DIMS)
    result = open_results(result) if isinstance(result, str | Path) else result
    if len(recording) != result.sizes["time"]:
        raise InputError(
            f"The recording has {len(recording)} frames, and the result {result.sizes['time']}."
        )
    players = {0: preview.preview_of(result, chunks_of(recording), ())}
    page = "".join(_page(problems=[], entries=[], players=players, worst=[], made_from=""))
    looks = 'sandbox="allow-scripts" style="width:100%;height:480px;border:0"'
    return HTML(f'<div><iframe srcdoc="{html.escape(page)}" {looks}></iframe></div>')


def _page(**content: Any) -> Iterator[str]:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    page = templates.get_template("report.html.jinja")
    return page.generate(preview=preview, **content)
