import matplotlib.pyplot as plt
import numpy as np

from vtlib.plots.frames import frame_grid
from vtlib.schema import make_recording


def test_a_cropped_frame_keeps_its_place_in_millimetres():
    frame = make_recording(np.ones((1, 40, 40)), pixel_mm=2, fps=1)[0]
    figure, [ax] = frame_grid({"crop": frame.sel(x=slice(10, 30))}, columns=3)
    assert (ax.get_xlim(), ax.get_ylim()) == ((9, 31), (79, -1))
    plt.close(figure)
