"""The options that decide a recording's result, and how that result remembers them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from vtlib.io import places
from vtlib.io.manifest import ACQUISITION
from vtlib.io.names import stem_of
from vtlib.io.pixels import PixelSize, sides_of
from vtlib.schema import InputError

PAIRED = ("paired_labels", "paired_audio")
FILES = ("tracing", "traced_on", "weights", "labels", "audio", *PAIRED)
# When an option changes, the remembered ones that described it or would overrule it are forgotten.
_DEPENDENTS = {
    "preset": ("pixel_mm", "fps"),
    "tracing": ("traced_on", "traced_frame", "traced_layout"),
    "labels": ("phone_tier", "word_tier"),
    "method": ("weights",),
    "weights": ("method",),
}


class Lost(NamedTuple):
    """Stands for a remembered file that cannot be found."""

    name: str


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those of `vtlib.analyse`. None means that the option is not given."""

    pixel_mm: PixelSize | None = None
    fps: float | None = None
    preset: str | None = None
    axes: str | None = None
    variable: str | None = None
    method: str | None = None
    tracing: str | Path | np.ndarray | xr.DataArray | None = None
    traced_on: str | Path | xr.DataArray | None = None
    traced_frame: int | None = None
    weights: str | Path | None = None
    labels: str | Path | None = None
    phone_tier: str | None = None
    word_tier: str | None = None
    audio: str | Path | None = None
    audio_offset: float | None = None
    contours: bool | None = None
    speaker: str | None = None
    visit: str | None = None
    traced_layout: tuple[str | None, str | None] | None = None
    """The axes and variable of `traced_on`, where a manifest's other row gives them."""
    paired_labels: Path | None = None
    paired_audio: Path | None = None
    """Files that a folder's layout gave it. They count only without `labels` and `audio`."""

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> "Options":
        """Those of `values` that are options, such as some arguments or a manifest's row."""
        given: dict[str, Any] = {f.name: values.get(f.name) for f in fields(cls)}
        paths = {k: Path(given[k]).expanduser() for k in FILES if isinstance(given[k], str | Path)}
        given |= paths
        return cls(**given)

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def acquisition(self) -> dict[str, Any]:
        """The options of `vtlib.read_recording`."""
        return {name: getattr(self, name) for name in ACQUISITION}

    def over(self, earlier: "Options") -> "Options":
        """These options, with the `earlier` ones where none is given."""
        given = self.given()
        changed = [k for k in given.keys() & _DEPENDENTS if _differ(given[k], getattr(earlier, k))]
        forgotten: dict[str, Any] = {name: None for k in changed for name in _DEPENDENTS[k]}
        return replace(earlier, **forgotten | given)

    def refuse_lost(self, result: Path) -> None:
        for name, value in vars(self).items():
            if isinstance(value, Lost):
                option = name.removeprefix("paired_").replace("_", "-")
                raise InputError(
                    f"{result} was made with --{option} {value.name}, which cannot "
                    "be found. Give that option again, or --fresh to forget the earlier options."
                )

    def plain_values(self) -> dict[str, Any]:
        """All but the files, in one spelling. What only says the default is left out."""
        values = {k: v for k, v in self.given().items() if k not in FILES}
        kinds: dict[str, Any] = {"pixel_mm": sides_of, "fps": float, "traced_frame": int}
        values |= {name: kind(values[name]) for name, kind in kinds.items() if name in values}
        defaults = {"method": "network", "contours": False, "audio_offset": 0}
        return {k: v for k, v in values.items() if v != defaults.get(k)}

    def to_attrs(self, recording: Path | None, result: Path) -> dict[str, str]:
        routes = {"recording": places.routes_to(recording, result.parent)} if recording else {}
        for name in self.given().keys() & FILES:
            file, routes[name] = getattr(self, name), []
            if isinstance(file, Path):
                # The last route is from the recording, and holds if their folder is renamed.
                near = places.routes_to(file, (recording or result).parent)[0]
                routes[name] = [*places.routes_to(file, result.parent), near]
        return {
            "options": json.dumps(self.plain_values(), default=float),
            "files": json.dumps(routes, sort_keys=True),
        }

    @classmethod
    def of_result(cls, attrs: Mapping[str, Any], result: Path, recording: Path | None) -> "Options":
        if "options" not in attrs:
            return _of_first_release(attrs, recording)
        values = json.loads(attrs["options"])
        for name, routes in json.loads(attrs["files"]).items():
            if name in FILES:
                values[name] = (
                    places.follow(routes[:-1], result.parent)
                    or places.follow(routes[-1:], (recording or result).parent)
                    or Lost(routes[0][-1] if routes else "(an array)")
                )
        return cls.among(values)


def _differ(given: Any, earlier: Any) -> bool:
    if isinstance(given, Path) and isinstance(earlier, Path):
        return places.real_path(given) != places.real_path(earlier)
    return not (isinstance(given, str) and given == earlier)


_FIRST_WEIGHTS = "d864c8f1db0a22b42c536618afbbae08eeba43ed91ee09c98e21e1dbc5c3344c"


def _of_first_release(attrs: Mapping[str, Any], recording: Path | None) -> Options:
    """Results of 0.1 say what was used, but name only the files, which are looked for nearby."""
    values = {k: attrs.get(k) for k in ("axes", "variable", "method", "speaker", "visit")}
    values |= {"audio_offset": attrs.get("audio_offset"), "contours": attrs.get("has_contours")}
    sides = [attrs.get(f"pixel_{side}_mm", attrs.get("pixel_mm")) for side in ("width", "height")]
    for name, value in (("pixel_mm", sides), ("fps", attrs.get("fps"))):
        source = attrs.get(f"{name}_source", "").partition(";")[0]
        if source == "given":
            values[name] = value
        elif source.startswith("preset "):
            values["preset"] = source.removeprefix("preset ")
    names = {}
    if attrs.get("weights_sha256") not in (None, _FIRST_WEIGHTS):
        values["weights"] = Lost(attrs["weights"])
    corrected = attrs.get("corrected_frames", "").split()
    if "tracing" in attrs and attrs["tracing"].split(".")[0].removeprefix("frame") not in corrected:
        names["tracing"], values["traced_frame"] = attrs["tracing"], attrs["traced_frame"]
        names |= {"traced_on": attrs["traced_on"]} if attrs["traced_on"] != attrs["source"] else {}
    tokens = attrs.get("tokens", "none")
    if (name := tokens.removeprefix("the sound of ")) not in ("none", attrs.get("source")):
        names["labels" if name == tokens else "audio"] = name
    for option, name in names.items():
        beside = recording and recording.absolute().parent / name
        if option in ("labels", "audio") and recording and Path(name).stem == stem_of(recording):
            option = f"paired_{option}"  # it was probably found, and not given
        values[option] = beside if beside and beside.exists() else Lost(name)
    return Options.among(values)
