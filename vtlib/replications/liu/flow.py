"""Motion in the plane of a real-time recording, in the form that the translators take."""

import cv2
import numpy as np
import xarray as xr

from vtlib.schema import pixel_size


def flow_from(reference: np.ndarray, recording: xr.DataArray, *, side: int) -> np.ndarray:
    """Farnebäck's optical flow in mm to each frame, as ``(time, 2, side, side, 1)``."""

    def levelled(image: np.ndarray) -> np.ndarray:
        return np.float32(100 * np.sqrt(image / image.mean()))  # type: ignore[return-value]

    start, fields = levelled(reference), []
    for frame in recording.values:
        flow = cv2.calcOpticalFlowFarneback(start, levelled(frame), None, 0.5, 1, 5, 3, 5, 1.1, 0)
        fields.append(cv2.resize(flow, (side, side), interpolation=cv2.INTER_AREA).T)
    return np.array(fields)[..., None] * np.float32(pixel_size(recording))
