"""Checking results by eye, and correcting them."""
