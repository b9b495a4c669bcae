"""Track files of the Bresch-Narayanan segmenter."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import xarray as xr

from vtlib.schema import InputError, pixel_size

# The sections of each segment, in order. The second holds the pharynx and the image's borders.
SEGMENTS = (
    ("epiglottis", "tongue", "incisor", "lower_lip", "jaw", "trachea"),
    ("pharynx",),
    ("palate", "velum", "nasal_cavity", "nose", "upper_lip"),
)
MAX_MB = 2000
_BORDER_SHARE = 0.9  # of the way from the image's centre to its edge


def read_track(path: str | Path, *, like: xr.DataArray) -> xr.DataArray:
    """Read the contours that the Bresch-Narayanan segmenter tracked.

    A frame that the file lacks is NaN, and one that it repeats is taken where it comes last.

    Parameters
    ----------
    path
        A ``*_track.mat`` file.
    like
        The whole recording that was tracked, as from `vtlib.read_recording`.

    Returns
    -------
    DataArray
        ``(time, point, axis)`` in mm, with a row for each frame. The coordinate ``contour``
        names each point.

    Examples
    --------
    >>> recording = vtlib.read_recording("talk.avi", preset="usc-68")
    >>> vtlib.io.tracks.read_track("talk_track.mat", like=recording).dims
    ('time', 'point', 'axis')
    """
    track = track_in_pixels(Path(path).expanduser())
    count, size = like.sizes["time"], np.array([like.sizes["x"], like.sizes["y"]])
    if (last := int(track["frame"].max())) >= count:
        raise InputError(f"{path} tracks frame {last + 1}, but its video has {count} frames.")
    if (abs(track).quantile(0.99, ["frame", "point"]) > 0.6 * size).any():
        raise InputError(f"{path} reaches beyond its video of {size[0]} × {size[1]} px.")
    points = (track.reindex(frame=np.arange(count)) + (size - 1) / 2) * pixel_size(like)
    points = points.rename(frame="time").assign_coords(time=like["time"].variable)
    return points.assign_attrs(units="mm")


def track_in_pixels(path: Path) -> xr.DataArray:
    """``(frame, point, axis)`` from the image's centre, with y down and frames counted from 0."""
    if not path.is_file():
        raise InputError(f"The track {path} does not exist.")
    if path.stat().st_size > MAX_MB * 1e6:
        raise InputError(f"{path} is over {MAX_MB} MB, which is too large for a track.")
    try:
        entries = scipy.io.loadmat(path, simplify_cells=True)["trackdata"]
        entries = [entries] if isinstance(entries, dict) else entries
        frames = {
            int(entry["frameNo"]) - 1: entry["contours"]["segment"][: len(SEGMENTS)]
            for entry in map(_as_dict, entries)
            if entry and np.size(entry["frameNo"])
        }
        frames = dict(sorted(frames.items()))
        points = np.array([np.concatenate([s["v"] for s in frame]) for frame in frames.values()])
        names = _names(next(iter(frames.values())))
    except NotImplementedError as error:
        raise InputError(f"{path} is in MATLAB's format 7.3. Save it with -v7.") from error
    except (*_UNREADABLE, StopIteration) as error:
        raise InputError(
            f"{path} is not a track. Expected trackdata{{t}}.contours.segment, with the same "
            "points in each frame."
        ) from error
    if min(frames) < 0:
        raise InputError(f"{path} has a frameNo of {min(frames) + 1}, but they count from 1.")
    coords = {"frame": list(frames), "contour": ("point", names), "axis": ["x", "y"]}
    track = xr.DataArray(points * [1, -1], coords, ("frame", "point", "axis"), name="points")
    return track.isel(point=names != "")


_UNREADABLE = (
    KeyError,
    IndexError,
    TypeError,
    ValueError,
    OSError,
    zlib.error,
    scipy.io.matlab.MatReadError,
)


def _as_dict(entry: Any) -> dict[str, Any]:
    """scipy leaves the structs of a cell array as objects, if the first cell is empty."""
    if isinstance(entry, scipy.io.matlab.mat_struct):
        return {name: _plain(getattr(entry, name)) for name in entry._fieldnames}
    return entry if isinstance(entry, dict) else {}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype == object:
        return list(map(_plain, value))
    return _as_dict(value) if isinstance(value, scipy.io.matlab.mat_struct) else value


def _names(segments: list[dict[str, Any]]) -> np.ndarray:
    """Some corpora split the pharynx at the arytenoid, so the borders are known by their place."""
    names = [
        np.array(sections)[np.minimum(segment["i"].astype(int), len(sections)) - 1].astype(object)
        for sections, segment in zip(SEGMENTS, segments, strict=True)
    ]
    reach, sections = abs(segments[1]["v"]).max(axis=1), segments[1]["i"]
    for section in np.unique(sections):
        if np.median(reach[sections == section]) > _BORDER_SHARE * np.quantile(reach, 0.9):
            names[1][sections == section] = ""
    return np.concatenate(names).astype(str)
