"""Segmentations of 3D Slicer: ``.seg.nrrd``, and label maps in a plain ``.nrrd``."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from vtlib.io.grids import Grid
from vtlib.io.stack import check_loaded
from vtlib.schema import InputError

_COLOURS = ((0.0, 0.45, 0.7), (0.84, 0.37, 0.0), (0.0, 0.62, 0.45))
_TO_LPS = {
    **dict.fromkeys(("right-anterior-superior", "RAS"), (-1, -1, 1)),
    **dict.fromkeys(("left-anterior-superior", "LAS"), (1, -1, 1)),
}


def has_segments(path: Path) -> bool:
    import nrrd

    with _readable(path):
        return any(key.startswith("Segment0_") for key in nrrd.read_header(str(path)))


def read_segments(path: Path) -> tuple[dict[str, np.ndarray], Grid]:
    """Each segment's ``(i, j, k)`` mask by name, and their grid."""
    import slicerio

    with _readable(path):
        stored = slicerio.read_segmentation(str(path))
        layers = stored["voxels"].reshape(-1, *stored["voxels"].shape[-3:])
        masks = {
            s["name"]: layers[s.get("layer", index)] == s.get("labelValue", 1)
            for index, s in enumerate(stored["segments"])
        }
    return masks, Grid(stored["ijkToLPS"], stored.get("referenceImageExtentOffset", (0, 0, 0)))


def read_label_map(path: Path) -> tuple[np.ndarray, Grid]:
    """The labels, with the axes of space first, and their grid."""
    import nrrd

    with _readable(path):
        labels, header = nrrd.read(str(path))
        directions = header.get("space directions", np.eye(min(labels.ndim, 3)))
        spatial = np.flatnonzero(np.isfinite(directions).all(axis=1))[:3]
        origin = header.get("space origin", np.zeros(3))[:3]
        affine = np.eye(4)
        affine[: min(directions.shape[1], 3), : len(spatial)] = directions[spatial, :3].T
        affine[: len(origin), 3] = origin
        affine[:3] *= np.reshape(_TO_LPS.get(header.get("space", ""), (1, 1, 1)), (3, 1))
        return np.moveaxis(labels, spatial.tolist(), range(len(spatial))), Grid(affine)


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    import nrrd

    try:
        check_loaded(path, 8 * np.prod(nrrd.read_header(str(path))["sizes"], dtype=float))
        yield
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
