from vtlib.anomaly.case import Case as Case
from vtlib.anomaly.cohort import read_cohort as read_cohort
from vtlib.anomaly.joint_detector import JointDetector as JointDetector
from vtlib.anomaly.motion_detector import MotionDetector as MotionDetector
from vtlib.replications.liu.detector import TranslationDetector as TranslationDetector
