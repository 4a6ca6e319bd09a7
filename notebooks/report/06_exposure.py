# %% [markdown]
# # The exposure
#
# INNER is a logistic regression on one exposure, in which each patient has their own intercept
# and slope, learned from their other characteristics. It assumes that the log odds are linear in
# the exposure. All that follows is association: it is the effect of changing the exposure only if
# the predictors hold every confounder and nothing that the exposure itself causes.

# %% tags=["parameters"]
workspace = ""  # Set by `riskbook report`. Left empty, the page is about synthetic patients.

# %%
import pandas as pd

from riskbook.display import page, theme
from riskbook.display import report as show
from riskbook.display.evaluation import plot_intervals
from riskbook.study.methods import INNER
from riskbook.study.report import EFFECT, open_report

report = open_report(workspace)
exposure = report.exposure
name = report.cohort.study.exposure
show.not_run(report.skipped, [INNER, EFFECT])

# %%
if exposure:
    average = report.table("exposure_average").iloc[0]
    p = average["heterogeneity_p"]
    verdict = (
        "The slope differs between patients, or else the log odds curve with the exposure"
        if p < 0.05
        else "The data do not show that the slope differs between patients, nor that it is equal"
    )
    page.say(f"""
    **On average**, the odds ratio for {page.literal(exposure.contrast)} is
    **{show.interval(average, "odds_ratio", ends="")}**. This is estimated from all rows, each
    scored by a model that did not see that patient, and is corrected for the models' shrinkage.

    **Does it differ?** {verdict} (heterogeneity test, one-sided,
    {"p < 0.001" if p < 0.001 else f"p = {p:.3f}"}).
    """)
    show.downloads("exposure_average")

# %%
tendencies = report.table("exposure_tendencies") if exposure else []
if len(tendencies):
    titles = {
        "bot": f"Baseline tendency (BOT): odds at {name} = {exposure.baseline}",
        "pot": f"Tendency with {name} (POT): odds ratio for {exposure.contrast}",
    }
    shown = tendencies.set_index("percentile").rename(index="{:.0f}th".format, columns=titles)
    page.table(
        shown.T.rename_axis(columns=None),
        "Percentiles of the fitted tendencies in held-out patients.",
        formats="#.4g",
        note="Fitted values are shrunk towards their mean, and one patient's is uncertain.",
    )
    show.downloads("exposure_tendencies")

# %%
groups = report.table("exposure_groups") if exposure and exposure.varies else []
if len(groups) > 1 and groups["odds_ratio"].notna().all():
    groups = groups.set_index("group").rename_axis("Held-out rows with the")
    figure, ax = theme.subplots(height=2.0)
    ends = ("odds_ratio", "lower", "upper")
    plot_intervals(ax, groups, f"Odds ratio for {exposure.contrast}", ends, reference=1)
    apart = groups["lower"].iloc[-1] > groups["upper"].iloc[0]
    page.figure(
        figure,
        "The model's ranking holds in patients whom it did not see: the outer intervals are apart."
        if apart
        else "The held-out patients do not clearly confirm the model's ranking of slopes.",
        "An odds ratio with its interval for each group of held-out rows by fitted slope.",
    )
    shown = {
        "Rows": groups["rows"],
        "Fitted POT": groups["fitted_pot"],
        "Debiased odds ratio": groups.apply(show.interval, axis=1, name="odds_ratio", ends=""),
    }
    page.table(
        pd.DataFrame(shown),
        "Held-out rows, grouped by the slope that the training rows predict for them.",
        note="Fitted slopes are not z-values, so no false discovery rate is computed from them.",
    )
    page.table(
        report.table("exposure_correlates").rename(columns=str.capitalize),
        "What goes with a higher fitted slope.",
        digits=2,
        note="This describes the model. It matters only as far as the groups above differ.",
    )
    show.downloads("exposure_groups", "exposure_correlates")
elif exposure and exposure.varies:
    page.say("There are too few held-out events to compare groups by fitted slope.")
elif exposure:
    page.say("INNER fitted the same slope to every patient, so there are no groups to compare.")

# %%
if exposure and report.cohort.study.patient_intervals:
    page.say("""
    Approximate intervals for each patient are in `models/patient_intervals.csv`, by row number.
    That file is patient data, and is not part of this site.
    """)
