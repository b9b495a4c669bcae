"""Outlines that go out to an editor, and come back corrected.

They lie in ``<result>.corrections/``. A file counts once it differs from what was proposed.
"""

import filecmp
import itertools
import re
import shutil
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from vtlib.io import imagej, slicer
from vtlib.io.atomic import replacing
from vtlib.io.netcdf import open_results, read_summary
from vtlib.io.recording import digest_of_files, open_stack
from vtlib.io.tracing import SUFFIXES, labels_of
from vtlib.io.versions import VERSIONS, check_version
from vtlib.schema import REGIONS, InputError

_NAME = re.compile(rf"frame(\d+)({'|'.join(map(re.escape, SUFFIXES))})", re.IGNORECASE)
_PROPOSED, _SOURCE, _VERSION = ".proposed", "source", "format_version"
_TOLERANCE_PX = 0.2  # few enough corners to drag


def corrections_of(result: Path, source_sha256: str) -> dict[int, Path]:
    """The corrected files by frame, unless they were drawn on what the recording held before."""
    found: dict[int, Path] = {}
    if drawn_on(result) not in (None, source_sha256):
        return found
    for file in sorted(corrections_folder(result).glob("[!.]*")):
        if file.name.endswith("_image.png") or not file.name.lower().endswith(SUFFIXES):
            continue
        if not (match := _NAME.fullmatch(file.name)):
            raise InputError(
                f"{file} does not say its frame. Name it like frame40.zip or frame40.seg.nrrd."
            )
        if _is_edited(file) and found.setdefault(int(match[1]), file) != file:
            raise InputError(f"{file} and {found[int(match[1])].name} correct one frame. Keep one.")
    return found


def export_frame(recording: str | Path, result: str | Path, frame: int) -> list[Path]:
    """Write a frame as a picture, and its outlines for 3D Slicer and for ImageJ.

    Edit one of the two, and save it in place. The next `analyse` uses it.

    Parameters
    ----------
    recording
        The recording's file or folder.
    result
        Its ``.nc`` file. The files go to the folder ``<stem>.corrections`` beside it.
    frame
        The frame's number, counted from 0.

    Returns
    -------
    list of Path
        The picture, the outlines for 3D Slicer, and those for ImageJ.

    Examples
    --------
    >>> vtlib.analyse("talk.avi", preset="usc-68", out="results").close()
    >>> [path.name for path in vtlib.export_frame("talk.avi", "results/talk.nc", frame=40)]
    ['frame40_image.png', 'frame40.seg.nrrd', 'frame40.zip']
    """
    recording, result = Path(recording).expanduser(), Path(result).expanduser()
    with open_results(result) as stored:
        attrs, count = stored.attrs, stored.sizes["time"]
        regions = stored["regions"][frame].values if 0 <= frame < count else None
    stack = open_stack(recording, axes=attrs.get("axes"), variable=attrs.get("variable"))
    if digest_of_files(stack.files) != attrs.get("source_sha256"):
        raise InputError(f"{result} is the result of another recording than {recording}.")
    if regions is None or not (regions.max(axis=(1, 2)) > 0.5).all():
        raise InputError(
            f"Frame {frame} has no outlines to correct. Choose another from 0 to {count - 1}."
        )
    if frame in (corrected := corrections_of(result, attrs["source_sha256"])):
        raise InputError(
            f"{corrected[frame]} holds your correction. Edit that, or delete it first."
        )
    paths = [
        corrections_folder(result) / f"frame{frame}{end}"
        for end in ("_image.png", ".seg.nrrd", ".zip")
    ]
    pixels = np.nan_to_num(next(itertools.islice(stack.frames(), frame, None)).astype(np.float32))
    grey = cv2.convertScaleAbs(
        pixels - pixels.min(), alpha=255 / (np.quantile(pixels, 0.995) - pixels.min())
    )
    with replacing(paths[0]) as temporary:
        Image.fromarray(grey).save(temporary, "png")
    proposed = [path.parent / _PROPOSED / path.name for path in paths[1:]]
    for name, text in ((_SOURCE, attrs["source_sha256"]), (_VERSION, VERSIONS["corrections"])):
        with replacing(proposed[0].with_name(name)) as temporary:
            temporary.write_text(str(text))
    for path in paths[1:]:  # or a failure below would leave them looking edited
        path.unlink(missing_ok=True)
    slicer.write_segments(proposed[0], labels_of(regions), REGIONS)
    imagej.write_outlines(proposed[1], dict(zip(REGIONS, map(_polygon, regions), strict=True)))
    for source, path in zip(proposed, paths[1:], strict=True):
        with replacing(path) as temporary:
            shutil.copyfile(source, temporary)
    return paths


def drawn_on(result: Path) -> str | None:
    """The hash of the recording that a result's corrections belong to, if that is known."""
    if (version := corrections_folder(result) / _PROPOSED / _VERSION).exists():
        check_version(corrections_folder(result), "corrections", version.read_text())
    if (stamp := corrections_folder(result) / _PROPOSED / _SOURCE).exists():
        return stamp.read_text()
    if corrections_folder(result).exists():
        with suppress(InputError):
            return read_summary(result).attrs.get("source_sha256")
    return None


def corrections_folder(result: Path) -> Path:
    return result.with_suffix(".corrections")


def _is_edited(file: Path) -> bool:
    proposed = file.parent / _PROPOSED / file.name
    return not (proposed.exists() and filecmp.cmp(file, proposed, shallow=False))


def _polygon(membership: np.ndarray) -> np.ndarray:
    from skimage.measure import approximate_polygon, find_contours  # slow to import

    ring = max(find_contours(np.pad(membership, 1), 0.5), key=len)
    return approximate_polygon(ring, _TOLERANCE_PX)[:-1, ::-1] - 1
