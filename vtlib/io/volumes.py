"""NIfTI files: a slice over time, or a volume's midsagittal slice."""

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from vtlib.io.matrices import axes_of
from vtlib.io.names import printable_name, stem_of
from vtlib.io.pixels import squared
from vtlib.io.stack import Stack
from vtlib.schema import InputError, make_recording

MAX_VOXELS = 2**30
LEAST_STEP_SECONDS = 0.0055  # a shorter one is far more often a TR than a frame
_DCM2NIIX = re.compile(rb"(^|;)Time=\d")  # in its description of an image
_SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}
_MM = {"meter": 1000.0, "micron": 0.001}


def is_nifti(path: Path) -> bool:
    return path.name.lower().endswith((".nii", ".nii.gz"))


@contextmanager
def opened_nifti(path: Path, most: float = MAX_VOXELS) -> Iterator[Any]:
    """A lazy image. Its errors, which may come only when it is read, name the file."""
    import nibabel  # slow to import, and most recordings are not NIfTI

    try:
        # Kept open, or a compressed file would be unpacked from its start for every frame.
        image: Any = nibabel.load(path, keep_file_open=True)
        if np.prod(image.shape, dtype=float) > most:
            raise InputError(f"{path} has the shape {image.shape}; at most {MAX_VOXELS:,} values.")
        yield image
    except InputError:
        raise
    except (
        nibabel.filebasedimages.ImageFileError,
        ValueError,
        OSError,
        EOFError,
        zlib.error,
    ) as error:
        raise InputError(f"{path} is cut off, damaged or not NIfTI. Copy it again.") from error


def voxel_mm(image: Any) -> np.ndarray:
    return np.linalg.norm(lps_affine(image)[:3, :3], axis=0)


def lps_affine(image: Any) -> np.ndarray:
    """From voxels to mm in DICOM's directions, of which two are the reverse of NIfTI's."""
    mm = _MM.get(image.header.get_xyzt_units()[0], 1)
    return np.diag([-mm, -mm, mm, 1]) @ image.affine


def open_nifti(path: Path, axes: str | None) -> Stack:
    """One slice over time, upright by its affine. `axes` overrules its order."""
    with opened_nifti(path, np.inf) as image:
        shape, sides, header = image.shape, voxel_mm(image), image.header
    kept = [axis for axis, length in enumerate(shape) if length > 1]
    if len(shape) > 4 and shape[4] > 1:
        raise InputError(f"{path} is a field of vectors, and no series of images.")
    if axes is not None:
        letters = axes_of(path, [shape[axis] for axis in kept], axes)
        down, across = (kept[letters.index(letter)] for letter in "yx")
        rises = down < 3 and image.affine[2, down] > sides[down] / 2
        flips = -1 if rises else 1, 1
    elif len(plane := [axis for axis in kept if axis < 3]) != 2:
        raise InputError(
            f"{path} has the shape {shape}, a stack of slices. If one of three axes is time, "
            "say which with --axes, such as xyt."
        )
    else:
        # Of the two directions of the body that it spans, the more upright one runs down.
        world = abs(image.affine[:3, :3]).argmax(axis=0)
        across, down = sorted(plane, key=lambda axis: world[axis])
        flips = tuple(-int(np.sign(image.affine[world[a], a])) for a in (down, across))  # type: ignore[assignment]
    time = next((axis for axis in kept if axis not in (down, across)), None)
    count = 1 if time is None else shape[time]

    def frames() -> Iterator[np.ndarray]:
        with opened_nifti(path, np.inf) as image:
            for index in range(count):
                frame = image.dataobj[
                    tuple(
                        slice(None) if a in (down, across) else index * (a == time)
                        for a in range(len(shape))
                    )
                ]
                frame = (
                    abs(frame)
                    if np.iscomplexobj(frame)
                    else frame.astype(frame.dtype.newbyteorder("="))
                )
                yield (frame if down < across else frame.T)[:: flips[0], :: flips[1]]

    # Writers that are told nothing store sides of 1, and a step of 1 s.
    told = max(down, across) < 3 and not np.allclose(sides, 1)
    pixel_mm = (float(sides[across]), float(sides[down])) if told else None
    fps, why = _frame_rate(path, header) if time == 3 else (None, "")
    placement = None
    if max(down, across) < 3:
        affine, corner = lps_affine(image)[:3], np.array([0, 0, 0, 1])
        corner[[down, across]] = (np.array([shape[down], shape[across]]) - 1) * np.less(flips, 0)
        placement = np.array(
            [affine[:, across] * flips[1], affine[:, down] * flips[0], affine @ corner]
        )
    size = shape[down], shape[across]
    return Stack(count, size, frames, [path], pixel_mm, fps, why_no_fps=why, placement=placement)


def _frame_rate(path: Path, header: Any) -> tuple[float | None, str]:
    """The rate by the time step, or else why that cannot be trusted."""
    step = float(header["pixdim"][4]) * _SECONDS.get(header.get_xyzt_units()[1], 0)
    if not 0 < step < 1:
        return None, ""
    sidecar = {}
    with suppress(OSError, ValueError, TypeError):  # most files have none
        sidecar = dict(json.loads(path.with_name(f"{stem_of(path)}.json").read_bytes()))
    converted = sidecar.get("ConversionSoftware") == "dcm2niix" or _DCM2NIIX.search(
        header["descrip"].item()
    )
    # dcm2niix moves the TR to this field when it has measured the step from the time stamps.
    excitation = sidecar.get("RepetitionTimeExcitation")
    is_tr = step < 1.01 * excitation if isinstance(excitation, float) else converted
    if is_tr or step < LEAST_STEP_SECONDS:
        return None, (
            f"Its time step of {1000 * step:.4g} ms may be the sequence's repetition time (TR), "
            "which converters such as dcm2niix store in place of the time between frames."
        )
    return 1 / step, ""


def middle_slice(path: Path) -> xr.DataArray:
    """The middle sagittal slice as a recording of one frame, upright and with square pixels."""
    import nibabel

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
    frame = squared(frame, (sides[0], sides[1]), cubic=True)
    return make_recording(frame[None], pixel_mm=sides.min(), fps=1, source=printable_name(path))
