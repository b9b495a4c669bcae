"""A square of pixels laid on a frame at any place, tilt, facing and scale."""

import cv2
import numpy as np


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def zoom(x: float, y: float | None = None) -> np.ndarray:
    return np.diag([x, x if y is None else y, 1.0])


def turn(degrees: float) -> np.ndarray:
    return np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, 1), [0, 0, 1]])


class Window:
    """`side` pixels of `step_mm`, centred on the origin of `to_image` (3 × 3, mm to image mm)."""

    def __init__(
        self,
        to_image: np.ndarray,
        side: int,
        step_mm: float,
        frame_shape: tuple[int, ...],
        pixel_mm: float,
    ) -> None:
        middle = (side - 1) / 2
        self._to_frame = zoom(1 / pixel_mm) @ to_image @ zoom(step_mm) @ shift(-middle, -middle)
        self._side, self._frame_size = side, frame_shape[::-1]
        # Frames that are finer than the window are averaged down first, or they would alias.
        frame_px_per_px = np.sqrt(abs(np.linalg.det(self._to_frame)))
        self._small_size = [max(round(n / max(frame_px_per_px, 1)), 1) for n in self._frame_size]
        ratios = np.divide(self._small_size, self._frame_size)
        self._to_small = shift(-0.5, -0.5) @ zoom(*ratios) @ shift(0.5, 0.5) @ self._to_frame

    def cut(
        self,
        image: np.ndarray,
        offset: tuple[float, float] = (0, 0),
        interpolation: int = cv2.INTER_CUBIC,
    ) -> np.ndarray:
        """What the window shows of a frame, when moved by `offset` of its own pixels."""
        small = cv2.resize(image.astype(np.float32), self._small_size, interpolation=cv2.INTER_AREA)
        return cv2.warpAffine(
            small,
            (self._to_small @ shift(*offset))[:2],
            (self._side, self._side),
            flags=interpolation | cv2.WARP_INVERSE_MAP,
        )

    def paste(self, planes: np.ndarray, offset: tuple[float, float] = (0, 0)) -> np.ndarray:
        """Planes of the window on the frame's grid. Beyond the window, its edge repeats."""
        transform = (self._to_frame @ shift(*offset))[:2]
        return np.array(
            [
                cv2.warpAffine(plane, transform, self._frame_size, borderMode=cv2.BORDER_REPLICATE)
                for plane in planes
            ]
        )

    def covers(self) -> np.ndarray:
        """Which of the frame's pixels lie inside the window."""
        inside = np.pad(np.ones((self._side - 2,) * 2, np.float32), 1)
        return self.paste(inside[None])[0] > 0.5
