"""From a shape to the areas of a tube, and from those to its resonances."""

from typing import NamedTuple

import numba
import numpy as np

from vtlib.geometry import arc_length, points_at, segments_of
from vtlib.outlines import distances_to
from vtlib.phantom.anatomy import Shape

SECTIONS = 40
SOUND_CM_PER_S = 35_000.0
LEAST_CM2 = 1e-4
# The area in cm² is α × (width in cm)^β, with α by place from the glottis (0) to the lips (1).
_PLACES = (0.0, 0.08, 0.2, 0.45, 0.6, 0.88, 0.95, 1.0)
_ALPHAS = (1.2, 1.2, 1.5, 1.6, 2.3, 2.7, 1.5, 1.3)
_BETA = 1.8
_PORT_CM = 1.6  # from side to side
_NOSE_CM2 = np.array([1.5, 2.5, 3.5, 3.5, 3.0, 2.4, 2.0, 1.6, 1.2, 0.9])
_NOSE_SECTION_CM, _NOSE_LOSS = 1.1, 4.0
_WALL_HZ = 180.0  # the resonance of a closed tract with yielding walls


class Tube(NamedTuple):
    """`SECTIONS` equal lengths, from the glottis to the lips."""

    areas_cm2: np.ndarray
    section_cm: float
    port_cm2: float
    """The opening to the nose."""
    port_section: int


def tube_of(shape: Shape) -> Tube:
    """The area function of a shape, from the widths along its midline."""
    contours = shape.contours
    inner = segments_of(shape.polygons[1])
    outer = segments_of(*(contours[n] for n in ("upper_lip", "palate", "velum", "pharynx")))
    # The outer wall from the glottis to the lips; the velum's tip is the last of its underside.
    velum = contours["velum"][: contours["velum"][:, 1].argmax() + 1]
    wall = contours["pharynx"]
    wall = wall[(wall[:, 1] > velum[-1, 1]) & (wall[:, 1] < shape.glottis[1])]
    line = np.vstack([shape.glottis, wall[::-1], velum[::-1], contours["palate"][::-1], shape.lips])
    for _ in range(5):
        line = points_at(line, np.linspace(0, arc_length(line)[-1], SECTIONS + 1))
        dx, dy = np.gradient(line, axis=0).T
        inward = np.column_stack([dy, -dx]) / np.hypot(dx, dy)[:, None]
        shift = (distances_to(inner, line) - distances_to(outer, line)) / 2
        line[1:-1] += 0.8 * shift[1:-1, None] * inward[1:-1]
        line[1:-1] = (line[:-2] + 6 * line[1:-1] + line[2:]) / 8
    length = arc_length(line)[-1]
    fine = points_at(line, np.linspace(0, length, 4 * SECTIONS))
    # A section is as narrow as its narrowest part, so that a short contact still shuts the tube.
    widths = _widths(fine, inner, outer).reshape(SECTIONS, -1)
    areas = (
        np.interp(np.linspace(0, 1, SECTIONS), _PLACES, _ALPHAS)[:, None] * (widths / 10) ** _BETA
    )
    port_cm = distances_to(segments_of(contours["pharynx"]), contours["velum"]).min() / 10
    return Tube(
        1 / np.mean(1 / np.maximum(areas, LEAST_CM2), axis=1),
        length / SECTIONS / 10,
        max(_PORT_CM * (port_cm - 0.03), LEAST_CM2),
        int(np.linalg.norm(line[:-1] - velum[-1], axis=1).argmin()),
    )


def _widths(midline: np.ndarray, inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """The smoothed midline can lie inside tissue, so each point first goes to the outer wall."""
    dx, dy = np.gradient(midline, axis=0).T
    outward = np.column_stack([-dy, dx]) / np.hypot(dx, dy)[:, None]
    across = midline[:, None] + np.linspace(-3, 3, 13)[:, None] * outward[:, None]
    points = across.reshape(-1, 2)
    sums = (distances_to(inner, points) + distances_to(outer, points)).reshape(len(midline), -1)
    narrowest = sums.min(axis=1)
    return np.where(narrowest < 0.55, 0, narrowest)


def responses(tube: Tube, hertz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flow out of the lips and nose, for flow at the glottis and for noise at the narrowest."""
    return _responses(*tube, hertz)


@numba.njit(cache=True, fastmath=True)
def _responses(
    areas: np.ndarray, section_cm: float, port_cm2: float, port_section: int, hertz: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    voiced, fricative = np.empty((2, len(hertz)), np.complex128)
    narrowest = areas[SECTIONS // 5 :].argmin() + SECTIONS // 5
    for i, f in enumerate(np.maximum(hertz, 20.0)):
        nose_pressure, nose_flow = _radiation(_NOSE_CM2[-1], f), 1 + 0j
        for area in _NOSE_CM2[::-1]:
            nose_pressure, nose_flow = _back(
                nose_pressure, nose_flow, area, _NOSE_SECTION_CM, f, _NOSE_LOSS
            )
        nose_pressure, nose_flow = _back(nose_pressure, nose_flow, port_cm2, 1.5, f, _NOSE_LOSS)
        # What it takes, section by section backwards, to drive a unit of flow out of the lips.
        pressure, flow, out = _radiation(areas[-1], f), 1 + 0j, 1 + 0j
        for section in range(len(areas) - 1, -1, -1):
            pressure, flow = _back(pressure, flow, areas[section], section_cm, f, 1.0)
            if section == narrowest:
                # The cavity behind a narrow gap hardly sounds, and the gap's resistance damps.
                fricative[i] = 1 / (pressure + 0.3 * flow / areas[section])
            if section == port_section:
                flow, out = (
                    flow + nose_flow * pressure / nose_pressure,
                    out + pressure / nose_pressure,
                )
        voiced[i] = out / flow
    return voiced, fricative


@numba.njit(cache=True, fastmath=True)
def _back(
    pressure: complex, flow: complex, area: float, length: float, hertz: float, loss: float
) -> tuple[complex, complex]:
    """Pressure (over ρc) and flow at the near end of a lossy section, from those at its far end."""
    wave = 2 * np.pi / SOUND_CM_PER_S
    friction = loss * 1e-4 * np.sqrt(hertz / area) + 2e-5 / area**2
    series = (1j * wave * hertz + friction) * length / area
    walls = wave * _WALL_HZ**2 / (1j * hertz + 70.0)
    shunt = (1j * wave * hertz + walls + loss * 3e-3) * length * area
    # cosh and sinh by their series: a section is a small part of a wavelength.
    x = series * shunt
    even, odd = 1 + x / 2 * (1 + x / 12 * (1 + x / 30)), 1 + x / 6 * (1 + x / 20)
    return even * pressure + odd * series * flow, even * flow + odd * shunt * pressure


@numba.njit(cache=True, fastmath=True)
def _radiation(area: float, hertz: float) -> complex:
    """The impedance of a piston in a baffle, as a resistance beside an inertance."""
    inertance = 1j * 2 * np.pi * hertz / SOUND_CM_PER_S * 0.85 * np.sqrt(area / np.pi)
    return 1.44 * inertance / (1.44 + inertance) / area
