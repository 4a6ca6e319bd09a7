"""Stiglic and colleagues (2015): the published recipe, its experiments and its tables."""
