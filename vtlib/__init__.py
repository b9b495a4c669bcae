"""MRI of the vocal tract: segmentation and airway widths in millimetres."""

import lazy_loader

# The names are in __init__.pyi, and load on first use: the command starts without numba or torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
