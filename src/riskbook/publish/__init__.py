"""Profiles, papermill and Jupyter Book."""
