"""Measurements as tables: a row for each frame, each token, or each station of each frame.

Each column is declared here once, with its meaning, and the data dictionary is made from that.
`measures` holds the variables of `vtlib.distance_function` and of `vtlib.constrictions`.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from vtlib.articulation.gestures import LANDMARKS, strongest_gestures
from vtlib.schema import SITES, Quality, token_at, tokens_of, variables

PLACES = SITES[:4]
RECORDING_COLUMNS = {
    "recording": "the path of the recording's .nc file from this table, without the ending",
    "speaker": "as in the manifest",
    "visit": "as in the manifest",
}
_GAP = "the narrowest gap at the {} site"
_LOCATION = "how far along the tract behind the palatal anchor the {} gap is; in front is below 0"
_LANDMARKS = (
    "when {} reaches 20% of its peak velocity",
    "when {} is fastest",
    "how fast {} then is",
    "when {} is greatest",
    "when the return from {} reaches 20% of its peak velocity",
)


class Column(NamedTuple):
    meaning: str
    values: np.ndarray
    dtype: str | None = None
    """A type of pandas that allows for unknown values, which are NaN in `values`."""


Columns = dict[str, Column]


def token_table(measures: xr.Dataset, tokens: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for each token: its constrictions, and the landmarks of its gesture at each site.

    Parameters
    ----------
    measures
        A result of `vtlib.analyse`, or the merged datasets of `vtlib.distance_function` and
        `vtlib.constrictions`.
    tokens
        As from `vtlib.io.read_tokens`. By default they are the result's own.

    Returns
    -------
    DataFrame
        The columns of ``tokens.csv``, whose names end in their units: mm, s or mm per s.

    Examples
    --------
    >>> table = vtlib.token_table(vtlib.analyse("talk.avi", preset="usc-68"))
    >>> mean_gap_mm = table.groupby("phone").lips_min_mm.mean()
    """
    return _table([_token_columns(measures, tokens_of(measures) if tokens is None else tokens)])


def columns_of(table: str, recording: str, measures: xr.Dataset, first_frame: int = 0) -> Columns:
    """One recording's part of the table ``frames``, ``tokens`` or ``profiles``."""
    columns = _BUILDERS[table](measures, tokens_of(measures))
    if first_frame:
        columns["frame"].values[:] += first_frame
    names, count = {**measures.attrs, "recording": recording}, len(columns["token"].values)
    return {
        name: Column(meaning, np.full(count, str(names.get(name, "")), object), "str")
        for name, meaning in RECORDING_COLUMNS.items()
    } | columns


def joined(table: str, parts: Sequence[Columns]) -> pd.DataFrame:
    """Several recordings' `columns_of` one table. With none, it has the columns and no row."""
    return _table(parts) if parts else _table([_example(table)])[:0]


def data_dictionary() -> pd.DataFrame:
    """The unit and meaning of every column."""
    rows = [(f"{t}.csv", name, c.meaning) for t in _BUILDERS for name, c in _example(t).items()]
    table = pd.DataFrame(rows, columns=["table", "column", "meaning"])
    table.insert(2, "unit", table["column"].str.extract(r"_(mm_per_s|mm|s)$")[0])
    return table


def frames_of(tokens: pd.DataFrame, time: np.ndarray) -> tuple[list[slice], np.ndarray]:
    """Each token's frames, and the frame nearest its middle: -1 outside the recording.

    A token that falls between two frames has the nearer one.
    """
    start, end = tokens["start"].to_numpy(), tokens["end"].to_numpy()
    half = (time[1] - time[0]) / 2 if len(time) > 1 else 0.0
    edges = np.append(time - half, time[-1] + half)
    middles = np.searchsorted(edges, (start + end) / 2, side="right") - 1
    middles[middles == len(time)] = -1
    bounds = zip(np.searchsorted(time, start), np.searchsorted(time, end), middles, strict=True)
    spans = [slice(a, b) if a < b or m < 0 else slice(m, m + 1) for a, b, m in bounds]
    return spans, middles


def _label_columns(tokens: pd.DataFrame, rows: np.ndarray) -> Columns:
    """For `rows` of `tokens`, where -1 is between tokens."""
    word, phone = (np.append(tokens[k].to_numpy(object), "")[rows] for k in ("word", "phone"))
    number = np.where(rows < 0, np.nan, rows)
    return {
        "token": Column("the token's number in its recording, from 0", number, "Int64"),
        "word": Column("the word label", word, "str"),
        "phone": Column("the phone label, as in the label file", phone, "str"),
    }


def _time_columns(measures: xr.Dataset, tokens: pd.DataFrame) -> Columns:
    time = _values(measures, "time")
    columns = {
        "frame": Column("the frame's number, from 0", np.arange(len(time))),
        "time_s": Column("time from the first frame", time),
        **_label_columns(tokens, token_at(tokens, time)),
    }
    if "quality" in measures:
        meaning = "0 for a valid frame, else a sum of flags"
        columns["quality"] = Column(meaning, _values(measures, "quality"))
    return columns


def _frame_columns(measures: xr.Dataset, tokens: pd.DataFrame) -> Columns:
    columns = _time_columns(measures, tokens)
    if "quality" not in measures:
        return columns
    columns["flags"] = _flag_names(_values(measures, "quality"))
    columns["length_mm"] = Column("from the lips to the larynx", _values(measures, "length"))
    columns["anchor_mm"] = Column(
        "from the lips to the anchor, a fixed point on the hard palate", _values(measures, "anchor")
    )
    for site, width, location in _by_site(measures):
        columns[f"{site}_mm"] = Column(f"{_GAP.format(site)}; 0 is contact", width)
        columns[f"{site}_closed"] = _closed(f"whether there is contact at the {site} site", width)
        if site != "velopharyngeal":
            columns[f"{site}_location_mm"] = Column(_LOCATION.format(site), location)
    return columns


def _profile_columns(measures: xr.Dataset, tokens: pd.DataFrame) -> Columns:
    width = _values(measures, "distance")
    frame, number = np.nonzero(np.isfinite(width))
    station = _values(measures, "station")[number]
    from_anchor = station - _values(measures, "anchor")[frame]
    interpolated = _values(measures, "interpolated")[frame, number]
    return {
        **{
            k: c._replace(values=c.values[frame])
            for k, c in _time_columns(measures, tokens).items()
        },
        "station_mm": Column("along the centreline from the lips", station),
        "from_anchor_mm": Column("along the centreline from the palatal anchor", from_anchor),
        "width_mm": Column("the airway's width", width[frame, number]),
        "interpolated": Column("whether that width was interpolated", interpolated),
    }


def _token_columns(measures: xr.Dataset, tokens: pd.DataFrame) -> Columns:
    time, times = _values(measures, "time"), tokens[["start", "end"]].to_numpy()
    spans, middles = frames_of(tokens, time)
    counts = np.array([span.stop - span.start for span in spans], int)
    columns = _label_columns(tokens, np.arange(len(tokens))) | {
        "start_s": Column("when the token starts", times[:, 0]),
        "end_s": Column("when it ends", times[:, 1]),
        "frames": Column("how many frames it has; 0 outside the recording", counts),
    }
    if "quality" not in measures:
        return columns
    quality = _values(measures, "quality").astype(np.uint16)
    flags = np.array([np.bitwise_or.reduce(quality[span]) for span in spans], np.uint16)
    flagged = np.array([np.count_nonzero(quality[span]) for span in spans], int)
    place = np.full(len(tokens), "", object)
    columns |= {
        "flagged_frames": Column("how many of them have a quality flag", flagged),
        "quality": Column(
            "the sum of every flag that one of them has; empty with no frames",
            np.where(counts, flags, np.nan),
            "UInt16",
        ),
        "flags": _flag_names(flags),
        "place": Column(
            "of lips, alveolar, palatal and velar, the site with the strongest gesture",
            place,
            "str",
        ),
    }
    strongest = np.zeros(len(tokens))
    for site, width, location in _by_site(measures):
        columns |= _gap_columns(site, width, location, spans, middles)
        nasal = site == "velopharyngeal"
        *landmarks, strength = strongest_gestures(width, time, times, opening=nasal).T
        gesture = f"the token's {site} {'opening' if nasal else 'narrowing'}"
        for name, meaning, values in zip(LANDMARKS, _LANDMARKS, landmarks, strict=True):
            columns[f"{site}_{name}"] = Column(meaning.format(gesture), values)
        if site in PLACES:
            place[strength > strongest], strongest = site, np.fmax(strongest, strength)
    return columns


def _gap_columns(
    site: str, width: np.ndarray, location: np.ndarray, spans: list[slice], middles: np.ndarray
) -> Columns:
    ranked, gap = np.nan_to_num(width, nan=np.inf), _GAP.format(site)
    least = np.array([s.start + ranked[s].argmin() if s.start < s.stop else -1 for s in spans], int)
    width, location = np.append(width, np.nan), np.append(location, np.nan)  # for frame -1
    contact = f"whether there is contact at the {site} site in any frame of the token"
    columns = {
        f"{site}_mid_mm": Column(f"{gap}, at the token's middle", width[middles]),
        f"{site}_min_mm": Column(f"{gap}, at its least in the token", width[least]),
        f"{site}_closed": _closed(contact, width[least]),
    }
    if site != "velopharyngeal":
        meaning = f"{_LOCATION.format(site)}; taken when it is least"
        columns[f"{site}_location_mm"] = Column(meaning, location[least])
    return columns


_BUILDERS: dict[str, Callable[[xr.Dataset, pd.DataFrame], Columns]] = {
    "frames": _frame_columns,
    "tokens": _token_columns,
    "profiles": _profile_columns,
}


@functools.cache
def _example(table: str) -> Columns:
    """The columns of a recording of one frame."""
    one, sites = np.zeros(1), np.zeros((1, len(SITES)))
    values = {
        "constriction": sites,
        "location": sites,
        "distance": [one],
        "interpolated": [one > 0],
    }
    values |= {"quality": one.astype(np.uint16), "length": one, "anchor": one}
    coords = {"time": one, "station": one, "site": list(SITES)}
    return columns_of(table, "", xr.Dataset(variables(**values), coords))


def _table(parts: Sequence[Columns]) -> pd.DataFrame:
    """A column that only some parts have is unknown in the others."""
    table: dict[str, Any] = {}
    for name, column in max(parts, key=len).items():
        pieces = [
            part[name].values if name in part else np.full(len(part["token"].values), np.nan)
            for part in parts
        ]
        table[name] = pd.Series(np.concatenate(pieces), dtype=column.dtype)
    return pd.DataFrame(table)


def _values(measures: xr.Dataset, name: str) -> np.ndarray:
    return measures.variables[name].values  # many times faster than making a DataArray


def _by_site(measures: xr.Dataset) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    order = list(_values(measures, "site"))
    width, location = (
        measures.variables[name].transpose("site", "time").values
        for name in ("constriction", "location")
    )
    return ((site, width[order.index(site)], location[order.index(site)]) for site in SITES)


def _closed(meaning: str, width: np.ndarray) -> Column:
    return Column(meaning, np.where(np.isnan(width), np.nan, width == 0), "boolean")


def _flag_names(quality: np.ndarray) -> Column:
    sums, which = np.unique(quality, return_inverse=True)
    names = [" ".join(str(flag.name).lower() for flag in Quality(int(each))) for each in sums]
    return Column("the names of those flags", np.array(names, object)[which], "str")
