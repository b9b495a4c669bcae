"""Measurements as tables: a row for each frame, each token, or each station of each frame.

`measures` holds the variables of `vtlib.distance_function` and of `vtlib.constrictions`.
"""

import numpy as np
import pandas as pd
import xarray as xr

from vtlib.articulation.gestures import strongest_gestures
from vtlib.schema import SITES, Quality, labels_at, token_at

PLACES = SITES[:4]


def frame_table(measures: xr.Dataset, tokens: pd.DataFrame) -> pd.DataFrame:
    """A row for each frame."""
    time, quality = measures["time"].values, measures["quality"].values
    token = token_at(tokens, time)
    table = {
        "frame": np.arange(len(time)),
        "time_s": time,
        "token": pd.arrays.IntegerArray(token, token < 0),
        "word": labels_at(tokens, "word", time),
        "phone": labels_at(tokens, "phone", time),
        "quality": quality,
        "flags": _flag_names(quality),
        "length_mm": measures["length"].values,
        "anchor_mm": measures["anchor"].values,
    }
    for site, width, location in _by_site(measures):
        table |= {f"{site}_mm": width, f"{site}_closed": _closed(width)}
        if site != "velopharyngeal":
            table[f"{site}_location_mm"] = location
    return pd.DataFrame(table)


def profile_table(measures: xr.Dataset, frames: pd.DataFrame) -> pd.DataFrame:
    """A row for each measured station. `frames` holds the `frame_table` rows of `measures`."""
    width = measures["distance"].values
    row, column = np.nonzero(np.isfinite(width))
    station = measures["station"].values[column]
    table = frames.iloc[row][["frame", "time_s", "token", "word", "phone", "quality"]]
    return table.reset_index(drop=True).assign(
        station_mm=station,
        from_anchor_mm=station - measures["anchor"].values[row],
        width_mm=width[row, column],
        interpolated=measures["interpolated"].values[row, column],
    )


def token_table(measures: xr.Dataset, tokens: pd.DataFrame) -> pd.DataFrame:
    """A row for each token: its constrictions, and the landmarks of its gesture at each site."""
    time, quality = measures["time"].values, measures["quality"].values
    spans, middles = frames_of(tokens, time)
    flags = np.array([np.bitwise_or.reduce(quality[span]) for span in spans], np.uint16)
    table = {
        "token": np.arange(len(tokens)),
        "word": tokens["word"].to_numpy(object),
        "phone": tokens["phone"].to_numpy(object),
        "start_s": tokens["start"].to_numpy(),
        "end_s": tokens["end"].to_numpy(),
        "frames": [span.stop - span.start for span in spans],
        "flagged_frames": [np.count_nonzero(quality[span]) for span in spans],
        "quality": pd.arrays.IntegerArray(
            flags, np.array([s.start == s.stop for s in spans], bool)
        ),
        "flags": _flag_names(flags),
        "place": "",
    }
    strengths = {"": np.zeros(len(tokens))}
    for site, width, location in _by_site(measures):
        ranked = np.nan_to_num(width, nan=np.inf)
        least = np.array(
            [s.start + ranked[s].argmin() if len(ranked[s]) else -1 for s in spans], int
        )
        width, location = np.append(width, np.nan), np.append(location, np.nan)  # for frame -1
        table |= {
            f"{site}_mid_mm": width[middles],
            f"{site}_min_mm": width[least],
            f"{site}_closed": _closed(width[least]),
        }
        if site != "velopharyngeal":
            table[f"{site}_location_mm"] = location[least]
        landmarks = strongest_gestures(width[:-1], time, tokens, opening=site == "velopharyngeal")
        strength = landmarks.pop("strength")
        table |= {f"{site}_{name}": column for name, column in landmarks.items()}
        if site in PLACES:
            strengths[site] = strength
    return pd.DataFrame(table).assign(place=pd.DataFrame(strengths).idxmax(axis="columns"))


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


def _by_site(measures: xr.Dataset) -> zip:
    columns = (
        measures[name].sel(site=list(SITES)).values.T for name in ("constriction", "location")
    )
    return zip(SITES, *columns, strict=True)


def _closed(width: np.ndarray) -> pd.arrays.BooleanArray:
    return pd.arrays.BooleanArray(width == 0, np.isnan(width))


def _flag_names(quality: np.ndarray) -> pd.Series:
    names = {q: " ".join(str(f.name).lower() for f in Quality(int(q))) for q in np.unique(quality)}
    return pd.Series(quality).map(names)
