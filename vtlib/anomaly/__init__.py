"""Anomalies in the tongue's motion: the detector of Liu et al., and our own."""

from vtlib.anomaly.case import Case
from vtlib.anomaly.cohort import read_cohort
from vtlib.anomaly.joint_detector import JointDetector
from vtlib.anomaly.motion_detector import MotionDetector
from vtlib.anomaly.translation_detector import TranslationDetector

__all__ = ["Case", "JointDetector", "MotionDetector", "TranslationDetector", "read_cohort"]
