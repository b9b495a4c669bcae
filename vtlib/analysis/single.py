"""`analyse`: one recording, streamed through segmentation and the measurements."""

import itertools
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from tqdm.auto import tqdm

from vtlib.analysis import tidy
from vtlib.analysis.corrections import corrections_folder, drawn_on
from vtlib.analysis.labelling import TOKEN_VARIABLES, token_variables
from vtlib.analysis.plan import Options, Plan, plan
from vtlib.articulation import constrictions
from vtlib.distance import distance_function
from vtlib.io.frame_rate import preset_of_size
from vtlib.io.names import printable, stem_of
from vtlib.io.netcdf import open_results, write_results
from vtlib.io.pixels import on_own_grid
from vtlib.schema import PRESETS, InputError
from vtlib.segmentation.pipeline import segment_chunks

VARIABLES = {
    *("regions", "distance", "interpolated", "anchor", "length", "quality"),
    *("constriction", "closed", "location", "contours", *TOKEN_VARIABLES),
}


def analyse(
    recording: str | Path | xr.DataArray,
    *,
    out: str | Path | None = None,
    tables: bool = True,
    profiles: bool = False,
    progress: bool = True,
    **options: Any,
) -> xr.Dataset:
    """Segment a recording and measure its airway, with one row of ``time`` for every frame.

    For many recordings, and a report, use `vtlib.analyse_all`.

    Parameters
    ----------
    recording
        A file or a folder of frames, or an array from `vtlib.read_recording`.
    out
        A folder for ``<stem>.nc``. With it, frames stream to disk, so the recording may be of
        any length, and the result is that file, opened lazily. One that is up to date is kept.
    tables, profiles
        Whether to put this recording's rows into ``frames.csv`` and ``tokens.csv`` in `out`, and
        also into ``profiles.csv``.
    pixel_mm, fps, preset, axes, variable
        As in `vtlib.read_recording`, for a file.
    method, tracing, traced_on, traced_frame, weights
        As in `vtlib.segment`.
    labels, phone_tier, word_tier
        A label file, as in `vtlib.io.read_tokens`. By default it is the one beside the video with
        the same stem. With none, tokens are cut from the sound.
    audio, audio_offset
        The sound, if it is neither in the video nor beside it; and the time in the video, in
        seconds, at which the sound and the labels start.
    contours
        Whether to add those of `vtlib.detect_contours`, and ``<stem>_contours.mp4`` to `out`.
    speaker, visit
        Names for the tables.

    Returns
    -------
    Dataset
        ``regions``, as from `vtlib.segment`, the variables of `vtlib.distance_function` and
        `vtlib.constrictions`, and the tokens.
    """
    if profiles and (out is None or not tables):
        raise InputError("profiles.csv is one of the tables, so it needs `out` and `tables`.")
    if out is None:
        planned = plan(recording, Options(**options), None)
        result = xr.concat(
            list(_measure(planned, progress)), "time", "minimal", "minimal", "override"
        )
        mention_preset(planned, tract_length(result))
        return result
    source = recording if isinstance(recording, str | Path) else None
    name = Path(source or getattr(recording, "attrs", {}).get("source", "recording")).expanduser()
    path = Path(out).expanduser() / f"{printable(stem_of(name))}.nc"
    planned = plan(recording, Options(**options), path)
    if tables:
        tidy.refuse_foreign_tables(path.parent, profiles=profiles)
    bring_up_to_date(path, planned, progress=progress)
    mention_preset(planned, stored_length(path))
    if tables:
        tidy.write_tables([path], path.parent, profiles=profiles)
    return open_results(path)


def bring_up_to_date(path: Path, planned: Plan, *, progress: bool) -> None:
    earlier = earlier_result(path, planned)
    if is_current(path, planned, earlier):
        return
    source = planned.attrs["source_sha256"]

    def measured() -> Iterator[xr.Dataset]:
        yield from _measure(planned, progress)
        # Only now, so that a failure leaves the earlier result in its place.
        if (owner := drawn_on(path)) not in (None, source):
            _set_aside(corrections_folder(path), owner)
        if earlier and earlier["source_sha256"] != source:
            _set_aside(path, earlier["source_sha256"])
        if earlier.get("contours"):
            overlay_path(path).unlink(missing_ok=True)

    write_results(path, measured())
    if planned.contours:
        from vtlib.plots.contours import write_overlay

        with open_results(path) as result:
            times = result["time"].values
            fps = 1 / float(times[1] - times[0]) if len(times) > 1 else 1
            write_overlay(overlay_path(path), planned.chunks(), result["contours"], fps)


def _set_aside(path: Path, source_sha256: str) -> None:
    """Its recording was overwritten, so this may be all that is left of it."""
    names = (f"{path.stem}-{source_sha256[:8]}{'+' * n}{path.suffix}" for n in itertools.count())
    kept = next(p for name in names if not (p := path.parent / "replaced" / name).exists())
    kept.parent.mkdir(exist_ok=True)
    path.rename(kept)
    logging.getLogger(__name__).warning("The recording has changed, so %s is now %s.", path, kept)


def check_start(planned: Plan) -> float:
    """Segment a few frames of each chunk until a vocal tract is found, and give its length."""
    for _, regions in segment_chunks((chunk[::16] for chunk in planned.chunks()), planned.setup):
        if regions.notnull().any():
            return tract_length(distance_function(regions))
    return np.nan


def tract_length(measures: xr.Dataset) -> float:
    return float(measures["length"].to_series().dropna().median())


def stored_length(path: Path) -> float:
    with open_results(path) as result:
        return tract_length(result)


def mention_preset(planned: Plan, length_mm: float) -> None:
    """A wrong pixel size cannot be told from a small or large head, so it is only pointed out."""
    name, pixel_mm = preset_of_size(planned.own_grid[0]), planned.attrs["pixel_mm"]
    if name and planned.attrs.get("pixel_mm_source", "").startswith("given"):
        usual = PRESETS[name].pixel_mm
        if not np.isclose(pixel_mm, usual, rtol=0.01):
            logging.getLogger(__name__).warning(
                f"{planned.attrs['source']}: at {pixel_mm:.3g} mm per pixel, the vocal tract is "
                f"{length_mm:.0f} mm long. The preset {name} has frames of this size with "
                f"{usual:.3g} mm per pixel, which would make it "
                f"{length_mm * usual / pixel_mm:.0f} mm."
            )


def earlier_result(path: Path, planned: Plan) -> dict[str, Any]:
    """The attributes of this recording's result in `path`. Anything else there is refused.

    Visits often reuse file names, and a second one must not wipe out the first's results.
    """
    if blocked := next((folder for folder in path.parents if folder.is_file()), None):
        raise InputError(f"--out must be a folder, and {blocked} is a file.")
    earlier: dict[str, Any] = {}
    if path.exists():
        try:
            with open_results(path) as existing:
                if set(existing.data_vars) <= VARIABLES:
                    earlier = {**existing.attrs, "contours": "contours" in existing}
        except OSError:
            pass
        keys = ("source_sha256", "source_place_sha256")
        if not any(key in earlier and earlier[key] == planned.attrs.get(key) for key in keys):
            raise InputError(
                f"{path} exists, and holds something other than the result of this "
                f"{planned.attrs['source']}. Choose another --out, or delete that file."
            )
    if planned.contours and overlay_path(path).exists() and not earlier.get("contours"):
        raise InputError(f"{overlay_path(path)} exists. Choose another --out, or delete it.")
    return earlier


def is_current(path: Path, planned: Plan, earlier: dict[str, Any]) -> bool:
    same = earlier.get("settings_sha256") == planned.attrs["settings_sha256"]
    return same and (overlay_path(path).exists() or not planned.contours)


def overlay_path(result: Path) -> Path:
    return result.with_name(f"{result.stem}_contours.mp4")


def _measure(planned: Plan, progress: bool) -> Iterator[xr.Dataset]:
    timeless, done = token_variables(planned.tokens).assign_attrs(planned.attrs), 0
    # `disable=None` leaves the bar out of logs and pipes.
    shown = {"desc": planned.attrs["source"], "disable": None if progress else True}
    with tqdm(total=planned.count, unit="frame", leave=False, **shown) as bar:
        for frames, regions in segment_chunks(planned.chunks(), planned.setup):
            for number, given in planned.corrected.items():
                if 0 <= number - done < len(regions):
                    regions.values[number - done], regions["quality"].values[number - done] = (
                        given,
                        0,
                    )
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
