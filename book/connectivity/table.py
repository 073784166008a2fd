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
# # Twenty tasks, and fifty
#
# The paper's Table 1 sets [MC-SGD](mcsgd.ipynb) against five other continual methods and the
# multitask reference, on three benchmarks of twenty tasks. Each task is seen for one epoch, and the
# memory has room for one example for each class of each task. This page reruns all 21 cells.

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
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.connectivity import CHAPTER
from learndyn.papers.connectivity.table import experiments, figures, published, space, tuning

lab = Lab(CHAPTER, "table", globals())

# %% [markdown]
# ## The contestants
#
# With $g$ the gradient on a batch of the current task, each method changes one thing about SGD.
#
# | Method | What it changes | What it keeps |
# |---|---|---|
# | Naive SGD | Nothing. | nothing |
# | Elastic weight consolidation (EWC) | Adds $\frac\lambda2 \sum_i F_i (w_i - w_i^{\rm old})^2$ to the loss, where $F_i$ estimates weight $i$'s importance. | $F$, $w^{\rm old}$ |
# | Averaged gradient episodic memory (A-GEM) | If $g$ opposes the memory's gradient $r$, steps along $g - \frac{g \cdot r}{r \cdot r}\, r$. | examples |
# | Replay | Adds remembered examples to each batch. | examples |
# | Stable SGD | Uses dropout, and a large learning rate that shrinks with every task. | nothing |
# | MC-SGD | Trains like Stable SGD, then searches for a connected solution. | examples, $\bar w$ |
# | Multitask | Trains on all the tasks together. It is a reference, and not a continual method. | all the data |
#
# They all plug into one loop. Here they are with their default options, on five permutations of the
# embedded digits. The library has two more, [`lwf` and `der++`](../guide/api/continual.md), which the paper's table lacks.

# %%
from learndyn.continual import METHODS, permuted_tasks, train
from learndyn.data import load
from learndyn.nets import MLP

tasks = permuted_tasks(load("digits"), 5)
model = MLP((784, 48, 48, 10), seed=0).double()
sgd = {"learning_rate": 0.03, "batch_size": 32, "momentum": 0.8, "test": "seen"}

for method in METHODS:
    result = train(model, tasks, method, **sgd)
    print(
        f"{method:>9}: accuracy {result.average_accuracy:.0%}, forgetting {result.forgetting:5.2f}"
    )

# %% [markdown]
# Both numbers summarise a table. Let $A_{tj}$ be the test accuracy on task $j$ after training on
# task $t$, and let there be $T$ tasks. Then
#
# $$
# \text{accuracy} = \frac1T \sum_{j=1}^{T} A_{Tj}, \qquad
# \text{forgetting} = \frac1{T-1} \sum_{j=1}^{T-1} \Big( \max_{j \le t < T} A_{tj} - A_{Tj} \Big).
# $$
#
# Read them together, since a method that learns nothing forgets nothing.

# %% tags=["remove-input"]
naive, connected = lab.run(experiments.SMALL_NAIVE), lab.run(experiments.SMALL_MCSGD)
lab.show(
    "matrices",
    figures.matrices({"Naive SGD": naive.result, "MC-SGD": connected.result}),
    naive,
    connected,
    caption="Two ways to fall short. The table A for ten rotations of the embedded digits, 18° "
    "apart. Naive SGD learns each task and loses it. MC-SGD holds on to the early tasks, and is slow "
    "to take up the late ones.",
    alt="Two triangular heat maps. For naive SGD the diagonal is bright and old tasks fade. For "
    "MC-SGD the early columns stay brighter and the diagonal fades.",
)

# %% [markdown]
# ## Table 1
#
# First we give every method the same network, tasks and tests, with its authors' rates and batch
# sizes. The MNIST columns use two hidden layers of 256 units, and five seeds. The CIFAR-100 column uses
# the reduced ResNet18, with a head for each task, and three seeds. Accuracies are in percent, with
# their standard deviation over seeds, and forgetting is a fraction.

# %% tags=["remove-input"]
from IPython.display import HTML

cells = {c: {row: lab.run(e) for row, e in rows.items()} for c, rows in experiments.TABLE.items()}
table = {c: {row: run.result for row, run in rows.items()} for c, rows in cells.items()}
every = [run for rows in cells.values() for run in rows.values()]
HTML(figures.as_html(table, {c: rows["naive"].settings.dataset for c, rows in cells.items()}))

# %% tags=["remove-input"]
lab.show(
    "table",
    figures.against_paper(table),
    *every,
    caption="Table 1, ours against the paper's. The grey bars are our targets: within 3 points for "
    "MC-SGD, and within 5 for the rest.",
    alt="For each benchmark and method, our accuracy as a point beside the paper's as a tick.",
)
lab.judge("C5a", "C5b", "C5c")

# %% [markdown]
# On MNIST the paper's main result reproduces. MC-SGD scores <span data-record="C5a.mcsgd">84.7</span> on Permuted and
# <span data-record="C5b.mcsgd">82.2</span> on Rotated, each within a point of the printed value, and leads every other
# continual method.
#
# On CIFAR-100 we cannot say. MC-SGD reaches <span data-record="C5c.mcsgd">54.0</span>, about nine points short, and plain
# replay reaches <span data-record="C5c.best">54.4</span>. The two are level within the scatter of their seeds.
# MC-SGD's recipe is also [ours](#mc-sgd-on-cifar-100).
#
# ### As published
#
# The order of the methods is one matter, and their printed accuracies are another. Several of our cells
# are far from the printed ones: on Permuted MNIST, A-GEM and replay end well above them. The printed baselines
# most likely come from the code of the same authors' Stable SGD paper, which has two protocols of its own.
#
# | Rows | Code | On MNIST | On CIFAR-100 |
# |---|---|---|---|
# | Naive SGD, Stable SGD | PyTorch | The data are not shuffled. Rotations are 10° apart, less a random part of that. | Each residual block has one convolution, and tests use BatchNorm's running statistics. |
# | EWC, A-GEM, replay | TensorFlow | It runs 23 tasks, and keeps a dropout of 0.25 on in its tests. Its first weights are larger. | A task has four classes, not five, drawn at random. Each step replays the whole memory. Tests use running statistics. |
# | Multitask | TensorFlow | The same, and it trains on only 50,000 examples of all the tasks together. | The same tasks, pooled, with all the outputs competing in training. |
#
# We read these from the code, and ran each row under its own protocol. We changed nothing to bring a cell
# nearer to its printed number. MC-SGD keeps its own code's protocol, and on CIFAR-100 has the best recipe of
# [a search on held-out images](#mc-sgd-on-cifar-100). Every cell has five seeds, as in the paper.

# %% tags=["remove-input"]
runs_as_published = {
    column: {row: lab.run(experiment) for row, experiment in rows.items()}
    for column, rows in published.AS_PUBLISHED.items()
}
own = {c: {row: run.result for row, run in rows.items()} for c, rows in runs_as_published.items()}
lab.record("within_one", figures.cells_within(table), "d")
for name, scores in {"one": table["cifar"], "own": own["cifar"]}.items():
    lab.record(f"stable_{name}", scores["stable"].average.mean(), ".1f")
lab.record("best_recipe", own["cifar"]["mc-sgd"].average.mean(), ".1f")
lab.record("fresh", own["cifar"]["mc-sgd"].fresh.mean(), ".0f")
lab.record("fresh_stable", own["cifar"]["stable"].fresh.mean(), ".0f")
HTML(figures.as_html(own, {c: rows["naive"].settings.dataset for c, rows in cells.items()}))

# %% tags=["remove-input"]
lab.show(
    "as_published",
    figures.as_published(table, own),
    *(run for rows in runs_as_published.values() for run in rows.values()),
    caption="How far each cell is from its printed number. Bars are one standard deviation over "
    "seeds. On MNIST, MC-SGD's own protocol is the common one.",
    alt="For each method on the three benchmarks, our accuracy less the paper's, under one common "
    "protocol and under that of the method's own code.",
)
lab.judge("C5f", "C5g", "C5h", "C5i")

# %% [markdown]
# Under their own protocols, <span data-record="C5f.within">11</span> of the 21 cells are within 3 points of the paper. Three of those are at the
# very edge, so other seeds would change the count. Under the common protocol it is <span data-record="within_one">9</span>. So the protocols
# are enough to explain several of the printed numbers, though we cannot show that they are what the authors ran.
#
# On CIFAR-100, Stable SGD rises from <span data-record="stable_one">51.4</span> to <span data-record="stable_own">57.4</span> on the network that its recipe was made for.
# The printed cells of this column probably come from three networks and two sets of
# tasks, so their order need not be that of the methods.
#
# On MNIST, A-GEM and replay come within 3 points on both benchmarks. Dropout in training is not the part that lowers
# them: with that alone, no score moves by much more than two points.

# %% tags=["remove-input"]
lab.judge("C5e")

# %% [markdown]
# For the cells that still miss, we ran both protocols and have no cause.
#
# - **EWC on MNIST** is below the paper, and lower under its code's protocol than under ours. The printed number may come from other settings.
# - **Multitask on MNIST** is far below. The printed number lies between this pooled run and our joint one, so it probably
#   comes from neither.
# - **Naive SGD on Permuted MNIST** is below, and its seeds differ widely.
# - **Naive SGD, A-GEM, replay and multitask on CIFAR-100** are four to six points above. For the first two, the common
#   protocol comes within 2 points. The printed multitask number again lies between our two runs.
# - **MC-SGD on CIFAR-100** is far below, with every recipe that we ran.
#
# ### MC-SGD on CIFAR-100
#
# The released code has two recipes for this benchmark, and we do not know whether either gave the paper's
# number. The last starts its gradient steps at $\rho = 0.01$, and makes them large. An earlier one starts at
# $\rho = 0.1$, with a tenth of the learning rate and a fifth of those steps' rate, $\eta$.

# %% tags=["remove-input"]
lab.judge("C5d")

# %% [markdown]
# The last ends far below naive SGD, and the earlier one about eleven points below the printed 63.3. Both are set by
# hand, beside a search whose outcome the code does not record. It does record the space of that search, so we searched it too.
#
# We drew seven recipes from the space at random, and scored each on 5,000 training images that we held out. The two best
# tied, so we ran both again, on other processors and in bfloat16. From the better one we climbed: change one setting by one step, and keep the
# change if it helps.

# %% tags=["remove-input"]
HTML(figures.recipes(space.tried(*map(lab.run, (space.DRAWS, space.REPEAT, space.CLIMB)))))

# %% tags=["remove-input"]
lab.judge("C5j")

# %% [markdown]
# The climb reaches <span data-record="C5j.climbed">52.6</span>. That recipe is the table's cell as published. Trained on all the data, with five new seeds, it
# scores <span data-record="best_recipe">51.6</span> on the test images, which is no better than the earlier hand-set recipe. It hardly forgets, but it
# learns each task late, as its average catches up. Just after its own turn, a task scores <span data-record="fresh">39</span> on average, against <span data-record="fresh_stable">64</span> under Stable SGD.
#
# A [second search](equal.ipynb#split-cifar-100), from the earlier recipe, ends no higher on the test images. So the gap stays. The twenty runs
# here, all on one seed, see little of a space of seven settings, and the climb moved only four of them.
# They show that the printed number is not easy to reach in this space, and not that it cannot be reached.
#
# Under the common protocol, the table uses a recipe of ours. Its chain is naive SGD's, with a rate
# that starts twice as high and decays by 0.9 for each task. We chose its $\rho$, and then its
# $\eta$, on 5,000 training images that we held out. The best rate was at the edge of our first range, so a
# second run extended the range.

# %% tags=["remove-input"]
trials = lab.run(tuning.TUNING), lab.run(tuning.FURTHER_TUNING)
lab.show(
    "tuning",
    figures.tuning(*trials),
    *trials,
    caption="Choosing MC-SGD's two settings for CIFAR-100. Panel (b) is at the best position in (a). "
    "Every point is one run, scored on held-out training images.",
    alt="Held-out accuracy hardly depends on the position. The gradient steps add a few points at small "
    "rates, and take many away at the largest.",
)
lab.record("chains", [trial.result.positions.max() for trial in trials], ".1f")

# %% [markdown]
# The position matters little, and the gradient steps add a few points if they are small. This figure also
# carries a warning. The two chains have the same settings and seed, but were trained on different
# processors, and without those steps they score <span data-record="chains">51.3 and 47.6</span>. Over 5,000 steps, rounding errors grow
# as large as a change of seed. So a gap of a few points between single runs on CIFAR-100 means little.
#
# ## As the tasks arrive

# %% tags=["remove-input"]
lab.show(
    "progress",
    figures.progress(table),
    *every,
    caption="The methods part ways as the tasks pile up. Mean accuracy over the tasks seen so far. "
    "The multitask reference is one joint run on all of them.",
    alt="Accuracy against the number of tasks for each method on three benchmarks. On MNIST, naive "
    "SGD falls fastest and MC-SGD most slowly.",
)

# %% [markdown]
# ## Fifty tasks
#
# The paper goes on to fifty permutations, with 512 units a layer. We run its two best methods. We
# found no recipe for Stable SGD at this length, and that of Table 1 lets the rate decay to almost
# nothing by task 15. So we also stretch the same decay over all fifty tasks.

# %% tags=["remove-input"]
fifty = {name: lab.run(experiment) for name, experiment in experiments.FIFTY.items()}
lab.show(
    "fifty",
    figures.fifty({name: run.result for name, run in fifty.items()}),
    *fifty.values(),
    caption="A long sequence. Panel (a) is the mean over the tasks so far. Each task is tested on "
    "2,500 images at the published size.",
    alt="Accuracy over fifty permuted tasks for MC-SGD and two schedules of Stable SGD.",
)
lab.judge("C9b")

# %% [markdown]
# MC-SGD ends behind both, in one seed. But the only released recipe for fifty tasks dates from before the
# authors tuned it, and it takes a quarter as many steps as that of Table 1. It starts behind, before there is
# anything to forget. So this is no test of the method. We judge the paper's claim
# [with both methods tuned alike](equal.ipynb#fifty-tasks).
#
# ## New classes on one head
#
# A [low line exists](breaking.ipynb#new-classes-on-one-head) in class-incremental learning. Can
# MC-SGD find it? We run the recipes of Permuted MNIST, unchanged, on the digits 0 to 4 and then 5
# to 9.

# %% tags=["remove-input"]
lab.judge("C11b")

# %% [markdown]
# Not with this recipe, whose $\rho$ was chosen for twenty tasks; we tried no other. Naive SGD ends with the new digits only, and MC-SGD with little but the old ones. Its search
# starts three quarters of the way back towards the old solution, and takes only small steps from there.
# At that point the old outputs win. Replay, which
# trains on both kinds of digit together, does far better. A low line to a good solution may exist, and
# still be hard to find.
#
# ## Where we differ from the paper
#
# - Under the common protocol, the baselines keep their authors' rates and batch sizes. We tuned only MC-SGD on CIFAR-100 and the one decay named below, so it does not show what each method could reach. [The next page](equal.ipynb) does.
# - EWC is the TensorFlow code's variant, `EWC(fisher="running")`: its importance is a moving average of squared batch gradients, scaled to span 0 to 1.
# - For Stable SGD we use the values that its author gave in reply to users, and not those of its scripts. The decay of 0.65 on Permuted MNIST is ours. It was the second of two tries in a trial run, after 0.55, and was chosen on test accuracy. As published, that cell has the script's own decay of 0.8.
# - On CIFAR-100, under the common protocol, A-GEM and replay draw 10 remembered examples a step. The baselines' script names that number but does not pass it on, and so replays the whole memory, at four times the cost. The cells as published do that too, as does the `gpu` size.
# - The common multitask reference is a single joint epoch from scratch: on 20,000 examples of each MNIST task, and on all of CIFAR-100 with naive SGD's settings.
#
# Every recipe is in `learndyn list connectivity`.
#
# ## Exercises
#
# **1.** Make forgetting zero without making the method any good.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Stop learning after the first task.
from learndyn.continual import Stable

result = train(model, tasks, Stable(decay=0, floor=0), **sgd)
print(f"accuracy {result.average_accuracy:.0%}, forgetting {result.forgetting:.2f}")

# %% [markdown]
# **2.** EWC's penalty multiplies weight $i$'s distance from its old value by
# $1 - \eta \lambda F_i$ in each step of plain SGD at the rate $\eta$. When is that unstable? Raise
# $\lambda$ until it is.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# The distance grows once ηλF exceeds 2, or 2(1 + μ) with momentum μ. The library refuses to go on.
from learndyn.base.errors import NumericalError
from learndyn.continual import EWC

for strength in (1, 30, 1000):
    try:
        result = train(model, tasks[:3], EWC(strength=strength), **sgd)
        print(
            f"λ = {strength}: accuracy {result.average_accuracy:.0%}, forgetting {result.forgetting:.2f}"
        )
    except NumericalError as error:
        print(f"λ = {strength}: {error}")
