"""The outlines of the regions, cut into twelve named contours."""
