"""Write vtlib/contours/template.json from the phantom's average outlines.

Running this after a change to the phantom changes every user's contours, so score them again.
"""

import json
from pathlib import Path

import numpy as np

from vtlib.contours import template
from vtlib.contours.template import ORDERS, STEP_MM, Template
from vtlib.geometry import arc_length
from vtlib.phantom.anatomy import build_shape
from vtlib.phantom.motion import pose_of
from vtlib.phantom.phones import PHONES
from vtlib.phantom.speaker import Speaker
from vtlib.schema import CONTOURS, REGIONS

SEEDS = range(1000, 1040)  # the notebooks and tests use seeds under 1000
# People differ from the phantom by more than phantoms differ from each other.
LEAST_SPREAD_MM = 4.0


def templates() -> tuple[Template, ...]:
    speakers = [Speaker.from_seed(seed) for seed in SEEDS]
    shapes = [
        build_shape(s, pose_of(s, p)).contours for s, p in zip(speakers, PHONES, strict=False)
    ]
    lines = {name: np.array([shape[name] for shape in shapes]) for name in CONTOURS}
    top = lines["nasal_cavity"].shape[1] * 3 // 4
    parts = [[lines[name] for name in order] for order in ORDERS]
    parts[0][0], parts[0][-1] = lines["nasal_cavity"][:, top:], lines["nasal_cavity"][:, : top + 1]
    return tuple(map(_averaged, parts))


def _averaged(parts: list[np.ndarray]) -> Template:
    """`parts` are ``(shape, point, axis)``, and each ends where the next begins."""
    outlines = np.concatenate([part[:, :-1] for part in parts], axis=1)
    tangents = np.gradient(outlines, axis=1)
    heading = (tangents / (np.linalg.norm(tangents, axis=2, keepdims=True) + 1e-9)).mean(axis=0)
    spread = np.hypot(np.linalg.norm(outlines.std(axis=0), axis=1), LEAST_SPREAD_MM)
    columns = np.column_stack([outlines.mean(axis=0), spread, heading])
    along = arc_length(columns[:, :2])
    even = np.column_stack(
        [np.interp(np.arange(0, along[-1], STEP_MM), along, c) for c in columns.T]
    )
    firsts = np.cumsum([0, *(part.shape[1] - 1 for part in parts)]).clip(max=len(along) - 1)
    return Template(
        even[:, :2].copy(), even[:, 2].copy(), even[:, 3:].copy(), along[firsts] / STEP_MM
    )


if __name__ == "__main__":
    stored = {
        region: {field: values.round(6).tolist() for field, values in outline._asdict().items()}
        for region, outline in zip(REGIONS, templates(), strict=True)
    }
    Path(template.__file__).with_suffix(".json").write_text(json.dumps(stored) + "\n")
