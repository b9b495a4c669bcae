"""What tagged MRI would measure: the 3D displacement of the tongue's tissue, and the sound."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.interpolate import RBFInterpolator
from scipy.ndimage import zoom
from skimage.measure import points_in_poly

from vtlib.geometry import arc_length, segments_of
from vtlib.outlines import distances_to
from vtlib.phantom.anatomy import Shape, build_shape
from vtlib.phantom.motion import plan_utterance
from vtlib.phantom.pose import Pose
from vtlib.phantom.speaker import Speaker, random_stream
from vtlib.phantom.voice import speak
from vtlib.schema import InputError

# Each phone's usual seconds, in time with a metronome.
PHRASES = {
    "a geese": {"AX": 0.22, "G": 0.16, "IY": 0.34, "S": 0.32},
    "a souk": {"AX": 0.22, "S": 0.26, "UW": 0.34, "K": 0.22},
}
SECONDS = (21_832 / 22_050, 24_175 / 22_050)  # the range of Liu et al.'s recordings
FRAMES, FPS = 26, 26.0
PLACES = {"back": 0.42, "body": 0.58, "tip": 0.78}  # along the tongue, from the epiglottis
REACH_MM = 12.0
BOX_MM, _BOX_CENTRE = 88.0, np.array([38.0, 18.0, 0.0])
_HALF_WIDTH_MM, _ROUNDING_MM = 24.0, 12.0
_SMOOTHING = 100.0  # tissue inside moves more evenly than the surface


class Impairment(NamedTuple):
    """A patch of the tongue that makes only a part of each movement."""

    place: str = "tip"
    severity_mm: float = 0.0
    """How much it loses of its largest movement. It can lose no more than all of that."""


class Tagged(NamedTuple):
    motion: xr.DataArray
    """``(time, component, x, y, z)`` in mm from the first frame, and 0 outside the tongue."""
    sound: xr.DataArray
    place: np.ndarray
    """The (x, y) of the impairment's centre in the first frame."""
    lost_mm: np.ndarray
    """The movement that is lost there, in each frame."""


def say_tagged(
    speaker: Speaker,
    phrase: str,
    *,
    impairment: Impairment = Impairment(),  # noqa: B008
    grid: int = 16,
    noise_mm: float = 0.4,
    seed: int = 0,
) -> Tagged:
    """Simulate the tongue's motion in 3D, as tagged MRI would measure it, with its sound.

    x is backwards, y down and z sideways.

    Parameters
    ----------
    speaker
        A simulated speaker, from `Speaker.from_seed`.
    phrase
        ``"a geese"`` or ``"a souk"``.
    impairment
        A place on the tongue, and how many mm of its movement are lost.
    grid
        The number of voxels along each side of the box.
    noise_mm
        The error of tracking, which is smooth and grows as the tags fade.
    seed
        Draws that error, and the variation between tokens.

    Examples
    --------
    >>> speaker = vtlib.phantom.Speaker.from_seed(0)
    >>> vtlib.phantom.tagged.say_tagged(speaker, "a geese", grid=8).motion.shape
    (26, 3, 8, 8, 8)
    """
    if phrase not in PHRASES or impairment.place not in PLACES or not impairment.severity_mm >= 0:
        raise InputError(f"Say one of {list(PHRASES)}, with 0 mm or more lost at {list(PLACES)}.")
    rng, phones = random_stream(seed, "tagged", speaker.seed), list(PHRASES[phrase])
    durations = np.array(list(PHRASES[phrase].values())) * rng.uniform(0.75, 1.25, len(phones))
    durations *= rng.uniform(*SECONDS) / durations.sum()
    utterance = plan_utterance(speaker, phones, style="normal", durations=durations, seed=seed)
    times = np.arange(FRAMES) / FPS
    poses = [Pose(*values) for values in utterance.articulation_at(times).tolist()]
    healthy = np.array([build_shape(speaker, pose).contours["tongue"] for pose in poses])
    along = arc_length(healthy[0])
    centre = int(np.searchsorted(along, PLACES[impairment.place] * along[-1]))
    moved = np.linalg.norm(healthy[:, centre] - healthy[0, centre], axis=1)
    share = min(impairment.severity_mm / moved.max(), 1)
    weakness = share * np.exp(-0.5 * ((along - along[centre]) / REACH_MM) ** 2)[:, None]

    def impaired(speaker: Speaker, pose: Pose) -> Shape:
        shape = build_shape(speaker, pose)
        shape.contours["tongue"][:] -= weakness * (shape.contours["tongue"] - healthy[0])
        return shape

    axis = ((np.arange(grid) + 0.5) / grid - 0.5) * BOX_MM
    axes = _BOX_CENTRE[:, None] + rng.normal(0, 1.5, (3, 1)) + axis  # heads lie differently
    field, inside = _displacements([impaired(speaker, pose) for pose in poses], axes)
    for frame, faded in zip(field, np.linspace(0.5, 1.3, FRAMES) * (times > 0), strict=True):
        for component in frame:
            error = zoom(rng.standard_normal((8, 8, 8), np.float32), grid / 8, order=1)
            component += noise_mm * faded * inside * error / error.std()
    coords = {"time": times, "component": list("xyz"), **dict(zip("xyz", [axis] * 3, strict=True))}
    return Tagged(
        xr.DataArray(field, coords, list(coords), "motion", {"units": "mm"}),
        speak(speaker, phones, durations=durations.tolist(), seed=seed, shape_of=impaired),
        healthy[0, centre] - axes[:2].mean(axis=1),
        share * moved,
    )


def _displacements(shapes: list[Shape], axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The field, and the tongue's mask.

    Each sagittal plane follows the outline. Where that squeezes the tissue by some factor, it
    spreads sideways by the same, which keeps its volume exactly.
    """
    marks = np.array([np.vstack([s.contours["tongue"][::3], s.mandible]) for s in shapes])
    moves = (marks - marks[0]).transpose(1, 0, 2)
    follow = RBFInterpolator(marks[0], moves, smoothing=_SMOOTHING)
    plane = np.dstack(np.meshgrid(*axes[:2], indexing="ij")).reshape(-1, 2)
    shift = follow(plane)
    across, down = (step + (follow(plane + 0.01 * step) - shift) / 0.01 for step in np.eye(2))
    squeeze = across[..., 0] * down[..., 1] - across[..., 1] * down[..., 0]

    tongue = shapes[0].contours["tongue"]
    outline = np.vstack([tongue, shapes[0].mandible[3], tongue[0]])
    depth = distances_to(segments_of(outline), plane) * points_in_poly(plane, outline)
    half_width = _HALF_WIDTH_MM * np.sqrt(np.minimum(depth / _ROUNDING_MM, 1))
    size = len(axes[2])
    inside = (abs(axes[2]) < half_width[:, None]).reshape(size, size, size)
    field = np.empty((len(shapes), 3, size, size, size), np.float32)
    field[:, :2] = shift.transpose(1, 2, 0).reshape(-1, 2, size, size, 1)
    spread = np.float32(1 / squeeze.clip(0.2).T - 1).reshape(-1, size, size, 1)
    np.multiply(spread, axes[2], out=field[:, 2], casting="same_kind")
    field *= inside
    return field, inside
