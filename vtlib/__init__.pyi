from .analysis import analyse
from .distance import distance_function
from .io import read_recording
from .schema import InputError
from .segmentation import segment

__all__ = ["InputError", "analyse", "distance_function", "read_recording", "segment"]
