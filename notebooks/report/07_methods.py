# %% [markdown]
# # Methods and reporting

# %% tags=["parameters"]
workspace = ""  # Set by `riskbook report`. Left empty, the page is about synthetic patients.

# %%
from riskbook.display import page
from riskbook.display import report as show
from riskbook.study import wording
from riskbook.study.report import open_report

report = open_report(workspace)

# %% [markdown]
# ## A methods paragraph to adapt

# %%
page.say(page.literal(wording.methods_paragraph(report)))

# %% [markdown]
# ## TRIPOD+AI
#
# TRIPOD+AI (Collins et al., BMJ 2024) lists what a paper on a prediction model should report.
# Most items need knowledge that is not in a data file. Work from the checklist itself, whose items
# have several parts.

# %%
page.table(report.table("tripod"), "What this report gives, and what is left to its author.")
show.downloads("tripod")

# %% [markdown]
# ## To repeat this run
#
# The same file, options, seed and versions give the same numbers on one machine.

# %%
provenance = report.table("provenance").rename(columns=str.capitalize)
page.table(provenance, "The input's checksum, the seed and the versions.")
show.downloads("provenance")
