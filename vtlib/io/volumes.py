"""NIfTI files: opening them, and a volume's midsagittal slice."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import nibabel
import numpy as np
import xarray as xr

from vtlib.io.recording import printable_name
from vtlib.schema import InputError, make_recording

MAX_VOXELS = 2**30
_MM = {"meter": 1000.0, "micron": 0.001}


def is_nifti(path: Path) -> bool:
    return path.name.lower().endswith((".nii", ".nii.gz"))


@contextmanager
def opened_nifti(path: Path) -> Iterator[Any]:
    """A lazy image. Its errors, which may come only when it is read, name the file."""
    try:
        image: Any = nibabel.load(path)
        if np.prod(image.shape, dtype=float) > MAX_VOXELS:
            raise InputError(f"{path} has the shape {image.shape}; at most {MAX_VOXELS:,} values.")
        yield image
    except (nibabel.filebasedimages.ImageFileError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is cut off, damaged or not NIfTI. Copy it again.") from error


def voxel_mm(image: Any) -> np.ndarray:
    return nibabel.affines.voxel_sizes(image.affine) * _MM.get(image.header.get_xyzt_units()[0], 1)


def middle_slice(path: Path) -> xr.DataArray:
    """The middle sagittal slice as a recording of one frame, upright and with square pixels."""
    with opened_nifti(path) as image:
        if not (image.header["qform_code"] or image.header["sform_code"]):
            raise InputError(f"{path} does not store which way is up. Save it with its affine.")
        image = nibabel.squeeze_image(image)
        if len(image.shape) != 3:
            raise InputError(f"{path} has the shape {image.shape}. Expected one volume.")
        image = nibabel.as_closest_canonical(image)
        sagittal = np.asarray(image.dataobj[image.shape[0] // 2], np.float32)
    # Its axes run forwards and upwards, and a frame's run down and backwards.
    frame, sides = sagittal[::-1, ::-1].T, voxel_mm(image)[1:]
    size = np.round(np.array(sagittal.shape) * sides / sides.min()).astype(int).tolist()
    frame = cv2.resize(frame, size, interpolation=cv2.INTER_CUBIC)
    return make_recording(frame[None], pixel_mm=sides.min(), fps=1, source=printable_name(path))
