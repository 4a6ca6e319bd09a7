# %% [markdown]
# # Summary

# %% tags=["parameters"]
workspace = ""  # Set by `riskbook report`. Left empty, the page is about synthetic patients.

# %%
from riskbook.display import page
from riskbook.display import report as show
from riskbook.study.report import open_report
from riskbook.study.wording import held_out

report = open_report(workspace)
cohort = report.cohort
whole = report.table("split").iloc[0]
if not workspace:
    page.synthetic()

# %%
known = whole.notna()
size = f"{whole['rows']:,} rows" if known["rows"] else "too few patients to count here"
if cohort.patient_column and known["patients"]:
    size += f" from {whole['patients']:,} patients"
events = "The number of events is withheld, since it or that of the other rows is small."
if known["events"]:
    events = f"It happened in {whole['events']:,} ({whole['events'] / whole['rows']:.1%})."
page.say(f"""
This report predicts **{page.literal(cohort.event_name)}** in a [cohort](cohort.ipynb) of {size}.
{events} Models were fitted without the held-out rows: {page.literal(held_out(cohort))}.
""")

# %%
if report.evaluated:
    first, *others = report.table("performance").to_dict("records")
    finding = f"{first['model']} reaches a held-out AUC of **{show.interval(first, 'auc')}**."
    better = [row for row in others if row["difference_lower"] > 0]
    if better:
        best = max(better, key=lambda row: row["difference"])
        gain = f"{best['model']} does best, and adds {show.interval(best, 'difference')}"
        finding += f" {gain}{': a small gain' * (best['difference'] < 0.02)}."
    elif first["auc_lower"] <= 0.5:
        finding += " That is not clearly better than chance, so read nothing into what follows."
    elif others:
        finding += " No other model is clearly better, so the simple one may be all you need."
    page.say(f"**[Performance](performance.ipynb).** {finding}")

# %%
if report.explained:
    terms = report.table("impacts").dropna().head(5)
    lines = [
        f"- {page.literal(term)}: {way.lower()}"
        for term, way in zip(terms["term"], show.directions(terms), strict=True)
    ]
    if lines:
        heading = "**[Largest impacts](impacts.ipynb)** on the log odds, over the whole cohort:"
        page.say("\n".join([heading, "", *lines]))

# %%
if report.exposure:
    average = report.table("exposure_average").iloc[0]
    differs = "There is no clear evidence that it differs between patients."
    if average["heterogeneity_p"] < 0.05:
        groups = report.table("exposure_groups") if report.exposure.varies else []
        apart = len(groups) > 1 and groups["lower"].iloc[-1] > groups["upper"].iloc[0]
        agree = "and held-out groups agree" if apart else "but held-out groups do not confirm it"
        differs = f"A test says that it differs between patients, {agree}."
    page.say(f"""
    **[Exposure](exposure.ipynb).** The average odds ratio for
    {page.literal(report.exposure.contrast)} is
    **{show.interval(average, "odds_ratio", ends="")}**. {differs}
    It is an association, and need not be what changing the exposure would do.
    """)

# %%
show.not_run(report.skipped)
for note in cohort.notes:
    page.notice("Note.", page.literal(note))

# %% [markdown]
# ## Sharing this report
#
# These pages and their tables hold no patient's row, identifier or free text. Counts from 1 to 10
# are merged into larger groups or withheld, and every point in a figure stands for at least 11
# patients. Column names and common levels are shown as they are in the file. Your institution's
# rules on disclosure still apply.
#
# The fitted models are in the folder `models`, beside this site and not in it. They derive from
# patient data, so keep them as you keep that data.
#
# Intervals are 95%. One cohort cannot show that a model works elsewhere, or that using it helps
# patients.
