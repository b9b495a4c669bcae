"""The vocal tract distance function (van Leeuwen 2019, chapter 4)."""

from vtlib.distance.profile import distance_function

__all__ = ["distance_function"]
