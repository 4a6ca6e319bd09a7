"""Keras models and the one training loop."""
