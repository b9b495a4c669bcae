"""Van Leeuwen (2019). Its distance function is `vtlib.distance.thinning`."""
