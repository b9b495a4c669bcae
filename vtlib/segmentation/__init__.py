"""The three regions around the airway, found in each frame."""

from vtlib.segmentation.pipeline import segment

__all__ = ["segment"]
