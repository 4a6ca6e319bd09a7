# %% [markdown]
# # The risk surface
#
# Longer stays go with more readmissions, and so do more chronic conditions. Does a long stay still
# say as much about a child who has many chronic conditions? The paper looks at these two columns
# alone, with and without their product.
#
# **You will learn** what an interaction between two measurements looks like, and how far a fitted
# surface can be trusted.
#
# **You need** the cohort of {doc}`02_cohort`. Allow 15 minutes.

# %% tags=["parameters"]
n_discharges = 61_111
strength = 1.0
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd
from scipy.special import expit
from statsmodels.discrete.discrete_model import Logit

from riskbook.cohorts.readmission import readmission_cohort
from riskbook.display import comorbidity as figures
from riskbook.display import page, theme
from riskbook.papers.claims import Claim, Verdict

page.synthetic()

# %% [markdown]
# ## Two regressions
#
# With $L$ the log length of stay and $C$ the number of chronic conditions,
#
# $$\operatorname{logit} p = \beta_0 + \beta_L L + \beta_C C + \theta LC.$$
#
# The slope in $L$ is $\beta_L + \theta C$. If $\theta$ is negative it flattens as $C$ grows, and
# changes sign at $C = -\beta_L/\theta$. The model without the product has $\theta = 0$.

# %%
cohort = readmission_cohort(n_discharges, strength, seed)
L, C = cohort.X["los_log"].to_numpy(), cohort.X["n_chronic"].to_numpy()


def design(L, C):
    return np.stack([np.ones_like(L), L, C, L * C], axis=-1)


additive = Logit(cohort.y.to_numpy(), design(L, C)[:, :3]).fit(disp=0)
by_child = {"cov_type": "cluster", "cov_kwds": {"groups": cohort.groups}}
product = Logit(cohort.y.to_numpy(), design(L, C)).fit(disp=0, **by_child)
_, beta_L, beta_C, theta = product.params

# %%
stay, chronic = np.meshgrid(np.linspace(0, L.max(), 16), np.linspace(0, C.max(), 16))
surfaces = {
    "Without the product": expit(design(stay, chronic)[..., :3] @ additive.params),
    "With the product": expit(design(stay, chronic) @ product.params),
}
without, with_product = (risk[-1, -1] for risk in surfaces.values())
page.figure(
    figures.risk_surfaces(stay, chronic, surfaces),
    f"Figure 3. Fitted risk of readmission. At the longest stay and the most conditions it is "
    f"{without:.0%} without the product and {with_product:.0%} with it.",
    "Two surfaces of risk over log length of stay and number of chronic conditions.",
    note="The paper's text and caption disagree on which panel is which, so we label them.",
)

# %% [markdown]
# ## Where are the patients?
#
# A surface is drawn over a whole rectangle, but children fill only part of it. Slices with the
# observed risks show where the data end and the formula takes over. They also show how rough a
# model of four coefficients is: nothing makes its lines pass through the points.

# %% tags=["hide-input"]
fig, ax = theme.subplots(height=3.3)
bins = pd.DataFrame({"C": C, "L": L, "y": cohort.y, "bin": L // 0.75})
seen = bins.groupby(["C", "bin"]).agg(L=("L", "mean"), risk=("y", "mean"), n=("y", "size"))
for conditions, colour, marker in zip((0, 2, 4), theme.CYCLE, "os^", strict=False):
    line = expit(design(stay[0], np.full(16, conditions)) @ product.params)
    ax.plot(stay[0], 100 * line, color=colour)
    points = seen.query("C == @conditions and n >= 30")
    error = 196 * np.sqrt(points["risk"] * (1 - points["risk"]) / points["n"])
    ax.errorbar(
        points["L"], 100 * points["risk"], error, fmt=marker, color=colour, lw=1, label=conditions
    )
ax.set(xlabel="Length of stay, as log(1 + days)", ylabel="Readmitted (%)", ylim=(0, None))
ax.legend(title="Chronic conditions", ncols=3)
corner = np.minimum(L / L.max(), C / C.max()) > 0.5
page.figure(
    fig,
    f"Slices of the model with the product. Only {corner.mean():.1%} of the discharges lie in the "
    "far quarter of the surface.",
    "Fitted and observed risk by log length of stay, for 0, 2 and 4 chronic conditions.",
    note="Points are groups of at least 30 discharges, with approximate 95% intervals.",
)

# %% tags=["hide-input"]
lower, upper = product.conf_int()[3]
falling = beta_L + theta * C < 0
page.verdict(
    Claim(
        "comorbidity",
        "Figure 3",
        "With their product in the model, the risk falls when stay and conditions are both high.",
        "A surface that turns down at the far corner; no coefficients",
        f"The product has coefficient {theta:+.3f} (95% interval {lower:+.3f} to {upper:+.3f}). A "
        f"longer stay lowers the fitted risk for {falling.mean():.1%} of the discharges",
        Verdict.ILLUSTRATED,
    )
)

# %% [markdown]
# The paper calls this Simpson's paradox. That name belongs to an association that reverses when
# groups are pooled. A slope that depends on another variable is an {term}`interaction`. Note also
# that a product term *must* reverse the slope somewhere, if the axis is long enough, so a falling
# corner may be the formula's doing and not the children's.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: nothing planted.** Refit with `strength=0`, where the true log odds are additive, and
# at twice the usual strength. Must the product's coefficient be zero in the first case?

# %% tags=["solution"]
rows = {}
for planted in (0.0, 1.0, 2.0):
    outcome = readmission_cohort(n_discharges, planted, seed).y.to_numpy()
    fit = Logit(outcome, design(L, C)).fit(disp=0, **by_child)
    rows[planted] = [fit.params[3], *fit.conf_int()[3]]
page.table(
    pd.DataFrame(rows, index=["coefficient", "lower", "upper"]).T.rename_axis("strength"),
    "The product's coefficient, with its 95% interval.",
    note="It need not be zero. These regressions leave out the diagnoses, and a model that is "
    "additive in all its columns is not in general additive in two of them.",
)

# %% [markdown] tags=["exercise"]
# **Exercise: the turning point.** At how many chronic conditions is the slope in $L$ zero? How
# does that compare with the range of the data?

# %% tags=["solution"]
page.say(f"""
The slope is zero at $C = {-beta_L / theta:.1f}$. The counts run from {C.min()} to {C.max()}, and
99% of the discharges have {np.quantile(C, 0.99):.0f} or fewer.
""")
