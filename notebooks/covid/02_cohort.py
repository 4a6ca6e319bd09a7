# %% [markdown]
# # From health records to a cohort
#
# In the spring of 2020, which of the veterans who tested positive for COVID-19 went on to be
# admitted to hospital or to die? A health record does not hold that table. It holds dated tests,
# stays, diagnoses and prescriptions, and the analyst must decide who counts, when the clock starts,
# and what was known by then. Mistakes here do more harm than any choice of model.
#
# **You will learn** to apply the cohort rules of {cite:t}`shao2021` to event tables, and to spot
# {term}`leakage`. We then reproduce the paper's Tables 1 and 2 and Figure 1.
#
# **You need** a little pandas. Allow 30 minutes.

# %% tags=["parameters"]
n_veterans = 5407
strength = 1.0
seed = 0

# %% tags=["hide-input"]
import pandas as pd
from matplotlib.ticker import PercentFormatter

from riskbook.cohorts.covid import covid_cohort
from riskbook.cohorts.covid_records import covid_records
from riskbook.display import page, theme
from riskbook.papers.claims import Claim, Verdict
from riskbook.papers.covid import tables
from riskbook.tabular import events

page.synthetic()

# %% [markdown]
# ## The records
#
# The codes and drug names below are real. Apart from the numbers in Tables 1 and 2, how common
# they are and what they do to the risk is invented.

# %%
stand_in = covid_cohort(n_veterans, strength, seed)
records = covid_records(stand_in, seed)

sizes = {name: [len(t), ", ".join(t.columns)] for name, t in vars(records).items()}
page.table(pd.DataFrame.from_dict(sizes, "index", columns=["Rows", "Columns"]), "Five tables.")

# %% [markdown]
# ## Who counts, and from when
#
# The cohort is the veterans who tested positive by 1 May 2020. A patient's *index date*, the moment
# of prediction, is their first positive test. If they were in hospital at the time, it is the
# admission instead. Anyone who had been in for more than 24 hours is excluded, because that stay
# was probably for something else.

# %%
people = records.people.set_index("patient")
positive = records.tests.query("result == 'positive' and date < '2020-05-02'")
dates = events.index_dates(positive, records.admissions, grace_hours=24)
veterans = dates[people["veteran"][dates.index]]
index = veterans.loc[veterans["eligible"], "index_date"]

flow = {
    "Tested": len(people),
    "Positive by 1 May 2020": len(dates),
    "Veterans": len(veterans),
    "Not already in hospital for over 24 hours": len(index),
}
page.table(pd.Series(flow, name="People"), "Who is left after each rule.")

# %% [markdown]
# ## What happened next
#
# The *adverse outcome* is admission or death, from any cause, between the index date and 15 May.
# For a patient tested on arrival, that admission is itself the outcome. Patients with the outcome
# are *cases* and the rest are *controls*.

# %%
deaths = records.people.dropna(subset="died")
admitted = events.followed_by(records.admissions, index, date="admitted", end="2020-05-15")
died = events.followed_by(deaths, index, date="died", end="2020-05-15")
y = (admitted | died).astype(int)

# %% [markdown]
# ## What was known before
#
# Each diagnosis in the year before the index date becomes a column of zeros and ones. By hand, that
# is a join, a filter and a cross-tabulation:

# %%
joined = records.diagnoses.join(index, on="patient", how="inner")
days_before = (joined["index_date"].dt.normalize() - joined["date"]).dt.days
recent = joined[days_before.between(1, 365)]
by_hand = recent.groupby(["patient", "code"]).size().unstack(fill_value=0).gt(0)

diagnoses = events.indicators(records.diagnoses, index, lookback_days=365)
assert by_hand.reindex(index.index, fill_value=False).eq(diagnoses).all(axis=None)

# %% [markdown]
# A drug counts if its supply overlaps the two weeks before the index date. The paper then keeps
# the codes and drugs that at least 1% of patients have, and groups race into four categories.

# %%
drugs = events.indicators(
    records.drugs, index, lookback_days=14, code="drug", date="first", until="last"
)
members = people.loc[index.index]
races = {"White": "White", "Black or African American": "AA"}
X = pd.DataFrame({"age": ((index - members["born"]).dt.days / 365.25).round(1)})
X["female"] = (members["sex"] == "F").astype(int)
X["race"] = members["race"].map(races).fillna("Other").mask(members["race"].isna(), "Unknown")
X = X.join([diagnoses, drugs])

common_diagnoses, common_drugs = events.prevalent(diagnoses, 0.01), events.prevalent(drugs, 0.01)
assert X.eq(stand_in.X).all(axis=None)
assert y.eq(stand_in.y).all()

# %% tags=["hide-input"]
page.say(f"""
That gives {len(X):,} patients, of whom {y.sum():,} ({y.mean():.1%}) are cases and {died.sum():,}
died. The 1% cut keeps {len(common_diagnoses)} of {diagnoses.shape[1]} diagnoses and
{len(common_drugs)} of {drugs.shape[1]} drugs. The two `assert` lines check that the rules recover
exactly the patients from whom the records were written, so the next chapters start from those.
They make the 1% cut on the training patients alone.
""")

# %% [markdown]
# ## Tables 1 and 2

# %% tags=["hide-input"]
note = (
    "The stand-in was built to give the overall counts exactly, and the cases' counts and mean age "
    "on average. The quartiles of age within cases and controls were not targeted."
)
for exhibit, caption, claim in [
    (
        "Table 1",
        "Age, sex and race; AA is African American.",
        "Cases are older, and more often male and African American.",
    ),
    (
        "Table 2",
        "Eight common diagnoses, by ICD-10 code.",
        "Hypertension, hyperlipidaemia and diabetes are commoner in cases.",
    ),
]:
    numbers = tables.describe(X, y, exhibit)
    page.table(tables.side_by_side(numbers), f"{exhibit}. {caption}", note=note)
    gap = f"No percentage is further than {tables.largest_gap(numbers):.1f} points from the paper's"
    page.verdict(Claim("covid", exhibit, claim, "As in the table", gap, Verdict.BY_CONSTRUCTION))
    note = ""

# %% [markdown]
# The paper prints 2.4% for "Other" race overall, where 133 of 5,407 is 2.5%; see the
# {doc}`errata </book/errata>`.
#
# ## Figure 1: outcome by age

# %%
share = tables.by_age(y, X["age"], years=7)
eighties, nineties = y[X["age"].between(80, 90)], y[X["age"] > 90]

# %% tags=["hide-input"]
fig, ax = theme.subplots()
ax.plot(tables.by_age(y, X["age"], years=1), ".", alpha=0.5, label="Each year of age")
ax.plot(share, label="7-year moving average")
ax.set(xlabel="Age (years)", ylabel="Share with an adverse outcome", ylim=(-0.02, 1.02))
ax.yaxis.set_major_formatter(PercentFormatter(1))
ax.legend()
late = f"{eighties.mean():.0%} at ages 80 to 90 and {nineties.mean():.0%} above 90"
page.figure(
    fig,
    f"Figure 1. The share of cases is {y[X['age'] < 50].mean():.0%} under 50, {late}.",
    "The share of patients with an adverse outcome, against age.",
    note=f"Only {len(nineties)} patients are over 90, so the right-hand end is uncertain.",
)
page.verdict(
    Claim(
        "covid",
        "Figure 1",
        "The share of cases rises with age, levels off, and falls in the oldest.",
        "Level from about 80, falling after 90",
        f"{late}; we planted a weaker effect of age in the old, and fewer diagnoses after 90",
        Verdict.ILLUSTRATED,
    )
)

# %% [markdown]
# One rule deserves a second look. A patient tested on arrival has the outcome at the moment of
# prediction, so part of what the model learns is who was tested in a hospital. Follow-up is also
# unequal: two weeks for the last patients and two months for the first.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: a leak.** Build the diagnoses again with `include_index_day=True`. Which new code
# predicts the outcome best, and why must it not be used?

# %% tags=["solution"]
leaky = events.indicators(records.diagnoses, index, lookback_days=365, include_index_day=True)
code = max(leaky.columns.difference(diagnoses.columns), key=lambda c: y[leaky[c] == 1].mean())
page.say(f"""
Of the {leaky[code].sum():,} patients with {code}, {y[leaky[code] == 1].mean():.0%} are cases. The
code is a viral pneumonia, recorded during the very admission that we are trying to predict. A
model would score well with it and be useless at the bedside.
""")

# %% [markdown] tags=["exercise"]
# **Exercise: the 24-hour rule.** Keep the patients who had been in hospital for longer. What share
# of them does the outcome's definition make into cases?

# %% tags=["solution"]
long_stay = veterans.loc[~veterans["eligible"], "index_date"]
counted = events.followed_by(records.admissions, long_stay, date="admitted", end="2020-05-15")
page.say(f"""
{counted.mean():.0%} of {len(counted)}. Their index date is an admission, so each is a case however
mild the infection. The model would learn what keeps people in hospital.
""")
