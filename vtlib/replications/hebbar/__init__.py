"""Hebbar et al. (2020): contours from a per-frame network, and from a ConvLSTM."""
