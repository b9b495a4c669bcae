"""Segmentations of 3D Slicer: ``.seg.nrrd``."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vtlib.io.stack import check_loaded
from vtlib.schema import InputError

_COLOURS = ((0.0, 0.45, 0.7), (0.84, 0.37, 0.0), (0.0, 0.62, 0.45))


def read_segments(path: Path) -> tuple[dict[str, np.ndarray], list[int]]:
    """Each segment's ``(x, y, slice)`` mask by name, and where their corner is in the image."""
    import nrrd
    import slicerio

    try:
        check_loaded(path, 8 * np.prod(nrrd.read_header(str(path))["sizes"], dtype=float))
        stored = slicerio.read_segmentation(str(path))
        layers = stored["voxels"].reshape(-1, *stored["voxels"].shape[-3:])
        masks = {
            s["name"]: layers[s.get("layer", index)] == s.get("labelValue", 1)
            for index, s in enumerate(stored["segments"])
        }
    except InputError:
        raise
    except (
        OSError,
        KeyError,
        ValueError,
        IndexError,
        StopIteration,
        zlib.error,
        nrrd.NRRDError,
    ) as error:
        raise InputError(f"{path} is cut off, or not a segmentation of 3D Slicer.") from error
    return masks, stored.get("referenceImageExtentOffset", [0, 0, 0])


def write_segments(path: Path, labels: np.ndarray, names: Sequence[str]) -> None:
    """``(y, x)`` labels, which lie on a PNG of the frame as Slicer loads it."""
    import slicerio

    segments = [
        {"id": name, "name": name, "labelValue": label, "color": colour}
        for label, (name, colour) in enumerate(zip(names, _COLOURS, strict=True), start=1)
    ]
    stored = {"voxels": labels.T[..., None], "ijkToLPS": np.eye(4), "segments": segments}
    slicerio.write_segmentation(
        str(path), stored | {"containedRepresentationNames": ["Binary labelmap"]}
    )
