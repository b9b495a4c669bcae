"""MRI of the vocal tract: segmentation and airway widths in millimetres."""

import lazy_loader

__version__ = "0.2.0"

# Each name of __init__.pyi loads on first use, so that the command starts without numba or torch.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
_modules = "anomaly articulation compendium corpora distance io metrics phantom plots schema"
__all__ = [name for name in _names if name not in _modules.split()]
