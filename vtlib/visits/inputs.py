"""The results of two visits, opened and checked for whether they can be compared."""

from collections.abc import Sequence
from pathlib import Path

import xarray as xr

from vtlib.io.netcdf import open_results
from vtlib.io.pixels import with_square_pixels
from vtlib.schema import InputError
from vtlib.study.collection import Study
from vtlib.study.results import result_names_in

Result = str | Path | xr.Dataset
Visit = Result | Sequence[Result] | Study


def open_visits(before: Visit, after: Visit) -> tuple[list[xr.Dataset], list[xr.Dataset]]:
    first, second = _results(before), _results(after)
    _refuse_unlike_methods([*first, *second])
    _refuse_copies(first)
    _refuse_copies(second)
    return first, second


def _results(visit: Visit) -> list[xr.Dataset]:
    if isinstance(visit, xr.Dataset):
        if "regions" not in visit or "quality" not in visit or "time" not in visit.dims:
            name = visit.encoding.get("source", "The dataset")
            raise InputError(f"{name} is not a result of `vtlib analyse`.")
        regions = with_square_pixels(visit["regions"])
        return [visit.drop_dims(["x", "y"]).assign(regions=regions)]
    if isinstance(visit, Study):
        visit = visit.open_results()
    if not isinstance(visit, str | Path):
        if not len(visit):
            raise InputError("A visit has no recordings.")
        return [result for each in visit for result in _results(each)]
    path = Path(visit).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    files = [path] if path.suffix == ".nc" else [path / f"{n}.nc" for n in result_names_in(path)]
    if not files:
        raise InputError(f"{path} holds no .nc result. Run `vtlib analyse` on each visit first.")
    return [result for file in files for result in _results(open_results(file))]


def _refuse_unlike_methods(results: Sequence[xr.Dataset]) -> None:
    """Methods differ by a millimetre or more, which would pass for a change in the speaker."""
    for what, settings in (
        ("methods", [r.attrs.get("method") for r in results]),
        ("weights", [r.attrs.get("weights_sha256") for r in results]),
        ("use of a tracing", ["tracing" in r.attrs for r in results]),
    ):
        if len(set(settings)) > 1:
            raise InputError(
                f"The recordings were segmented with different {what}, which would look like a "
                "change. Run `vtlib analyse` on both visits with the same version and options."
            )


def _refuse_copies(visit: Sequence[xr.Dataset]) -> None:
    """A copy would count as a repeat with no noise."""
    seen = set()
    for result in visit:
        key = result.attrs.get("source_sha256", id(result)), float(result["time"][0])
        if key in seen:
            name = result.attrs.get("source", "A recording")
            raise InputError(f"{name} is in one visit twice. Remove the copy.")
        seen.add(key)
