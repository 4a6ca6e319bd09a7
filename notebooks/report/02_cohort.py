# %% [markdown]
# # The cohort

# %% tags=["parameters"]
workspace = ""  # Set by `riskbook report`. Left empty, the page is about synthetic patients.

# %%
from riskbook.display import page
from riskbook.display import report as show
from riskbook.study.report import open_report

report = open_report(workspace)

# %% [markdown]
# ## Which rows were used

# %%
flow = report.table("flow").set_index("step").rename_axis("Step")
page.table(
    flow["rows"].astype(object).map(show.count).rename("Rows"),
    "From the file to the analysis.",
    note="A row counts under the first reason that excludes it. A reason with 1 to 10 rows is "
    "merged with its neighbour; if all together are that few, the file's total is withheld.",
)
split = report.table("split").set_index("part").rename_axis("Part")
page.table(
    split.astype(object).map(show.count).rename(columns=str.capitalize),
    "The rows that fitted the models, and those that judge them.",
    note="" if report.cohort.patient_column else "Each row is taken to be a different patient.",
)
show.downloads("flow", "split")

# %% [markdown]
# ## Who is in it

# %%
page.table(
    show.table_one(report.table("table_1"), split.loc["All"]),
    f"Table 1. The cohort, by outcome. The event is {page.literal(report.cohort.event_name)}.",
    note="Counts are rows, and percentages are of the column's n. A variable without a Missing "
    "line is complete. Rare levels are pooled as Other. A cell is withheld if it is about 1 to 10 "
    "patients, or if showing it would let such a cell be worked out. Only the commonest diagnoses "
    "are listed.",
)
show.downloads("table_1")

# %% [markdown]
# ## How each column was read
#
# Numbers, categories and diagnosis codes are the predictors.

# %%
columns = report.table("columns").set_index("column").rename_axis("Column")
roles = [f"{kind} ({why})" if why else kind for kind, why in columns.to_numpy()]
page.table(columns[[]].assign(**{"Read as": roles}), "The columns of the file.")
show.downloads("columns")
