"""Metrics, calibration, baselines and comparisons."""
