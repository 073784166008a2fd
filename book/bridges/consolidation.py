# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A better start for EWC
#
# In the teacher-student model, [EWC works only if the student specialised](../specialisation/consolidation.ipynb).
# It pins the units that the first task uses, so it needs others to be free. And whether any are free is
# decided by how the readouts start.
#
# That is practical advice, if it carries over: start the first head on a few units, and EWC will do
# better. We try it on two benchmarks made from MNIST, with the
# [connectivity chapter's](../connectivity/index.md) loop and its EWC.

# %% [markdown] tags=["remove-cell"]
# **To run this notebook**, install the library `learning-dynamics`: its wheel is on the book's page
# "Installing". The numbers in the prose are from the run whose outputs were saved here, and
# `learndyn run` fills in your own.

# %% mystnb={"code_prompt_show": "Parameters", "code_prompt_hide": "Parameters"} tags=["parameters", "hide-input"]
# Parameters. None keeps the value of the chosen size; `learndyn list bridges` shows them all.
profile = "cpu"  # The size: quick, cpu or gpu
seed = 0
device = "auto"  # cpu, cuda, or auto for a GPU at the gpu size if there is one
recompute = False  # Ignore stored results
jobs = None  # Worker processes; by default one for each core
scheduler = None  # The address of a Dask scheduler, to compute on its workers
out = None  # A folder for figures and results
overrides = {}  # Any other setting, as {experiment: {setting: value}}
readouts = None  # Starts of the first head, each as (norm, share of the units)
strengths = None  # EWC's values of λ
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.bridges import CHAPTER
from learndyn.papers.bridges.consolidation import experiments, figures

lab = Lab(CHAPTER, "consolidation", globals())

# %% [markdown]
# ## What EWC sees
#
# The Fisher information of a unit's incoming weights is proportional to the square of its readout. So if
# the first head [starts on an eighth of the units](hump.ipynb#making-a-network-specialise), and stays
# there, EWC should pin that eighth and leave the rest alone.

# %%
from learndyn.continual import split_tasks, train
from learndyn.data import load
from learndyn.nets import MLP
from learndyn.papers.bridges.readouts import set_readout
from learndyn.probes import fisher_diagonal

old, new = split_tasks(load("digits"), 2)
sgd = {"learning_rate": 0.05, "batch_size": 64, "momentum": 0.9, "epochs": 3}

for name, readout in {"imbalanced": (2.0, 1 / 8), "balanced": (0.1, 1.0)}.items():
    model = MLP((784, 64, 10), seed=0).double()
    set_readout(model.head, old.classes, readout, seed=0)
    model = train(model, [old], **sgd).model
    fisher = fisher_diagonal(model, old.x_train[:500], classes=old.classes)["stage1.0.weight"]
    by_unit = fisher.sum(dim=1).sort(descending=True).values
    print(
        f"{name:>10}: 8 of the 64 units hold {by_unit[:8].sum() / by_unit.sum():.0%} of the Fisher"
    )

# %% [markdown]
# ## The test
#
# An MLP with 128 hidden units and a head for each task learns two tasks. In Split MNIST they are the
# digits 0 to 4 and 5 to 9. In Permuted MNIST they are all ten digits, and the same with their pixels
# shuffled. The second head always starts small and balanced.
#
# Each start gets its own best strength $\lambda$ of EWC's penalty, chosen for each seed on training images that we hold out. The
# imbalanced start is also the larger, so we add one that is large and balanced.

# %% tags=["remove-input"]
run = lab.run(experiments.EWC_STARTS)
lab.show(
    "ewc_starts",
    figures.strengths(run),
    run,
    caption="EWC works from every start. These are test accuracies after both tasks, and each panel "
    "has its own scale. Bars are one standard deviation over seeds.",
    alt="Four panels of accuracy against the strength of EWC, for two tasks on two benchmarks, each "
    "with a curve for three starts of the first head.",
)
lab.judge("B5")
test = run.result.test.mean(axis=2)  # (benchmark, start, strength, task)
lab.record("best", run.result.chosen[0].mean(axis=-1), ".2f")
lab.record("unprotected", test[0, :, 0, 0], ".0f")
lab.record("pinned", test[:, :, -1, 1].min(), ".0f")

# %% [markdown]
# The network does specialise, above all on Split MNIST, and it gains next to nothing by it. Against the
# balanced start, its mean accuracy over both tasks changes by
# <span data-record="B5.split">+0.17</span> points there, and <span data-record="B5.permuted">−0.23</span> on Permuted MNIST. Even the small gain
# need not come from the uneven start. On Split MNIST the imbalanced, balanced and large starts reach
# <span data-record="best">97.96, 97.80 and 97.95</span>, so a head that is merely large does as well.
#
# The right-hand panels show why there is so little to win. In the theory, a strong penalty blocks the
# balanced student's second task. Here, at the largest $\lambda$, every start still
# learns it to about <span data-record="pinned">96</span>% or better. A network of this size has freedom enough without any
# unit set aside for it.
#
# And the advice has a price. With no penalty, the three starts end at <span data-record="unprotected">78, 93 and 92</span>% on the first
# task of Split MNIST. The task that rests on a few units is the easiest to break.
#
# ## Limits
#
# - There are two tasks, one hidden layer, and one choice of the imbalanced start. We did not search for a better
#   one.
# - The theory's first task needs exactly one unit, so confining it costs nothing. A real task does better
#   with more.
#
# ## Exercise
#
# With less data and fewer units, the tasks compete harder. Does the imbalanced start gain or lose?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# It gains on the split digits and not on the permuted ones, as before. But this is one seed.
small = lab.run(experiments.SMALL_EWC)
lab.show(
    "small_ewc",
    figures.strengths(small),
    small,
    caption="The same test in miniature. One seed, 64 units and the embedded digits.",
    alt="Accuracy against the strength of EWC on both benchmarks, for a small network.",
)
