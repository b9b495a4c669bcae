"""Anomalies in the tongue's motion: our detectors, and that of Liu et al."""

import importlib
from typing import Any

from vtlib.anomaly.case import Case
from vtlib.anomaly.cohort import read_cohort
from vtlib.anomaly.joint_detector import JointDetector
from vtlib.anomaly.motion_detector import MotionDetector

__all__ = ["Case", "JointDetector", "MotionDetector", "TranslationDetector", "read_cohort"]


def __getattr__(name: str) -> Any:
    # On first use, since the published detector builds on this package, and needs torch.
    if name == "TranslationDetector":
        return importlib.import_module("vtlib.replications.liu.detector").TranslationDetector
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
