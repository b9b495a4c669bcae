"""A simulated speaker with exact truth: one articulatory model, seen by real-time MRI."""

from vtlib.phantom import tagged
from vtlib.phantom.motion import STYLES, pose_of
from vtlib.phantom.phones import PHONES, SUSTAINED_CONSONANTS, SUSTAINED_VOWELS
from vtlib.phantom.pose import ARTICULATORS, Pose
from vtlib.phantom.sentences import SENTENCES
from vtlib.phantom.simulation import simulate, simulate_poses
from vtlib.phantom.speaker import Speaker
from vtlib.phantom.tasks import PASSAGE, TASKS, Task, tokens_of
from vtlib.phantom.truth import Geometry, exact_geometry
from vtlib.phantom.voice import formants, speak
from vtlib.schema import CONTOURS

__all__ = [
    "ARTICULATORS",
    "CONTOURS",
    "PASSAGE",
    "PHONES",
    "SENTENCES",
    "STYLES",
    "SUSTAINED_CONSONANTS",
    "SUSTAINED_VOWELS",
    "TASKS",
    "Geometry",
    "Pose",
    "Speaker",
    "Task",
    "exact_geometry",
    "formants",
    "pose_of",
    "simulate",
    "simulate_poses",
    "speak",
    "tagged",
    "tokens_of",
]
