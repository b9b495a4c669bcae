"""Named contours of the articulators: the networks of Hebbar et al., and our own naming."""
