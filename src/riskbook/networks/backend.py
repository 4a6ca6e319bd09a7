"""Keras on TensorFlow, set up for many small fits: quiet, and one thread for each process."""

import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")

import keras
import tensorflow as tf

if keras.backend.backend() != "tensorflow":
    raise ImportError(
        f"riskbook trains with TensorFlow, but Keras is using {keras.backend.backend()}. Set the "
        "environment variable KERAS_BACKEND=tensorflow."
    )

__all__ = ["keras", "tf"]
