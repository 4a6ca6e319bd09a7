"""Interpretable clinical risk models.

Each name is imported on first use, so ``import riskbook`` is quick and TensorFlow loads only
when a network is trained.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from riskbook.explain.fdr import local_fdr as local_fdr
    from riskbook.explain.impacts import explain as explain
    from riskbook.explain.uncertainty import average_log_pot as average_log_pot
    from riskbook.explain.uncertainty import heterogeneity_test as heterogeneity_test
    from riskbook.explain.uncertainty import tendency_intervals as tendency_intervals
    from riskbook.lasso.glinternet import GlinternetClassifier as GlinternetClassifier
    from riskbook.lasso.logic import LogicLassoClassifier as LogicLassoClassifier
    from riskbook.networks.dense import DenseClassifier as DenseClassifier
    from riskbook.networks.dense import MultiInputClassifier as MultiInputClassifier
    from riskbook.networks.inner import InnerClassifier as InnerClassifier
    from riskbook.networks.regressor import InnerRegressor as InnerRegressor
    from riskbook.study.saving import load as load
    from riskbook.study.saving import save as save
    from riskbook.tabular.reading import read_table as read_table

__version__ = "0.1.0"

_HOMES = {
    "DenseClassifier": "networks.dense",
    "GlinternetClassifier": "lasso.glinternet",
    "InnerClassifier": "networks.inner",
    "InnerRegressor": "networks.regressor",
    "LogicLassoClassifier": "lasso.logic",
    "MultiInputClassifier": "networks.dense",
    "average_log_pot": "explain.uncertainty",
    "heterogeneity_test": "explain.uncertainty",
    "load": "study.saving",
    "local_fdr": "explain.fdr",
    "read_table": "tabular.reading",
    "save": "study.saving",
    "tendency_intervals": "explain.uncertainty",
}
__all__ = [*_HOMES, "explain"]


def __getattr__(name: str) -> Any:
    if name == "explain":
        return import_module("riskbook.explain")
    if name not in _HOMES:
        raise AttributeError(f"module 'riskbook' has no attribute {name!r}")
    return getattr(import_module(f"riskbook.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
