import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from riskbook.display import theme
from riskbook.display.evaluation import plot_calibration, plot_decisions, plot_intervals, plot_roc
from riskbook.evaluate.calibration import calibration_curve
from riskbook.evaluate.decisions import decision_curve
from riskbook.evaluate.metrics import roc_curve


def test_figures_draw_summaries_and_keep_labels_as_text():
    rng = np.random.default_rng(0)
    risk = rng.random(5000)
    y, name = rng.random(5000) < risk, r"$\notmaths$"
    fig, axes = theme.subplots(1, 4, width=14)
    plot_roc(axes[0], {name: roc_curve(y, risk)})
    plot_calibration(axes[1], {name: calibration_curve(y, risk)})
    plot_decisions(axes[2], decision_curve(y, {name: risk}))
    table = pd.DataFrame({"estimate": 1, "lower": 0, "upper": 2}, index=[name])
    plot_intervals(axes[3], table, name)
    fig.canvas.draw()
    assert [max(len(line.get_xdata()) for line in ax.lines) for ax in axes] == [51, 10, 30, 1]
    plt.close(fig)
