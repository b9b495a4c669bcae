"""The level set's shipped parameters. Kept apart, so that updating them reruns no search."""

import json
from pathlib import Path

from vtlib.segmentation.levelset import Parameters


def shipped_parameters() -> dict[str, Parameters]:
    """For each region, the best of the `full` search on timit-masks in notebook 02."""
    regions = json.loads(Path(__file__).with_name("levelset.json").read_bytes())
    return {region: Parameters(**values) for region, values in regions.items()}
