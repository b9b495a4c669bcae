"""Cutting the three regions' outlines into the twelve named contours.

Each outline is matched to a template point by point, in order, and cut where the template's names
change. So the contours lie on the outlines: the template moves no point.
"""

from itertools import pairwise

import numba
import numpy as np
import xarray as xr
from skimage.measure import find_contours

from vtlib.contours.template import BORDER_PX, ORDERS, STEP_MM, templates
from vtlib.geometry import arc_length, points_at, segments_of
from vtlib.io.pixels import rows_in_view, with_square_pixels
from vtlib.outlines import distances_to
from vtlib.schema import CONTOURS, INFERIOR, POSTERIOR, SUPERIOR, pixel_size, variables

POINTS = 50
MAX_STRAY_MM = 30.0  # from the template's pharynx: beyond it is the back of the region
HEADING_WEIGHT = 2.0
# The costs of advancing by no template point, by two, and by more, as past a missing part.
STAY, SKIP, JUMP = 0.7, 0.4, 2.0
PIT_BEND, PIT_RANGE_MM, BACK_OF_TONGUE_MM = np.radians(15), 20.0, 45.0
NECK_BEND_PER_MM = np.radians(1.5)
PASSES = 2
_CENTRES_MM = np.array([(22.0, -38.0), (35.0, 32.0)])  # of the superior and inferior regions


def name_outlines(regions: xr.DataArray) -> xr.DataArray:
    """``(time, contour, point, axis)`` polylines in mm. One that is not in view is NaN."""
    regions = with_square_pixels(regions)
    lines = np.full((len(regions), len(CONTOURS), POINTS, 2), np.nan, np.float32)
    pixel_mm = pixel_size(regions)
    for frame, found in zip(regions.values, lines, strict=True):
        if (frame.max(axis=(1, 2)) > 0.5).all():
            rows = rows_in_view(frame)
            for name, line in _named(frame[:, rows], pixel_mm).items():
                found[CONTOURS.index(name)] = line + np.array([0, rows.start * pixel_mm])
    lines += np.array([regions["x"].values[0], regions["y"].values[0]], np.float32)
    coords = {"time": regions["time"].variable, "contour": list(CONTOURS), "axis": ["x", "y"]}
    return xr.Dataset(variables(contours=lines), coords)["contours"]


def _named(regions: np.ndarray, pixel_mm: float) -> dict[str, np.ndarray]:
    to_head = _rough_placement(regions > 0.5, pixel_mm)
    mirrored = np.linalg.det(to_head[:2]) < 0
    rings = [_ring(region, pixel_mm)[:: 1 if mirrored else -1] for region in regions]
    extent = (np.array(regions.shape[:0:-1]) - 1) * pixel_mm
    inside = [np.minimum(ring, extent - ring).min(axis=1) for ring in rings]
    superior, inferior, posterior = rings
    top = (superior @ to_head[:2] @ (0.3, 1)).argmin()
    lowest = (inferior @ to_head[:2, 1]).argmax()
    outlines = [
        np.roll(superior, -top, axis=0),
        _without_ends(np.roll(inferior, -lowest, axis=0), np.roll(inside[INFERIOR], -lowest) < 0),
    ]
    shapes = templates()
    for _ in range(PASSES):
        matches = [
            _match(_placed(o, to_head), *shape[:3])
            for o, shape in zip(outlines, shapes, strict=False)
        ]
        to_head = _refitted(outlines, matches)
    named: dict[str, np.ndarray] = {}
    for region in (SUPERIOR, INFERIOR):
        count = len(outlines[region])
        rising = matches[region] + np.linspace(0, 0.01, count)
        cuts = np.interp(shapes[region].cuts, rising, np.arange(count))
        if region == INFERIOR:
            _place_epiglottis(cuts, _placed(outlines[region], to_head))
        named |= _cut(outlines[region], cuts, region)
    stray = distances_to(segments_of(shapes[POSTERIOR].points[::5]), _placed(posterior, to_head))
    if (
        len(
            wall := _longest_run(
                posterior, (stray < MAX_STRAY_MM) & (inside[POSTERIOR] > BORDER_PX * pixel_mm)
            )
        )
        > 1
    ):
        named["pharynx"] = points_at(wall, np.linspace(0, arc_length(wall)[-1], POINTS))
    return named


def _rough_placement(masks: np.ndarray, pixel_mm: float) -> np.ndarray:
    """A 3 × 2 map from the image to the template's head, from the regions' centres."""
    upper, lower, behind = (np.argwhere(mask).mean(axis=0)[::-1] * pixel_mm for mask in masks)
    facing = np.sign(behind[0] - upper[0]) or 1
    (x, y), (to_x, to_y) = (lower - upper) * (facing, 1), _CENTRES_MM[1] - _CENTRES_MM[0]
    turn = complex(to_x, to_y) / complex(x, y + 1e-9)
    linear = np.array([[turn.real, turn.imag], [-turn.imag, turn.real]]) * [[facing], [1]]
    return np.vstack([linear, _CENTRES_MM[0] - upper @ linear])


def _ring(membership: np.ndarray, pixel_mm: float) -> np.ndarray:
    """The longest outline, closed beyond the image's edge, with a point every `STEP_MM`."""
    lines = find_contours(np.pad(membership, 1), 0.5)
    ring = (max(lines, key=len)[:, ::-1] - 1) * pixel_mm
    length = arc_length(ring)[-1]
    return points_at(ring, np.linspace(0, length, int(length / STEP_MM) + 3, endpoint=False))


def _without_ends(line: np.ndarray, outside: np.ndarray) -> np.ndarray:
    kept = np.flatnonzero(~outside)
    return line[kept[0] : kept[-1] + 1] if len(kept) > 2 else line


def _longest_run(ring: np.ndarray, kept: np.ndarray) -> np.ndarray:
    ring, kept = (np.roll(a, -kept.argmin(), axis=0) for a in (ring, kept))
    runs = np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2)
    return ring[slice(*max(runs, key=np.ptp, default=(0, 0)))]


def _placed(points: np.ndarray, to_head: np.ndarray) -> np.ndarray:
    return points @ to_head[:2] + to_head[2]


def _refitted(outlines: list[np.ndarray], matches: list[np.ndarray]) -> np.ndarray:
    """The affine map that best lays the points on their matches, trusting the steady ones most."""
    pairs = list(zip(templates(), matches, strict=False))
    weights = 1 / np.concatenate([shape.spread[match] for shape, match in pairs])[:, None] ** 2
    goals = np.concatenate([shape.points[match] for shape, match in pairs])
    points = np.column_stack([np.concatenate(outlines), np.ones(len(goals))])
    return np.linalg.lstsq(points * weights, goals * weights)[0]


def _place_epiglottis(cuts: np.ndarray, outline: np.ndarray) -> None:
    """Its height varies too much for the template, so it ends at the wall's sharpest notch.

    With no notch, it is the wall at the heights where the template has it.
    """
    shape = templates()[INFERIOR]
    leaf = shape.points[int(shape.cuts[1]) : int(shape.cuts[2]), 1]
    wall = outline[: int(cuts[3]) + 1]
    height = np.maximum.accumulate(-wall[:, 1])
    if len(wall) > 5:
        chords = (wall[2:] - wall[:-2]) @ (1, 1j)
        bends = np.angle(chords[2:] * chords[:-2].conj()) * (
            abs(wall[2:-2, 1] - leaf.min()) < PIT_RANGE_MM
        )
        bends *= wall[2:-2, 0] > BACK_OF_TONGUE_MM
        # Lower down, the wall also bends into the neck, so only a true pit counts.
        bends -= NECK_BEND_PER_MM * (wall[2:-2, 1] - leaf.min()).clip(0)
        pit = int(bends.argmax()) + 2
        top, cuts[2] = (
            (height[pit], pit)
            if bends.max() > PIT_BEND
            else (-leaf.min(), np.interp(-leaf.min(), height, range(len(wall))))
        )
        cuts[1] = np.interp(top - np.ptp(leaf), height, range(len(wall)))


def _cut(outline: np.ndarray, cuts: np.ndarray, region: int) -> dict[str, np.ndarray]:
    count = len(outline)
    spans = dict(zip(ORDERS[region], pairwise(cuts), strict=True))
    if region == SUPERIOR:
        spans["nasal_cavity"] = cuts[-2], count + cuts[1]
    twice, numbers = np.vstack([outline, outline]).T, np.arange(2 * count)
    return {
        name: np.column_stack(
            [np.interp(np.linspace(*span, POINTS), numbers, axis) for axis in twice]
        )
        for name, span in spans.items()
        if span[1] > span[0]
    }


@numba.njit(cache=True, fastmath=True)
def _match(
    line: np.ndarray, points: np.ndarray, spread: np.ndarray, heading: np.ndarray
) -> np.ndarray:
    """For each point of `line`, its template point, never going back: Viterbi's cheapest path."""
    count, size = len(line), len(points)
    x, y, firmness = points[:, 0].copy(), points[:, 1].copy(), 1 / spread
    heading_x, heading_y = heading[:, 0].copy(), heading[:, 1].copy()
    totals = np.full((count + 1, size + 2), 1e9)  # column j + 2 is template point j
    totals[0, 2:] = 0
    for i in range(count):
        tangent = line[min(i + 1, count - 1)] - line[max(i - 1, 0)]
        dx, dy = tangent * HEADING_WEIGHT / (np.hypot(tangent[0], tangent[1]) + 1e-9)
        before, now, least = totals[i], totals[i + 1, 2:], 1e9
        for j in range(size):
            least = min(least, before[j])
            now[j] = least + JUMP
        for j in range(size):
            best = min(now[j], before[j] + SKIP, before[j + 1], before[j + 2] + STAY)
            off = np.sqrt((line[i, 0] - x[j]) ** 2 + (line[i, 1] - y[j]) ** 2)
            now[j] = best + off * firmness[j] - dx * heading_x[j] - dy * heading_y[j]
    match = np.empty(count, np.int64)
    match[-1] = totals[count, 2:].argmin()
    for i in range(count - 1, 0, -1):
        ways = totals[i, : match[i] + 3] + JUMP
        ways[-3:] += np.array([SKIP, 0, STAY]) - JUMP
        match[i - 1] = ways.argmin() - 2
    return match
