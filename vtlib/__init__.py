"""MRI of the vocal tract: segmentation and airway widths in millimetres."""
