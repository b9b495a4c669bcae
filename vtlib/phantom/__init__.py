"""A simulated speaker with exact truth: one articulatory model, seen by real-time MRI."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
