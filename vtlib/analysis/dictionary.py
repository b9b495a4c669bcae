"""The data dictionary: every column of the tidy tables, in order."""

import pandas as pd

from vtlib.schema import SITES

_RECORDING = {
    "recording": "the path of the recording's .nc file from this table, without the ending",
    "speaker": "as in the manifest",
    "visit": "as in the manifest",
}
_TOKEN = {
    "token": "the token's number in its recording, from 0",
    "word": "the word label",
    "phone": "the phone label, as in the label file",
}
_FRAME = {
    "frame": "the frame's number, from 0",
    "time_s": "time from the first frame",
    **_TOKEN,
    "quality": "0 for a sound frame, else a sum of flags",
}
_GAP = "the narrowest gap at the {site} site"
_LOCATION = (
    "how far along the tract behind the palatal anchor the {site} gap is; in front is below 0"
)
_GESTURE = "the token's {site} {gesture}"

# For each table: its own columns, then those that repeat for each site.
_TABLES = {
    "frames": (
        {
            **_FRAME,
            "flags": "the names of those flags",
            "length_mm": "from the lips to the larynx",
            "anchor_mm": "from the lips to the anchor, a fixed point on the hard palate",
        },
        {
            "mm": f"{_GAP}; 0 is contact",
            "closed": "whether there is contact at the {site} site",
            "location_mm": _LOCATION,
        },
    ),
    "tokens": (
        {
            **_TOKEN,
            "start_s": "when the token starts",
            "end_s": "when it ends",
            "frames": "how many frames it has; 0 outside the recording",
            "flagged_frames": "how many of them have a quality flag",
            "quality": "the sum of every flag that one of them has; empty with no frames",
            "flags": "the names of those flags",
            "place": "of lips, alveolar, palatal and velar, the site with the strongest gesture",
        },
        {
            "mid_mm": f"{_GAP}, at the token's middle",
            "min_mm": f"{_GAP}, at its least in the token",
            "closed": "whether there is contact at the {site} site in any frame of the token",
            "location_mm": f"{_LOCATION}; taken when it is least",
            "onset_s": f"when {_GESTURE} reaches 20% of its peak velocity",
            "peak_velocity_s": f"when {_GESTURE} is fastest",
            "peak_velocity_mm_per_s": f"how fast {_GESTURE} then is",
            "maximum_s": f"when {_GESTURE} is greatest",
            "release_s": f"when the return from {_GESTURE} reaches 20% of its peak velocity",
        },
    ),
    "profiles": (
        {
            **_FRAME,
            "station_mm": "along the centreline from the lips",
            "from_anchor_mm": "along the centreline from the palatal anchor",
            "width_mm": "the airway's width",
            "interpolated": "whether that width was interpolated",
        },
        {},
    ),
}


def columns_of(table: str) -> dict[str, str]:
    """The meaning of each column of ``frames``, ``tokens`` or ``profiles``."""
    own, by_site = _TABLES[table]
    columns = {**_RECORDING, **own}
    for site in SITES:
        nasal = site == "velopharyngeal"
        for name, meaning in by_site.items():
            if not (nasal and name == "location_mm"):
                gesture = "opening" if nasal else "narrowing"
                columns[f"{site}_{name}"] = meaning.format(site=site, gesture=gesture)
    return columns


def data_dictionary() -> pd.DataFrame:
    rows = [(f"{t}.csv", *column) for t in _TABLES for column in columns_of(t).items()]
    table = pd.DataFrame(rows, columns=["table", "column", "meaning"])
    table.insert(2, "unit", table["column"].str.extract(r"_(mm_per_s|mm|s)$")[0])
    return table
