from . import thinning as thinning
from .profile import distance_function as distance_function
