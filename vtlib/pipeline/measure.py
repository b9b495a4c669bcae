"""One planned recording, streamed through segmentation and the measurements."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from tqdm.auto import tqdm

from vtlib.articulation.constriction import constrictions
from vtlib.distance import distance_function
from vtlib.io.pixels import on_own_grid
from vtlib.pipeline.plan import Plan
from vtlib.schema import token_variables
from vtlib.segmentation.pipeline import segment_chunks


def measure(planned: Plan, progress: bool) -> Iterator[xr.Dataset]:
    """The result, a chunk of frames at a time."""
    timeless, done = token_variables(planned.tokens).assign_attrs(planned.attrs), 0
    # `disable=None` leaves the bar out of logs and pipes.
    shown = {"desc": planned.attrs["source"], "disable": None if progress else True}
    with tqdm(total=planned.count, unit="frame", leave=False, **shown) as bar:
        for frames, regions in segment_chunks(planned.chunks(), planned.setup):
            for number, corrected in planned.corrected.items():
                if 0 <= (row := number - done) < len(regions):
                    regions.values[row], regions["quality"].values[row] = corrected, 0
            profile = distance_function(regions, gridlines=True)
            narrowest = constrictions(regions, frames, profile=profile)
            profile = profile.drop_vars(["gridline", "end", "axis"])
            if planned.contours:
                from vtlib.contours.naming import name_outlines  # slow to import

                profile["contours"] = name_outlines(regions)
            stored = on_own_grid(regions.drop_vars("quality"), *planned.own_grid)
            yield timeless.assign({**profile, **narrowest, "regions": stored})
            done += len(regions)
            bar.update(len(regions))


def first_lengths(planned: Plan) -> np.ndarray:
    """Segment a few frames of each chunk until a vocal tract is found, and give its lengths."""
    for _, regions in segment_chunks((chunk[::16] for chunk in planned.chunks()), planned.setup):
        if regions.notnull().any():
            return distance_function(regions)["length"].values
    return np.empty(0)
