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
# # On equal terms
#
# [Table 1](table.ipynb) runs each method with its own authors' recipe. Those recipes differ in more than
# the method: MC-SGD trains with dropout and a rate that falls from task to task, while replay has a fixed rate.
# If you must choose a method, you will tune whichever you choose. So this page gives every method the same
# network, tasks, tests and tuning budget, and asks how far ahead MC-SGD is then. The comparison over twenty tasks
# is ours, and its verdicts are not charged to the paper.

# %% [markdown] tags=["remove-cell"]
# **To run this notebook**, install the library `learning-dynamics`: its wheel is on the book's page
# "Installing". The numbers in the prose are from the run whose outputs were saved here, and
# `learndyn run` fills in your own.

# %% mystnb={"code_prompt_show": "Parameters", "code_prompt_hide": "Parameters"} tags=["parameters", "hide-input"]
# Parameters. None keeps the value of the chosen size; `learndyn list connectivity` shows them all.
profile = "cpu"  # The size: quick, cpu or gpu
seed = 0
device = "auto"  # cpu, cuda, or auto for a GPU at the gpu size if there is one
recompute = False  # Ignore stored results
jobs = None  # Worker processes; by default one for each core
scheduler = None  # The address of a Dask scheduler, to compute on its workers
out = None  # A folder for figures and results
overrides = {}  # Any other setting, as {experiment: {setting: value}}
examples = None  # Use only this many of each data set's training images
budget = None  # The most runs that each search may make

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.connectivity import CHAPTER
from learndyn.papers.connectivity.equal import experiments, figures, searches

lab = Lab(CHAPTER, "equal", globals())

# %% [markdown]
# ## The terms
#
# Every method learns twenty tasks, for one pass each, and dropout is off in every test. We begin with MNIST, where the network has two hidden
# layers of 256 units, and a method that keeps examples has 200 of them at the end. We add one method, *averaging*. It is MC-SGD with
# its gradient steps switched off: a [moving average](mcsgd.ipynb#what-does-the-work) of plain solutions, which keeps no examples.
#
# | Method | What it may tune |
# |---|---|
# | Naive SGD | The learning rate. With a decay and dropout it would be Stable SGD. |
# | A-GEM, replay, Stable SGD | The *pace*: the rate's decay from task to task, the first rate, and dropout. |
# | EWC | Its strength $\lambda$, and the pace. |
# | Averaging | The share $\rho$ of each new solution, and the pace. |
# | MC-SGD | $\rho$, the rate $\eta$ of its gradient steps, and the pace. |
# | Multitask | The learning rate and dropout. |
#
# ## One search for all
#
# Each method starts from its recipe in [our Table 1](table.ipynb#table-1), and averaging from MC-SGD's. So EWC, A-GEM and replay start without the
# dropout of 0.25 that their code has. Each may make twelve runs. A run trains on 55,000 of the training
# images, and is scored on the other 5,000. The test images play no part.
#
# Each setting has a *ladder* of allowed values. The search takes one setting down its ladder while that helps, or
# else up, and then turns to the next. It stops early if no single step helps. Here it tunes the decay
# alone, on five permutations of the embedded digits.

# %%
from learndyn.continual import Stable, permuted_tasks, train
from learndyn.data import Dataset, load
from learndyn.nets import MLP
from learndyn.papers.connectivity.search import climb

digits = load("digits")
x, y = digits.x_train, digits.y_train
held_out = permuted_tasks(Dataset(x[:3000], y[:3000], x[3000:], y[3000:], digits.classes), 5)
model = MLP((784, 32, 32, 10), seed=0).double()
sgd = {"learning_rate": 0.1, "batch_size": 32, "momentum": 0.8, "test": "final"}


def score(values):
    return train(model, held_out, Stable(**values), **sgd).average_accuracy


for values, accuracy in climb(
    score, {"decay": 1.0}, {"decay": (0.1, 0.2, 0.4, 0.7, 1.0)}, budget=5
):
    print(f"decay {values['decay']}: {accuracy:.0%}")

# %% [markdown]
# With two settings, the search walks over a grid, and sees only a part of it.

# %% tags=["remove-input"]
small = lab.run(experiments.SMALL_SEARCH)
lab.show(
    "small_search",
    figures.small_search(small),
    small,
    caption="A search, run by run. Held-out accuracy of Stable SGD on five permutations of the embedded "
    "digits. The best run is blue.",
    alt="A grid of decays and learning rates. The runs move along the decays, and then try the rates "
    "above and below.",
)

# %% [markdown]
# ## What tuning gives each method

# %% tags=["remove-input"]
searched = {
    column: {row: lab.run(experiment) for row, experiment in searches.SEARCHES[column].items()}
    for column in experiments.MNIST
}
lab.show(
    "searches",
    figures.searches(searched),
    *(run for rows in searched.values() for run in rows.values()),
    caption="The baselines had far more to gain than MC-SGD. Each line starts at Table 1's recipe, and "
    "ends where the search stopped.",
    alt="The best held-out accuracy so far, against the number of runs. MC-SGD stays level, while replay "
    "and A-GEM rise past it on Permuted MNIST, and replay comes near it on Rotated MNIST.",
)

# %% [markdown]
# MC-SGD's recipe was already close to the best that the search finds, as one would expect of a recipe that its
# authors tuned. EWC, A-GEM and replay each gain about ten points or more, mostly from the two things that MC-SGD
# already had: a decaying rate, and dropout. Held-out scores are up to about three points above the test scores that follow.
#
# These are the best values that the published searches found. The rest of the page uses them at every size.

# %% tags=["remove-input"]
from IPython.display import HTML

table = {c: {row: lab.run(e) for row, e in rows.items()} for c, rows in experiments.MNIST.items()}
HTML(figures.recipes(table, searches.TUNED))

# %% [markdown]
# ## The table
#
# The best of twelve noisy scores is too high, so we do not report it. We train each method again on all the training
# images, with five seeds that the search never used, and score it on the test images. A seed gives every method the same
# tasks and first weights. So we take MC-SGD's lead seed by seed, and give Student's 95% interval for its mean. Accuracies are in
# percent, with their standard deviation over seeds.

# %% tags=["remove-input"]
HTML(figures.accuracies(table))

# %% tags=["remove-input"]
lab.judge("C12a", "C12b")

# %% [markdown]
# The winner depends on the benchmark. On Permuted MNIST, tuning reverses the order of Table 1: MC-SGD's lead over replay is
# <span data-record="C12a.lead">−4.1</span> points, and A-GEM draws level with it. On Rotated MNIST, MC-SGD stays first. Its lead is
# <span data-record="C12b.lead">+2.6</span> points, with an interval from <span data-record="C12b.low">+1.1</span> to <span data-record="C12b.high">+4.1</span>, where the paper's
# table puts it 13 ahead of replay.
#
# MC-SGD's own accuracy is the paper's, or near it, on both benchmarks. It is the baselines that move. So before you compare a new method with
# replay, give replay dropout and a decaying rate.
#
# ## How much of MC-SGD is averaging?

# %% tags=["remove-input"]
lab.judge("C13a", "C13b")

# %% [markdown]
# MC-SGD's gradient steps help on both benchmarks. Its lead over averaging is <span data-record="C13a.lead">+4.1</span> points on Permuted MNIST and
# <span data-record="C13b.lead">+5.2</span> on Rotated. Averaging's own worth differs. Compare it with Stable SGD, which has no average, and is tuned separately.
# On Permuted MNIST, averaging is within a point of it. So there the steps give nearly all of MC-SGD's lead over a *tuned* chain, although averaging does improve
# [MC-SGD's own chain](mcsgd.ipynb#what-does-the-work). On Rotated MNIST, averaging
# makes up more than half of the way from Stable SGD to MC-SGD.
#
# The slider shows where the steps help. On Permuted MNIST a moving average is slow to take up the newest tasks, and they make
# up for much of that. On Rotated MNIST they help the early tasks most.

# %% tags=["remove-input"]
rivals = [row for row in experiments.METHODS if row != "mc-sgd"]
lab.slider(
    "profiles",
    lambda index: figures.profiles(table, rivals[index]),
    {"method": [experiments.METHODS[row] for row in rivals]},
    *(run for rows in table.values() for run in rows.values()),
    start=[rivals.index("averaging")],
    caption="Equal means can hide different tasks. Each task's accuracy after the last one, for MC-SGD "
    "and one other method. Bands are one standard deviation over seeds.",
    alt="Accuracy against task. On Permuted MNIST, MC-SGD is nearly level and averaging drops on the "
    "last tasks. On Rotated MNIST both form a hump, and MC-SGD is higher on the early tasks.",
)

# %% [markdown]
# ## Split CIFAR-100
#
# The same search serves for the reduced ResNet18, with a head for each task and a memory of 100 examples. It holds out 5,000 of the 50,000
# training images. MC-SGD starts from the [earlier of its two released recipes](table.ipynb#mc-sgd-on-cifar-100).

# %% tags=["remove-input"]
cifar = {"cifar": {row: lab.run(each) for row, each in experiments.CIFAR.items()}}
cifar_searches = {row: lab.run(searches.SEARCHES["cifar"][row]) for row in experiments.CIFAR}
four = {row: cifar["cifar"][row] for row in ("replay", "stable", "averaging", "mc-sgd")}
lab.show(
    "cifar_tuned",
    figures.search_and_tasks(cifar_searches, four),
    *cifar_searches.values(),
    *four.values(),
    caption="Split CIFAR-100, tuned alike. Panel (b) is the best recipe of four of the searches, on "
    "five new seeds. Bands are one standard deviation.",
    alt="Below the multitask reference, replay's search ends highest, then A-GEM's and MC-SGD's. At "
    "the end, replay and Stable SGD do far better than MC-SGD and averaging on the last two tasks.",
)
HTML(figures.recipes(cifar, searches.TUNED))

# %% tags=["remove-input"]
for row in ("replay", "agem", "stable", "mc-sgd"):
    lab.record(f"cifar_{row.replace('-', '')}", cifar["cifar"][row].result.average.mean(), ".1f")
lab.record("cifar_held_out", max(cifar_searches["mc-sgd"].result.accuracy[0]), ".1f")
HTML(figures.accuracies(cifar))

# %% tags=["remove-input"]
lab.judge("C12c", "C13c")

# %% [markdown]
# MC-SGD is well ahead of naive SGD, but it does not lead. It scores <span data-record="cifar_mcsgd">51.5</span>, against <span data-record="cifar_replay">58.0</span> for replay,
# <span data-record="cifar_agem">56.0</span> for A-GEM and <span data-record="cifar_stable">53.4</span> for Stable SGD. That does not show it to be the worse method: its seeds lie up to eleven points apart, so all three
# intervals include zero. So does that of its lead of <span data-record="C13c.lead">+4.9</span> points over averaging.
# The spread shows why the table needs new seeds: the same recipe scored
# <span data-record="cifar_held_out">56.0</span> in the search that chose it.
#
# Panel (b) shows where the methods part. MC-SGD keeps the first tasks better than averaging and Stable SGD do. Like averaging, it is
# slow to take up the last ones. Replay keeps the first tasks about as well, and learns the last ones too.
#
# ## Fifty tasks
#
# The paper also says that MC-SGD stays ahead of Stable SGD over fifty permutations, with 512 units a layer. We found no
# tuned recipe for either at that length. So each starts from its recipe for twenty tasks, and gets the same twelve runs.

# %% tags=["remove-input"]
long_searches = {row: lab.run(each) for row, each in searches.SEARCHES["fifty"].items()}
long_runs = {row: lab.run(each) for row, each in experiments.FIFTY.items()}
lab.show(
    "fifty_tuned",
    figures.search_and_tasks(long_searches, long_runs),
    *long_searches.values(),
    *long_runs.values(),
    caption="Fifty tasks, tuned alike. Panel (b) is the best recipe of each search, on five new seeds. "
    "Bands are one standard deviation.",
    alt="Both searches gain a few points, and MC-SGD's stays above Stable SGD's. At the end, accuracy "
    "is shown for each of the fifty tasks.",
)
lab.judge("C9")

# %% [markdown]
# MC-SGD's lead is <span data-record="C9.lead">+8.4</span> points, with an interval from <span data-record="C9.low">+7.9</span> to <span data-record="C9.high">+8.9</span>. Both
# searches slow the rate's decay, since a schedule for twenty tasks leaves little for the last thirty. MC-SGD's also takes a
# smaller share of each new solution.
#
# ## What this does not show
#
# - Twelve runs find a better recipe, not the best one. Each is one seed, and a search that moves one setting at a time can miss a gain that needs two to move together. MC-SGD has the most settings to spend its runs on, and the best rate is the top of its ladder for replay on MNIST, for EWC on Rotated MNIST, and for A-GEM on CIFAR-100.
# - A search ends near its start. On CIFAR-100, [a recipe of ours](table.ipynb#mc-sgd-on-cifar-100) for MC-SGD, with smaller batches, scores a few points more than this search's best.
# - The intervals cover the seeds of the final runs. They do not cover the luck of the search.
# - Batch size, momentum and the number of examples replayed in a step stay at each recipe's values.
# - The methods do not cost the same. Replay trains on 64 remembered examples beside every 32 new ones (on CIFAR-100, 10 beside 10), and A-GEM takes a second gradient in every step. MC-SGD uses its memory only between tasks.
# - These are small networks. Over fifty tasks we tuned only the two methods that the claim names.
#
# ## Exercises
#
# **1.** Twelve recipes are all equally good, and a run's score has a standard deviation of half a point. By how much does the
# best of the twelve scores flatter its recipe?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# The largest of twelve normal draws is about 1.6 deviations above their mean, which is 0.8 points here.
# That is why the table's runs have new seeds.
import numpy as np

scores = np.random.default_rng(0).normal(0, 0.5, (100_000, 12))
print(f"{scores.max(axis=1).mean():.1f} points")

# %% [markdown]
# **2.** Make a score of two settings on which the search stops at once, although a better point is one step away in each.


# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Use a ridge along the diagonal: either step alone falls off it. A first rate and its decay can be like that,
# since a larger rate may need a faster decay.
def ridge(values):
    return values["a"] + values["b"] - 3 * abs(values["a"] - values["b"])


runs = climb(ridge, {"a": 0, "b": 0}, {"a": (0, 1), "b": (0, 1)}, budget=12)
print("the search finds", max(value for _, value in runs), "and misses", ridge({"a": 1, "b": 1}))
