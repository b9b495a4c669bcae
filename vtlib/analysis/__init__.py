"""A recording in, measurements out."""

from vtlib.analysis.single import analyse

__all__ = ["analyse"]
