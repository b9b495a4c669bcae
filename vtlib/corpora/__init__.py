"""Public corpora of real speakers: fetched by checksum, never shipped.

Each loader module gives times in seconds and points as (x, y) in mm on its recording's grid.
"""

from vtlib.corpora import (
    artspeech_stills,
    rainbow,
    span_tracks,
    timit_contours,
    timit_masks,
    timit_polygons,
    vcv,
)
from vtlib.corpora.registry import CORPORA
from vtlib.corpora.store import fetch, present
from vtlib.corpora.studies import study

__all__ = [
    "CORPORA",
    "artspeech_stills",
    "fetch",
    "present",
    "rainbow",
    "span_tracks",
    "study",
    "timit_contours",
    "timit_masks",
    "timit_polygons",
    "vcv",
]
