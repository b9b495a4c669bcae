"""Outlines of ImageJ: ``.roi`` files, and ``.zip`` sets of them."""

import struct
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from roifile import ROI_TYPE, ImagejRoi, roiread, roiwrite

from vtlib.schema import InputError

MAX_UNPACKED_MB = 200
# Areas count from a pixel's corner, and lines from its centre.
_ORIGINS = {
    **dict.fromkeys((ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED), 0.5),
    **dict.fromkeys((ROI_TYPE.POLYLINE, ROI_TYPE.FREELINE), 0.0),
}


class Outline(NamedTuple):
    name: str
    points: np.ndarray
    """(x, y) in pixels, from the centre of the first."""
    frame: int | None


def read_outlines(path: Path) -> list[Outline]:
    """The polygons and lines. Other shapes are left out."""
    try:
        size = path.stat().st_size
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                size = sum(entry.file_size for entry in archive.infolist())
        if size > MAX_UNPACKED_MB * 1e6:
            raise InputError(f"{path} unpacks to over {MAX_UNPACKED_MB} MB: too much for outlines.")
        rois = roiread(path)
        return [
            Outline(
                roi.name, np.asarray(roi.coordinates(), float) - _ORIGINS[roi.roitype], _frame(roi)
            )
            for roi in (rois if isinstance(rois, list) else [rois])
            if roi.roitype in _ORIGINS
        ]
    except InputError:
        raise
    except (OSError, ValueError, TypeError, struct.error, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is cut off, or holds no outlines of ImageJ.") from error


def write_outlines(path: Path, polygons: Mapping[str, np.ndarray]) -> None:
    """A ``.zip`` of polygons, whose corners can be dragged."""
    rois = [
        ImagejRoi.frompoints(np.float32(points + 0.5), name=name)
        for name, points in polygons.items()
    ]
    for roi in rois:
        roi.roitype = ROI_TYPE.POLYGON
    roiwrite(path, rois, mode="w")


def _frame(roi: ImagejRoi) -> int | None:
    position = roi.t_position if roi.t_position > 1 else roi.position or roi.z_position
    return position - 1 if position else None
