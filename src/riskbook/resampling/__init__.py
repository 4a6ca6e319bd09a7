"""Seeds, splits, and the runner of repeated experiments with its cache."""
