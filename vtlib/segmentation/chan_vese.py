"""The Chan-Vese level set, compiled."""

import numba
import numpy as np

_HALF, _ONE, _ZERO = np.float32(0.5), np.float32(1), np.float32(0)
_ETA = np.float32(1e-16)


def chan_vese(
    image: np.ndarray,
    start: np.ndarray,
    *,
    mu: float,
    lambda1: float,
    lambda2: float,
    dt: float,
    iterations: int = 150,
    tolerance: float = 1e-3,
) -> np.ndarray:
    """Evolve the level set `start`, positive inside, on `image`, and return it.

    This minimises equation 3.1 of van Leeuwen (2019) by the semi-implicit step of Getreuer (2012,
    equation 22), with the parameters, scaling and stopping rule of
    `skimage.segmentation.chan_vese`. It works in float32 and does not track the energy.
    """
    if image.shape != start.shape:
        raise ValueError(f"The image is {image.shape} but the start is {start.shape}.")
    weights = np.array([mu, lambda1, lambda2, dt], np.float32)
    image, start = (np.ascontiguousarray(array, np.float32) for array in (image, start))
    # NumPy finds these several times faster than compiled code does.
    low, span = image.min(), np.ptp(image)
    return _evolve(image, low, span, start, weights, iterations, float(tolerance))


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _evolve(
    image: np.ndarray,
    low: np.float32,
    span: np.float32,
    start: np.ndarray,
    weights: np.ndarray,
    iterations: int,
    tolerance: float,
) -> np.ndarray:
    # With a one-pixel margin, the whole image is one flat loop that the compiler vectorises.
    height, width = image.shape
    stride = width + 2
    phi = np.zeros((height + 2, stride), np.float32)
    grey, counted, updated = phi.copy(), phi.copy(), phi.copy()
    scale = _ONE / span if span > 0 else _ZERO
    total = inside = inside_sum = 0.0
    for y in range(height):
        for x in range(width):
            value = (image[y, x] - low) * scale
            phi[y + 1, x + 1], grey[y + 1, x + 1], counted[y + 1, x + 1] = start[y, x], value, 1
            total += value
            if start[y, x] > 0:
                inside += 1
                inside_sum += value
    for _ in range(iterations):
        _repeat_edges(phi)
        mean_inside = np.float32(inside_sum / max(inside, 1))
        mean_outside = np.float32((total - inside_sum) / max(image.size - inside, 1))
        inside, inside_sum, change = _step(
            phi.ravel(),
            updated.ravel(),
            grey.ravel(),
            counted.ravel(),
            stride,
            weights,
            mean_inside,
            mean_outside,
        )
        phi, updated = updated, phi
        if change <= tolerance**2 * image.size:
            break
    return phi[1:-1, 1:-1].copy()


@numba.njit(cache=True)
def _repeat_edges(phi: np.ndarray) -> None:
    rows, columns = phi.shape
    for y in range(1, rows - 1):
        phi[y, 0], phi[y, columns - 1] = phi[y, 1], phi[y, columns - 2]
    for x in range(columns):
        phi[0, x], phi[rows - 1, x] = phi[1, x], phi[rows - 2, x]


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _step(
    phi: np.ndarray,
    updated: np.ndarray,
    grey: np.ndarray,
    counted: np.ndarray,
    stride: int,
    weights: np.ndarray,
    mean_inside: np.float32,
    mean_outside: np.float32,
) -> tuple[float, float, float]:
    """One update. Returns the pixels inside, their summed grey, and the squared change."""
    mu, lambda1, lambda2, dt = weights[0], weights[1], weights[2], weights[3]
    up, left, centre = phi, phi[stride - 1 :], phi[stride:]
    right, down = phi[stride + 1 :], phi[2 * stride :]
    updated, grey, counted = updated[stride:], grey[stride:], counted[stride:]
    inside = inside_sum = change = _ZERO
    for i in range(len(down)):
        here = centre[i]
        to_right, to_left = right[i] - here, left[i] - here
        to_down, to_up = down[i] - here, up[i] - here
        slope_x, slope_y = _HALF * (to_right - to_left), _HALF * (to_down - to_up)
        across_x, across_y = _ETA + slope_y * slope_y, _ETA + slope_x * slope_x
        c_right = _ONE / np.sqrt(across_x + to_right * to_right)
        c_left = _ONE / np.sqrt(across_x + to_left * to_left)
        c_down = _ONE / np.sqrt(across_y + to_down * to_down)
        c_up = _ONE / np.sqrt(across_y + to_up * to_up)
        curvature = to_right * c_right + to_left * c_left + to_down * c_down + to_up * c_up
        off_inside, off_outside = grey[i] - mean_inside, grey[i] - mean_outside
        fit = lambda2 * off_outside * off_outside - lambda1 * off_inside * off_inside
        # Getreuer's quotient, rearranged to give the increment: one division, and no
        # cancellation where the level set is flat and the c's are huge.
        damping = _ONE + here * here + mu * dt * (c_right + c_left + c_down + c_up)
        increment = counted[i] * dt * (mu * curvature + fit) / damping
        updated[i] = here + increment
        is_inside = counted[i] if here + increment > _ZERO else _ZERO
        inside += is_inside
        inside_sum += is_inside * grey[i]
        change += increment * increment
    return float(inside), float(inside_sum), float(change)
