# %% [markdown]
# # Do the training choices matter?
#
# Training a network takes many choices that have nothing to do with medicine: an optimizer, a
# learning rate, a batch size, starting weights, the number of layers. If the result hung on them,
# we could not trust it. Appendix B of {cite:t}`sun2023` varies each and finds much the same AUC.
#
# **You will learn** how to read a learning curve and a sensitivity analysis, and why a stable AUC
# does not mean a stable prediction for one patient.
#
# **You need** {doc}`07_prediction`, whose protocol and fits this chapter shares. Allow 20 minutes.

# %% tags=["parameters"]
n_patients = 34_186
n_epochs = 200
grid_splits = 1
grid_members = 1
# Names from prediction_tables.FITS, or ["all"]. These are the far corners of each table.
grid_fits = [
    "Adagrad",
    "Adadelta",
    "Adam",
    "batch=32; LR=0.0125",
    "batch=128; LR=0.0075",
    "He uniform; Ones",
    "INNER 500-250-125 balanced",
    "DNN 250-125-62 balanced",
]
seed = 0

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from riskbook.display import inner as figures
from riskbook.display import inner_tables as tables
from riskbook.display import page
from riskbook.evaluate.comparison import auc_interval
from riskbook.papers import published
from riskbook.papers.claims import Claim, Verdict
from riskbook.papers.inner import prediction, prediction_tables

page.synthetic()

# %% [markdown]
# Each variant changes one or two things in the published recipe, and trains on the same balanced
# subsamples of the same splits.

# %%
protocol = prediction.Protocol(n_patients, epochs=n_epochs, seed=seed)
fits = prediction_tables.with_references(grid_fits)

results = prediction_tables.run(fits, protocol, splits=grid_splits, members=grid_members)

# %% tags=["remove-input"]
reduced = tables.reductions(protocol, grid_splits, grid_members)


def show(exhibit, caption, claim, note=""):
    """Put a table on the page, and compare its range of AUCs with the paper's."""
    page.table(
        tables.prediction_table(results, exhibit), f"{exhibit}. {caption}", note=f"{reduced} {note}"
    )
    paper = published.table("inner", exhibit).stack()
    if exhibit not in ("Table B2", "Table B3"):
        paper = paper[paper.index.get_level_values("row").str.endswith("C-statistic")]
    if exhibit in ("Table B5", "Table B6"):  # like with like: the balanced fits alone
        paper = paper[paper.index.get_level_values("row").str.startswith("prevalence=0.50")]
    ours = results.cells(exhibit).groupby(["row", "column"])["value"].mean().reindex(paper.index)
    far = ours[(ours < interval.lower) | (ours > interval.upper)]
    if len(far) and exhibit == "Table B1":
        page.say(
            "Outside the yardstick's interval: "
            + ", ".join(f"{name} ({value:.3f})" for (_, name), value in far.items())
            + ". Nothing in this recipe restrains the weights, so an optimizer that fits the "
            "training rows faster can do worse on new ones, and one that crawls can stop short."
        )
    page.verdict(
        Claim(
            "inner",
            exhibit,
            f"The paper finds that {claim}",
            f"AUC from {paper.min():.2f} to {paper.max():.2f}",
            f"from {ours.min():.3f} to {ours.max():.3f}, in the {ours.count()} of {len(paper)} "
            f"cells run (splits: {grid_splits})",
            Verdict.ILLUSTRATED if ours.count() > 1 else Verdict.TOO_FEW_RUNS,
        )
    )


interval = auc_interval(results.y, results.risks["INNER balanced"])
page.say(
    f"As a yardstick, the published recipe scores {interval.estimate:.3f} on the first split, with "
    f"a 95% interval of {interval.lower:.3f} to {interval.upper:.3f} from the choice of test "
    "patients alone."
)

# %% [markdown]
# ## The learning curve
#
# This is the loss by epoch. If it rises on unseen rows while the training loss keeps falling, the
# network has begun to memorise its patients.

# %% tags=["remove-input"]
history = results.histories["INNER"]
late = history.iloc[-max(2, len(history) // 10) :]
page.figure(
    figures.plot_learning_curve(history),
    f"Figure B2. The validation loss is lowest at epoch {history['val_loss'].idxmin()}, and over "
    f"the last {len(late)} epochs it lies {(late['val_loss'] - late['loss']).mean():+.3f} from the "
    "training loss.",
    "Training and validation cross-entropy of the published INNER against the epoch.",
    note="One fit at the natural prevalence, from its second epoch. The validation rows are the "
    "30% held out; the number of epochs was fixed beforehand.",
)
halfway = history.iloc[len(history) // 2 :].head(len(late))
page.verdict(
    Claim(
        "inner",
        "Figure B2",
        "Training has converged after 200 epochs",
        "a curve without values",
        f"from halfway to epoch {len(history)}, the training loss changes by "
        f"{late['loss'].mean() - halfway['loss'].mean():+.4f} and the validation loss by "
        f"{late['val_loss'].mean() - halfway['val_loss'].mean():+.4f}",
        Verdict.ILLUSTRATED,
    )
)

# %% [markdown]
# ## Optimizers
#
# Plain SGD takes steps in proportion to the gradient. Adagrad, Adadelta and Adam adapt the step for
# each weight, which helps when the inputs have very different scales.

# %% tags=["remove-input"]
show(
    "Table B1",
    "INNER under four optimizers, balanced, at a threshold of 0.50.",
    "the optimizer makes little difference",
    "The paper gives a learning rate for SGD alone; the others have Keras's defaults.",
)

# %% [markdown]
# ## Learning rate, batch size and epochs
#
# A larger learning rate (LR) and a smaller batch both make SGD move further, and more noisily, in
# an epoch. One run is scored at all three epoch counts, so 27 cells need nine fits.

# %% tags=["remove-input"]
show(
    "Table B2",
    "INNER's test AUC by learning rate, batch size and epochs.",
    "learning rate, batch size and epochs make little difference",
)

# %% [markdown]
# ## Starting weights
#
# Weights start as small random numbers. Glorot's rule scales them by the numbers of a layer's
# inputs and outputs, and He's by its inputs alone, which makes them larger.

# %% tags=["remove-input"]
show(
    "Table B3", "INNER's test AUC by initialisation.", "the initialisation makes little difference"
)

# %% [markdown]
# ## Architectures
#
# Each hidden layer has half the units of the one before. The paper counts INNER's output unit as a
# layer, so "three layers, 250 neurons" is 250-125-1. For the DNN it counts the layers of a branch.

# %% tags=["remove-input"]
show("Table B5", "Three sizes of INNER.", "a larger INNER predicts no better")
show("Table B6", "Three shapes of DNN.", "the DNN's shape makes little difference")

# %% [markdown]
# The paper appears to have chosen its architectures on these same test results. If the
# candidates are close this adds little optimism, but the safe habit is to choose on validation
# rows and to touch the test rows once.
#
# ## The same AUC is not the same model
#
# Two models can rank patients equally well and still disagree about an individual. We count how
# often each variant's prediction, at a threshold of 0.50, differs from the published recipe's.

# %%
risks = pd.DataFrame(results.risks)
variants = [
    name
    for name, model in prediction_tables.FITS.items()
    if name in risks and model.kind == "INNER" and model.hidden and model.balanced
]
predicted = risks[variants] > 0.5
changed = predicted.ne(predicted["INNER balanced"], axis=0).mean()

# %% tags=["remove-input"]
first = results.aucs().iloc[0]
page.table(
    pd.DataFrame(
        {"Change in AUC": first[variants] - first["INNER balanced"], "Predictions changed": changed}
    ).rename_axis(None),
    f"Against the published recipe, a variant changes the prediction for up to {changed.max():.0%} "
    "of patients.",
    formats={"Change in AUC": "+.3f", "Predictions changed": ".1%"},
    note=f"First split; balanced subsamples averaged: {grid_members}. More would be steadier.",
)

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Exercise: apply Algorithm 1.** The paper's stopping rule ends training once the validation loss
# exceeds the training loss by 0.01. Use `results.histories["INNER"]` to find when it would have
# stopped this run. Is that when the validation loss was lowest?

# %% tags=["solution"]
losses = results.histories["INNER"]
over = losses.index[losses["val_loss"] - losses["loss"] > 0.01]
page.say(
    (f"It would have stopped at epoch {over[0]}" if len(over) else "It would never have stopped")
    + f"; the lowest validation loss came at epoch {losses['val_loss'].idxmin()}. One noisy epoch "
    "can trigger the rule, which is why most rules wait for several bad epochs in a row."
)

# %% [markdown] tags=["exercise"]
# **Exercise: a free ensemble.** Average the risks of all the `variants`. How does the AUC of the
# average compare with the average of their AUCs?

# %% tags=["solution"]
together = auc_interval(results.y, risks[variants].mean(axis=1)).estimate
page.say(
    f"The average of {len(variants)} variants scores {together:.3f}; singly they average "
    f"{np.mean(first[variants]):.3f}. Errors that the fits do not share tend to cancel."
)
