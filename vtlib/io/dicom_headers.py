"""The headers of DICOM frames, and which of a moment's images shows the anatomy."""

import functools
import gzip
import struct
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from vtlib.io.stack import check_size
from vtlib.schema import InputError

SAME_ECHO_MS = 0.1
_GROUPS = (
    *("PixelMeasuresSequence", "PlanePositionSequence", "FrameContentSequence"),
    *("PixelValueTransformationSequence", "PlaneOrientationSequence", "MREchoSequence"),
    *("MRImageFrameTypeSequence", "TemporalPositionSequence", "CardiacSynchronizationSequence"),
)
# Private tags: GE's part of the complex image, and the tiles of a Siemens or a UIH mosaic.
_GE_COMPONENT, _SIEMENS_TILES, _UIH_TILES = 0x0043102F, 0x0019100A, 0x00651050
_COMPONENTS = {  # in the order of GE's numbers
    "magnitude": {"M", "MAG", "MAGNITUDE"},
    "phase": {"P", "PHASE", "PHASE MAP", "VELOCITY MAP"},
    "real": {"R", "REAL"},
    "imaginary": {"I", "IMAGINARY"},
}


class Frame(NamedTuple):
    file: Path
    number: int
    """Its place in its file."""
    tags: list[Any]
    """Where its values may be: the most particular first, and the file's header last."""

    def get(self, name: str | int) -> Any:
        tag = _tag(name)
        for each in self.tags:
            # Asking the keys is several times faster than asking the dataset.
            if tag in each.keys() and (value := each[tag].value) not in (None, ""):  # noqa: SIM118
                return value
        return None

    def values(self, name: str) -> list[Any]:
        """Those of a tag that may hold several."""
        value = self.get(name)
        if value is None:
            return []
        if isinstance(value, bytes):  # a list of numbers of over 64 kB is stored without its type
            return list(map(float, value.split(b"\\")))
        return [value] if isinstance(value, str | int | float) else list(value)


@functools.cache
def _tag(name: str | int) -> Any:
    from pydicom.tag import Tag

    return Tag(name)


def frames_of(file: Path) -> list[Frame]:
    import pydicom

    with opened(file) as content:
        header = pydicom.dcmread(content, stop_before_pixels=True)
        if "Rows" not in header:  # a report, or a scanner's private file
            return []
        count = int(header.get("NumberOfFrames") or 1)
        check_size(file, count, (header.Rows, header.Columns))
        own = header.get("PerFrameFunctionalGroupsSequence")
        shared = [*_macros(header.get("SharedFunctionalGroupsSequence") or []), header]
        return [Frame(file, n, _macros([own[n]] if own else []) + shared) for n in range(count)]


def _macros(groups: list[Any]) -> list[Any]:
    present = (g[tag] for g in groups for tag in map(_tag, _GROUPS) if tag in g.keys())  # noqa: SIM118
    return [element.value[0] for element in present if element.value]


def is_mosaic(frame: Frame) -> bool:
    """Whether it holds several slices side by side."""
    if "MOSAIC" in frame.values("ImageType"):
        return _private_number(frame, _SIEMENS_TILES) != 1
    return frame.get("Manufacturer") == "UIH" and (_private_number(frame, _UIH_TILES) or 1) > 1


def anatomical_images(path: Path, frames: list[Frame]) -> list[list[Frame]]:
    """One list of the first echo's magnitude images, or else two of its real and imaginary."""
    by_component: dict[str, list[Frame]] = {}
    for frame in frames:
        by_component.setdefault(_component(frame), []).append(frame)
    for wanted in (["magnitude"], ["real", "imaginary"], ["real"]):
        if all(name in by_component for name in wanted):
            return [_one_type(path, _first_echo(by_component[name])) for name in wanted]
    raise InputError(
        f"{path} holds only {' and '.join(by_component)} images, which do not show the anatomy. "
        "Export the magnitude images of the scan."
    )


def _image_type(frame: Frame) -> tuple[str, ...]:
    return tuple(frame.values("FrameType") or frame.values("ImageType"))


def _component(frame: Frame) -> str:
    stated = frame.get("ComplexImageComponent")
    # Philips adds the sequence to the letter, as in M_FFE.
    for word in (stated, *(word.split("_")[0] for word in _image_type(frame)[2:])):
        for component, words in _COMPONENTS.items():
            # A GE series has one image type for all its components.
            if word in words and frame.get(_GE_COMPONENT) is None:
                return component
    return dict(enumerate(_COMPONENTS)).get(_private_number(frame, _GE_COMPONENT) or 0, "magnitude")


def _private_number(frame: Frame, tag: int) -> int | None:
    value = frame.get(tag)
    if isinstance(value, bytes):  # its type was lost in anonymising
        return int.from_bytes(value[:2], "little")
    return int(value) if isinstance(value, int | float) else None


def _first_echo(frames: list[Frame]) -> list[Frame]:
    """It has the most signal, and loses the least of it where tissue meets air."""
    for name in ("EffectiveEchoTime", "EchoTime", "EchoNumbers"):
        echoes = [frame.values(name)[:1] for frame in frames]
        if all(echoes):
            limit = min(echoes)[0] + SAME_ECHO_MS
            frames = [frame for frame, (echo,) in zip(frames, echoes, strict=True) if echo < limit]
    return frames


def _one_type(path: Path, frames: list[Frame]) -> list[Frame]:
    """Without what the scanner derived from the frames, such as their mean."""
    types = list(map(_image_type, frames))
    counts = Counter(types)
    most = max(counts.values())
    # A type with a few images only, such as a key image, is no second series.
    common = [kind for kind, count in counts.items() if count > most / 2]
    chosen = [kind for kind in common if kind[:1] == ("ORIGINAL",)] or common
    if len(chosen) > 1:
        shown = " and ".join("/".join(kind) for kind in chosen[:3])
        raise InputError(
            f"{path} holds several types of image ({shown}). Give each type a folder of its own."
        )
    return [frame for frame, kind in zip(frames, types, strict=True) if kind[:1] == chosen[0][:1]]


@contextmanager
def opened(file: Path) -> Iterator[Any]:
    from pydicom.errors import InvalidDicomError

    try:
        # pydicom's warnings and errors can quote a header's values, so none is passed on.
        with (
            (gzip.open if file.suffix == ".gz" else open)(file, "rb") as content,
            warnings.catch_warnings(action="ignore"),
        ):
            yield content
    except InputError:
        raise
    except (
        InvalidDicomError,
        AttributeError,
        EOFError,
        IndexError,
        OSError,
        RuntimeError,
        ValueError,
        struct.error,
    ):
        raise InputError(
            f"{file} is cut off, damaged, or in a kind of DICOM that cannot be decoded."
        ) from None
