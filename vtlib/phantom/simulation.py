"""Recordings of the phantom, each with its truth."""

import math
from collections.abc import Sequence

import numpy as np
import xarray as xr

from vtlib.geometry import membership_from_distance
from vtlib.phantom.anatomy import Shape, build_shape
from vtlib.phantom.curves import visible_part
from vtlib.phantom.imaging import Scanner
from vtlib.phantom.motion import plan_utterance
from vtlib.phantom.pose import ARTICULATORS, HIGHEST, LOWEST, Pose
from vtlib.phantom.raster import signed_distance
from vtlib.phantom.speaker import Speaker
from vtlib.schema import CONTOURS, REGIONS, InputError, make_recording, make_regions

_CONTOUR_POINTS = 40
_LONGEST_STEP_SECONDS = 0.025  # between the instants that blur into a frame


def simulate(
    speaker: Speaker,
    phones: str | Sequence[str],
    *,
    preset: str = "usc-68",
    style: str = "normal",
    seed: int = 0,
    durations: Sequence[float] | None = None,
) -> xr.Dataset:
    """Record a simulated speaker, with the exact truth of every frame. See docs/phantom.md.

    Parameters
    ----------
    speaker
        A simulated speaker, from `Speaker.from_seed`.
    phones
        ARPAbet phones, as a list or a spaced string, with ``"SIL"`` for rest.
    preset
        ``"usc-68"`` or ``"usc-84"``, which set the pixel size and the frame rate.
    style
        One of `STYLES`.
    seed
        Draws the noise, the head's shift and the variation between tokens.
    durations
        Seconds for each phone, in place of the speaker's own timing.

    Returns
    -------
    Dataset
        ``recording`` (time, y, x), ``regions`` (time, region, y, x), ``contours`` (time,
        contour, point, axis) in mm, ``articulation`` (time, articulator), ``phone`` (time), and
        ``segment_phone``, ``segment_start`` and ``segment_end`` (segment) in seconds.

    Examples
    --------
    >>> speaker = vtlib.phantom.Speaker.from_seed(0)
    >>> vtlib.phantom.simulate(speaker, "AA P AA", durations=[0.3, 0.1, 0.3]).recording.shape
    (17, 68, 68)
    """
    utterance = plan_utterance(speaker, phones, style=style, durations=durations, seed=seed)
    scanner = Scanner(speaker, preset, seed)
    times = np.arange(math.ceil(utterance.boundaries[-1] * scanner.fps)) / scanner.fps
    articulation = utterance.articulation_at(times)

    # A frame is the mean of three instants: its own, and one step to either side.
    steps = math.ceil(1 / (scanner.fps * _LONGEST_STEP_SECONDS))
    instants = np.arange(-1, (len(times) - 1) * steps + 2) / (scanner.fps * steps)
    poses = [Pose(*values) for values in utterance.articulation_at(instants).tolist()]
    shapes = [build_shape(speaker, pose) for pose in poses]
    signals = np.stack([scanner.signal(shape) for shape in shapes])
    blurred = (signals[:-2:steps] + signals[1:-1:steps] + signals[2::steps]) / 3

    dataset = _assemble(scanner, blurred, shapes[1:-1:steps], articulation)
    return dataset.assign(
        phone=("time", utterance.phones_at(times)),
        segment_phone=("segment", utterance.phones),
        segment_start=("segment", utterance.boundaries[:-1], {"units": "s"}),
        segment_end=("segment", utterance.boundaries[1:], {"units": "s"}),
    ).assign_attrs(speaker_seed=speaker.seed, preset=preset, style=style, seed=seed)


def simulate_poses(
    speaker: Speaker, poses: Pose | Sequence[Pose], *, preset: str = "usc-68", seed: int = 0
) -> xr.Dataset:
    """One still frame for each pose, all with the head in the same place.

    The variables are those of `simulate`; ``phone`` is empty and there are no segments.

    Parameters
    ----------
    speaker
        A simulated speaker, from `Speaker.from_seed`.
    poses
        Positions of the articulators, as from `pose_of`.
    preset, seed
        As in `simulate`.

    Examples
    --------
    >>> speaker = vtlib.phantom.Speaker.from_seed(0)
    >>> vowel = vtlib.phantom.pose_of(speaker, "AA")
    >>> len(vtlib.phantom.simulate_poses(speaker, [vowel, vowel._replace(lip_opening=-3)]).time)
    2
    """
    poses = [poses] if isinstance(poses, Pose) else list(poses)
    _check_poses(poses)
    scanner = Scanner(speaker, preset, seed)
    shapes = [build_shape(speaker, pose) for pose in poses]
    signals = np.stack([scanner.signal(shape) for shape in shapes])
    dataset = _assemble(scanner, signals, shapes, np.array(poses, dtype=float))
    return dataset.assign(phone=("time", [""] * len(poses))).assign_attrs(
        speaker_seed=speaker.seed, preset=preset, style="still", seed=seed
    )


def _check_poses(poses: list[Pose]) -> None:
    if not poses or not all(isinstance(pose, Pose) for pose in poses):
        raise InputError("Expected one or more Pose values, such as pose_of(speaker, 'AA').")
    for pose in poses:
        for name, value, low, high in zip(ARTICULATORS, pose, LOWEST, HIGHEST, strict=True):
            if not low <= value <= high:
                raise InputError(f"The pose's {name} must be from {low} to {high}, not {value}.")


def _assemble(
    scanner: Scanner, signals: np.ndarray, shapes: list[Shape], articulation: np.ndarray
) -> xr.Dataset:
    size, pixel_mm, head = scanner.size, scanner.pixel_mm, scanner.placement
    extent = (size - 1) * pixel_mm
    frames = np.stack([scanner.read_out(signal) for signal in signals])
    recording = make_recording(frames, pixel_mm=pixel_mm, fps=scanner.fps)
    regions = np.empty((len(shapes), len(REGIONS), size, size), np.float32)
    contours = np.empty((len(shapes), len(CONTOURS), _CONTOUR_POINTS, 2), np.float32)
    for frame, shape in enumerate(shapes):
        for index, polygon in enumerate(shape.polygons):
            # The membership's ramp ends one pixel from the outline.
            depth = signed_distance(head.to_image(polygon), size, pixel_mm, 1.01 * pixel_mm)
            regions[frame, index] = membership_from_distance(depth, pixel_mm)
        for index, line in enumerate(shape.contours.values()):
            contours[frame, index] = visible_part(head.to_image(line), extent, _CONTOUR_POINTS)
    return xr.Dataset(
        {
            "recording": recording,
            "regions": make_regions(regions, like=recording),
            "contours": (("time", "contour", "point", "axis"), contours, {"units": "mm"}),
            "articulation": (("time", "articulator"), articulation),
        },
        coords={"contour": list(CONTOURS), "axis": ["x", "y"], "articulator": list(ARTICULATORS)},
        attrs={
            **recording.attrs,
            "head_placement": [head.x, head.y, head.nod],
            "noise_sigma": scanner.noise,
        },
    )
