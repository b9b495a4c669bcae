"""MRI of the vocal tract: segmentation and airway widths in millimetres."""

from typing import TYPE_CHECKING

import lazy_loader

# Read by type checkers and editors, and by the runner to find what a notebook depends on.
if TYPE_CHECKING:
    from vtlib.analysis import analyse as analyse
    from vtlib.analysis.batch import analyse_all as analyse_all
    from vtlib.analysis.contouring import detect_contours as detect_contours
    from vtlib.analysis.corrections import export_frame as export_frame
    from vtlib.analysis.phonemes import PhonemeClassifier as PhonemeClassifier
    from vtlib.analysis.report import view as view
    from vtlib.analysis.visits import compare as compare
    from vtlib.articulation import constrictions as constrictions
    from vtlib.distance import distance_function as distance_function
    from vtlib.io import read_recording as read_recording
    from vtlib.schema import InputError as InputError
    from vtlib.segmentation import segment as segment

# Each name loads on first use, so that the command starts without numba or torch.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "analysis": ["analyse"],
        "analysis.batch": ["analyse_all"],
        "analysis.contouring": ["detect_contours"],
        "analysis.corrections": ["export_frame"],
        "analysis.report": ["view"],
        "analysis.phonemes": ["PhonemeClassifier"],
        "analysis.visits": ["compare"],
        "articulation": ["constrictions"],
        "distance": ["distance_function"],
        "io": ["read_recording"],
        "schema": ["InputError"],
        "segmentation": ["segment"],
    },
)
