"""Copy number: segments, bins and values by gene."""
