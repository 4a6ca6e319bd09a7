# %% [markdown]
# # The logic model
#
# A logistic regression short enough to read. Its terms are single predictors and the pairs that a
# search of all pairs found, such as "A and B" or "A without B". To get a patient's log odds, add
# to the intercept each coefficient times its term: a measurement's value, 1 for a condition that
# holds, and 0 for one that does not.

# %% tags=["parameters"]
workspace = ""  # Set by `riskbook report`. Left empty, the page is about synthetic patients.

# %%
from riskbook.display import page
from riskbook.display import report as show
from riskbook.study.methods import LOGIC
from riskbook.study.report import open_report

report = open_report(workspace)
fitted = LOGIC in report.models
show.not_run(report.skipped, [LOGIC])

# %%
if fitted:
    terms = report.table("logic_terms")
    if len(terms) == 1:
        page.say("No term earned its place, so this model gives every patient the same risk.")
    page.table(
        terms.set_axis(["Term", "Coefficient", "Patients"], axis="columns"),
        f"The log odds of {page.literal(report.cohort.event_name)}.",
        formats={"Coefficient": "+.4g", "Patients": ",.0f"},
        note="Patients are those in training for whom the term's conditions hold, rounded to 20. "
        "Coefficients are shrunk towards zero, and terms overlap, so one coefficient is not a log "
        "odds ratio. Among similar terms, another sample would choose differently.",
    )
    show.downloads("logic_terms")
    if not report.models[LOGIC].converged_:
        page.notice("The solver did not converge.", "Treat these coefficients as approximate.")

# %%
if fitted:
    cells = report.table("logic_odds_ratios")
    cells = cells[cells["interacts"] & (cells["cell"] != "neither")]
    if cells.empty:
        page.say("No pair of yes-or-no conditions interacts in this model.")
    else:
        ratios = cells.pivot(index=["first", "second"], columns="cell", values="odds_ratio")
        ratios = ratios[["first only", "second only", "both"]].reset_index()
        page.table(
            ratios.rename(columns=str.capitalize).rename_axis(columns=None),
            "Odds ratios of the pairs that interact, against having neither.",
            digits=2,
            note="They are penalised, and are for a patient with no other condition. A dash marks "
            "a combination with 10 patients or fewer.",
        )
        show.downloads("logic_odds_ratios")
