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
# # Breaking the line
#
# The [low line](lines.ipynb) is an observation, and no theorem promises it. To learn what it depends
# on, the paper tries four ways to break it: another start, noisy images, wrong labels and missing
# classes. We repeat them, and then try a case that the paper leaves open.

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
noise = None  # Standard deviations of the noise on the second task's pixels
wrong_labels = None  # Shares of the second task's labels that are random
removed = None  # Numbers of classes missing from the first task's data
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.connectivity import CHAPTER
from learndyn.papers.connectivity.breaking import experiments, figures
from learndyn.papers.connectivity.lines import experiments as lines
from learndyn.papers.connectivity.lines.figures import pairs

lab = Lab(CHAPTER, "breaking", globals())

# %% [markdown]
# ## Another start
#
# The hidden units of a layer have no natural order. Shuffle them, with their weights in and out, and
# the network computes exactly what it did. So each solution has many copies, $n!$ for each layer of
# width $n$. Halfway between two copies, every unit is the average of two unrelated ones, and there
# is no reason for the loss to be low.
#
# Two runs from one start tend to give the same jobs to the same units. Two runs from independent
# starts do not. We should therefore expect a line only in the first case. Both ends are now good
# solutions of task 1, so the measure to use is the barrier.

# %%
from learndyn.continual import Multitask, rotated_tasks, train
from learndyn.data import load
from learndyn.nets import MLP
from learndyn.probes import loss_along_line

tasks = rotated_tasks(load("digits"), 2, degrees=45)
x, y = tasks[0].x_test, tasks[0].y_test
sgd = {"learning_rate": 0.02, "batch_size": 64, "momentum": 0.8, "epochs": 10}

own, independent = (MLP((784, 64, 64, 10), seed=s).double() for s in (0, 1))
first = train(own, tasks[:1], **sgd).model

joint = {}
for name, start in {"ŵ₁": first, "its initialisation": own, "another": independent}.items():
    joint[name] = train(start, tasks, Multitask(start=1), **sgd).model
    line = loss_along_line(first, joint[name], x, y, points=11)
    print(
        f"from {name:<18} barrier {line.barrier:.2f}, accuracy at the end {line.accuracy[-1]:.0%}"
    )

# %% [markdown]
# For this page the paper makes the tasks quite unlike: MNIST's digits, and then Fashion-MNIST's
# clothes, on the same ten outputs. Pixels lie in $[-1, 1]$. The multitask run sees 10,000 digits and
# all the clothes. Every run is two epochs at a learning rate of 0.05, as in the paper's code.

# %% tags=["remove-input"]
run, cifar = lab.run(experiments.BREAKING), lab.run(lines.CIFAR_LINES)
lab.show(
    "starts",
    figures.starts(run.result, cifar.result),
    run,
    cifar,
    caption="An independent start puts a hill in the way. Lines from ŵ₁ to solutions of the first "
    "two tasks together, trained from three different points.",
    alt="On both data sets the line to the solution from an independent initialisation has a high "
    "hump in the middle, and the lines from shared starts have a low one or none.",
)
lab.judge("C4a", "C4e", "C4g")

# %% [markdown]
# The paper finds a barrier on CIFAR-100, and so do we: it is <span data-record="C4a.independent">0.63</span> from an
# independent start, and <span data-record="C4a.own">0.01</span> from $\hat w_1$'s own.
#
# On MNIST the paper reports that the line survives another start. There we differ, with a barrier of
# <span data-record="C4e.independent">1.24</span>. In the released code, the file of the second initialisation stores the
# first model again, so that run would be our green curve. That curve is far lower, with a barrier of
# <span data-record="C4g.barrier">0.282</span>, and with Rotated MNIST second it has none. So this may account for part of the
# difference. But it does not give us a flat line here. And the same function makes the starts for CIFAR-100, where
# the paper finds a barrier and a copy gives us almost none. We cannot tell which code made the paper's figures.
#
# ## Damaged data
#
# Now keep the start, and spoil what the multitask run is given. We add Gaussian noise, of standard deviation $\sigma$, to the
# clothes, or draw some of their labels at random, or leave the lowest digits out of the 10,000. In
# each case we score two lines to the result, on clean and complete test sets: task 1's from $\hat w_1$,
# and task 2's from $\hat w_2$. The cards call the amount of damage its *dose*, and the run with none the *control*.

# %% tags=["remove-input"]
lab.show(
    "damage",
    figures.damage(run.result, run.settings),
    run,
    caption="Each kind of damage raises the line of the task that it damages. Top: MNIST's test loss, "
    "from ŵ₁ to multitask solutions of MNIST and Fashion-MNIST. Bottom: Fashion-MNIST's, from ŵ₂. The "
    "vertical axes are logarithmic.",
    alt="Six panels of loss along the line. Missing classes raise the far end of task 1's line. Noise "
    "and random labels raise the far end of task 2's.",
)
lab.judge("C4b", "C4c", "C4d")

# %% [markdown]
# All three raise a line, as the paper says, and each raises that of the task that it spoils. Noise and
# random labels are on the clothes, and leave the digits' line almost as it was. Noise is much the weakest:
# it doubles a rise that is small. Missing classes are
# among the digits, and the multitask run then forgets them, as continual training would.
#
# With no damage at all, task 1's line still rises by <span data-record="C4b.control">0.067</span>, and on a fresh block of seeds by 0.19, which is above our limit for a low line. One cause is the size of
# the steps. Pixels in $[-1, 1]$ have about ten times the squared norm of those in $[0, 1]$, so these steps
# are in effect much larger than those of the first page. We repeat the multitask runs at a tenth of the
# rate.

# %% tags=["remove-input"]
gentle = lab.run(experiments.GENTLE_BREAKING)
lab.show(
    "gentle_damage",
    figures.damage(gentle.result, gentle.settings),
    gentle,
    caption="With smaller steps, wrong labels and missing classes still do the most harm. As above, at a tenth of the multitask learning "
    "rate.",
    alt="Six panels of loss along the line. Missing classes raise task 1's line well above the control, "
    "and random labels raise task 2's.",
)
lab.judge("C4f")

# %% [markdown]
# Now task 1's control rises by only <span data-record="C4f.control">0.019</span>, though task 2's, which these small steps
# leave less well learnt, rises by <span data-record="C4f.second_control">0.083</span>. An independent start still leaves a
# barrier of <span data-record="C4f.independent">0.91</span>. A shared one leaves none, but that is partly because its far end
# is worse, which lifts the chord.
#
# Here are far heavier doses, on a small problem that runs with this page: the embedded digits, and
# the same turned by 90°.

# %% tags=["remove-input"]
heavy = lab.run(experiments.HEAVY_DAMAGE)
lab.show(
    "heavy_damage",
    figures.damage(heavy.result, heavy.settings),
    heavy,
    caption="Heavy damage raises the damaged task's line further. As above, for digits and turned "
    "digits, with 32 units a layer and one seed. Here even the undamaged line of task 1 rises, so "
    "compare each curve with the dashed one.",
    alt="Six panels of loss along the line. Missing classes raise the far end of task 1's line. "
    "Random labels and the heaviest noise raise the far end of task 2's.",
)

# %% [markdown]
# ## New classes on one head
#
# The hardest common setting is *class-incremental* learning. Each task brings new classes, and the
# network must choose among all of them without being told the task. Training on the new classes
# alone then pushes every old output down, and forgetting is total. Is the multitask solution still
# joined to $\hat w_1$?

# %% tags=["remove-input"]
digits, images = lab.run(lines.INCREMENTAL), lab.run(lines.CIFAR_INCREMENTAL)
lab.show(
    "incremental",
    pairs(
        {"MNIST: 0–4, then 5–9": digits.result, "CIFAR-100: 5 classes, then 5 more": images.result}
    ),
    digits,
    images,
    caption="With one head, the continual line climbs much higher. All outputs compete, in training "
    "and in the test.",
    alt="On both data sets the loss climbs steeply towards the continual solution, and far less "
    "towards the multitask one.",
)
lab.judge("C11", "C11a")

# %% [markdown]
# On MNIST it is. The continual line rises by <span data-record="C11.continual">9.55</span>, and the multitask one by
# <span data-record="C11.multitask">0.08</span>. On CIFAR-100 the contrast is still large, but the multitask line rises
# by <span data-record="C11a.multitask">0.56</span>, which is above our limit. Some rise is to be expected here, since the
# old classes now have five more rivals. It all comes at the far end, and there is no hill on the way.
#
# ## Where we differ from the paper
#
# - On MNIST, an independent start gives us a barrier (C4e). We show both kinds of second start above.
# - The released code passes the noise level as the noise's *mean*, with a standard deviation of 1. We use it as the standard deviation, around a mean of zero.
# - We train $\hat w_2$ on clean data. We do not know whether the paper does.
# - A random label may be the right one, so a share $p$ of random labels makes $0.9p$ of them wrong.
# - The CIFAR-100 runs are [smaller than the paper's](lines.ipynb#where-we-differ-from-the-paper). Those from scratch train for three epochs, so their far ends are not fully trained.
#
# ## Exercises
#
# **1.** Show that a barrier need not mean that two networks differ at all. Shuffle the units of
# $\hat w_1$'s first hidden layer, and walk to the shuffled copy.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# The shuffled copy computes the same function, so both ends have the same loss. Halfway, each unit
# is a blend of two unrelated ones, and the loss is higher.
import copy

import torch


def reordered(model, order, stage="stage1", above="stage2.0"):
    model = copy.deepcopy(model)
    layer, next_layer = model.get_submodule(stage)[0], model.get_submodule(above)
    layer.weight.data, layer.bias.data = layer.weight[order], layer.bias[order]
    next_layer.weight.data = next_layer.weight[:, order]
    return model


line = loss_along_line(first, reordered(first, torch.arange(64).roll(1)), x, y, points=11)
print(f"loss at the ends {line.loss[0]:.3f} and {line.loss[-1]:.3f}, barrier {line.barrier:.2f}")

# %% [markdown]
# **2.** Now undo it. Reorder the independent solution's units so that each best matches a unit of
# $\hat w_1$. How much of its barrier was due to the order alone?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Nearly all of it. Match the units of each layer by the products of their activations, as an
# assignment problem.
from scipy.optimize import linear_sum_assignment

from learndyn.probes import record_layers

aligned = joint["another"]
for stage, above in (("stage1", "stage2.0"), ("stage2", "head")):
    a, b = (record_layers(m, tasks[0].x_train[:1000], stage)[stage] for m in (first, aligned))
    _, order = linear_sum_assignment(((a - a.mean(0)).T @ b).numpy(), maximize=True)
    aligned = reordered(aligned, order, stage, above)
for name, end in {"as trained": joint["another"], "reordered": aligned}.items():
    print(f"{name}: barrier {loss_along_line(first, end, x, y, points=11).barrier:.2f}")
