"""Running the notebooks, and publishing what they find. Notebooks use the two names below."""

from vtlib.compendium.literature import published
from vtlib.compendium.results import Results

__all__ = ["Results", "published"]
