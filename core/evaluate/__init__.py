"""Generated data, noise and measures for experiments."""
