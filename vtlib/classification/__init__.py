"""Naming the phoneme in an image: the thesis's network, and our own classifier."""
