# %% [markdown]
# # Impacts and interactions
#
# A variable's **impact** is how far a patient's log odds lie from what they would be with that
# variable at its reference value. The **impact score** is the impact per unit; in a logistic
# regression it is the log odds ratio. Both describe the model. They do not say what would happen
# if the variable were changed, and predictors that go together share their impact arbitrarily.

# %% tags=["parameters"]
workspace = ""  # Set by `riskbook report`. Left empty, the page is about synthetic patients.

# %%
from riskbook.display import page
from riskbook.display import report as show
from riskbook.study.methods import LOGISTIC, NETWORK
from riskbook.study.report import open_report

report = open_report(workspace)
model = report.explained
show.not_run(report.skipped, [NETWORK, LOGISTIC])

# %%
leading = report.table("impacts").dropna().head(20) if model else []
if len(leading):
    page.figure(
        show.impacts(leading),
        f"The largest impacts in the {model.lower()}. A term counts for more when its impact "
        "is large and when many patients have it.",
        "Bars of each term's share of all impact, coloured by its direction.",
    )
    columns = ["term", "reference", "impact_score", "spread", "patients"]
    titles = ["Term", "Reference", "Impact score", "Spread", "Patients"]
    page.table(
        leading[columns].set_axis(titles, axis="columns"),
        "Mean impact scores, in log odds per unit.",
        note="The spread is the standard deviation between patients, not a standard error. "
        "Patients are those in the explained sample who are not at the reference, rounded to 20.",
    )
    show.downloads("impacts")
elif model:
    page.say("The model gives every patient the same risk, so no variable has an impact.")

# %%
shapes = report.table("impact_shapes") if model == NETWORK else []
if len(shapes):
    page.figure(
        show.impact_shapes(shapes),
        "The shape of the leading measurements. A straight line is what logistic regression "
        "assumes.",
        "Mean impact against the value of each leading measurement, in bins of patients.",
    )
    show.downloads("impact_shapes")

# %% [markdown]
# ## Interactions
#
# An **interaction** is what two variables do to the log odds together, beyond the sum of what
# each does alone. Its score is that per unit of each.

# %%
if model == NETWORK:
    pairs = report.table("interactions")
    pairs = pairs[pairs["mean_abs_interaction"] >= 0.001]
    if pairs.empty:
        page.say("The network found no interaction among its leading variables: they add up.")
    else:
        titles = ["First", "Second", "Patients", "Interaction score", "Mean size"]
        page.table(
            pairs.set_axis(titles, axis="columns"),
            "The strongest pairs among the variables with the most impact.",
            formats={"Interaction score": "+.2g"},
            note="Mean size is in log odds, among the patients who differ from both references. "
            "These are the largest of many pairs and have no intervals: take them as leads.",
        )
    show.downloads("interactions")
else:
    page.say("Interactions need the network. Logistic regression on main effects has none.")
