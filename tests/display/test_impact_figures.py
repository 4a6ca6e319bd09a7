import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import riskbook as rb
from riskbook.display import impacts, theme

X = pd.DataFrame({"age": np.arange(20, 120), "$\\x$": ["a"] * 60 + ["b"] * 37 + ["c"] * 3})
E = rb.explain(lambda p: p["age"] / 10 - (p["$\\x$"] == "b"), X, log_odds=True)


@pytest.fixture
def ax():
    figure, axes = theme.subplots()
    yield axes
    figure.canvas.draw()  # a label read as mathematics fails here
    plt.close(figure)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.integers(2, 30), min_size=2, max_size=200), st.integers(1, 20))
def test_no_bin_is_small_and_nobody_is_lost(values, least):
    e = rb.explain(lambda p: p["x"] ** 2, pd.DataFrame({"x": values}), {"x": 0}, log_odds=True)
    table = impacts.binned(e, "x", min_patients=least)
    assert (table["n"] >= least).all()
    assert table["n"].sum() == (len(values) if len(values) >= least else 0)
    np.testing.assert_allclose(table["impact_score"], table["value"].astype(float))


def test_a_rare_level_is_left_out_of_the_binned_figure(ax):
    impacts.plot_binned(ax, impacts.binned(E, "$\\x$"))
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["b"]


def test_the_binned_figure_has_a_point_for_each_bin_only(ax):
    impacts.plot_binned(ax, impacts.binned(E, "age"))
    assert max(len(line.get_xdata()) for line in ax.lines) == 9


def test_bars_are_the_patients_impacts(ax):
    impacts.plot_patient(ax, E, 70)
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([(90 - 69.5) / 10, -1])


def test_the_summary_ranks_by_impact_and_not_by_score(ax):
    impacts.plot_summary(ax, E.summary())
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([2.5, 1, 0])


@pytest.mark.parametrize("variable", list(X))
def test_one_variable_draws_the_sample_asked_for(ax, variable):
    impacts.plot_variable(ax, E, variable, patients=25)
    assert len(ax.lines[1].get_xdata()) == 25
