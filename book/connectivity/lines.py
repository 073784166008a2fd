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
# # Lines and planes
#
# A network has learnt one task, and now a second arrives. If we can still use the first task's
# data, we train on both, and all is well. If we cannot, we train on the second alone, and the first
# is forgotten. The two runs leave from the same point in weight space. This page asks how the
# places where they arrive differ.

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
epochs = None  # Passes over each task in continual training
multitask_rate = None  # The learning rate of multitask training
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.connectivity import CHAPTER
from learndyn.papers.connectivity.lines import experiments, figures

lab = Lab(CHAPTER, "lines", globals())

# %% [markdown]
# ## Two ways to go on
#
# Write $\mathcal L_t(w)$ for the cross-entropy of the weights $w$ on task $t$. Training on the first task
# gives $\hat w_1$. From there, SGD builds two sequences of solutions, each by minimising a loss:
#
# $$
# \begin{aligned}
# \text{continual } \hat w_t &\text{: on } \mathcal L_t, &&\text{from } \hat w_{t-1}, \\
# \text{multitask } w^*_t &\text{: on } \mathcal L_1 + \dots + \mathcal L_t, &&\text{from } w^*_{t-1},
# \end{aligned}
# $$
#
# with $w^*_1 = \hat w_1$. Our tasks are handwritten digits, turned a little further each time. Here
# are both regimes in miniature, with three tasks on 4,000 images.

# %%
from learndyn.continual import Multitask, rotated_tasks, train
from learndyn.data import load
from learndyn.nets import MLP
from learndyn.probes import distance, evaluate, loss_along_line

tasks = rotated_tasks(load("digits"), 3, degrees=45)
x, y = tasks[0].x_test, tasks[0].y_test
sgd = {"learning_rate": 0.02, "batch_size": 64, "momentum": 0.8, "epochs": 10}

start = MLP((784, 64, 64, 10), seed=0).double()
first = train(start, tasks[:1], **sgd).model
continual = train(first, tasks[1:], **sgd).model
multitask = train(first, tasks, Multitask(start=1), **sgd).model  # It starts at the second task.

ends = {"continual": continual, "multitask": multitask}
for name, end in ends.items():
    accuracy = evaluate(end, x, y).accuracy
    print(f"{name}: moved {distance(first, end):.1f}, task 1 accuracy {accuracy:.0%}")

# %% [markdown]
# ## Distances mislead
#
# It is natural to think that a network forgets because it has moved too far. Many remedies rest on
# that thought, and hold the weights near their old values. But in the run above, it is the network
# that moved *further* that remembers.
#
# Perhaps weights are the wrong thing to compare, and we should compare features. Let the rows of
# $X$ and $Y$ be two networks' activations on the same $P$ images, and let $K = CXX^\top C$ and
# $K' = CYY^\top C$, where $C = I - \mathbf{1}\mathbf{1}^\top/P$ subtracts the mean. Their
# *centred kernel alignment* is
#
# $$
# \mathrm{CKA} = \frac{\langle K, K' \rangle}{\lVert K \rVert\, \lVert K' \rVert},
# $$
#
# which is 1 if the two sets of features agree up to a rotation and a scale. The paper reports that
# both measures rank the solutions the wrong way round. We test that at its size: five tasks, 22.5°
# apart, on all of MNIST, with two hidden layers of 100 units.

# %% tags=["remove-input"]
run = lab.run(experiments.LINES)
lab.show(
    "distances",
    figures.distances(run.result),
    run,
    caption="The solution that forgets is the nearer one. Each later solution is compared with ŵ₁, "
    "on the first task's test images. Panel (d) uses the formula of one version of the paper's "
    "code. Here and below, bars and bands are standard deviations over seeds.",
    alt="Four panels against the number of tasks. The continual solution's accuracy collapses, yet "
    "its distance stays below the multitask solution's. CKA is higher for the multitask solution, "
    "but ends lower for it with elementwise centring.",
)
lab.judge("C2a", "C2b")

# %% [markdown]
# Distance does mislead. The last continual solution is <span data-record="C2a.near">12.5</span> from $\hat w_1$ and
# has fallen to <span data-record="C2a.forgot">19.2%</span> on task 1. The multitask one is <span data-record="C2a.far">20.8</span> away,
# and scores <span data-record="C2a.kept">96.2%</span>. These multitask runs have the larger learning rate, which adds to their distance. But the small run above has equal rates, and the same order.
#
# CKA, in our runs, does not mislead: it finds the multitask features more similar, as one would hope. One
# version of the paper's code computes $C \circ XX^\top \circ C$, entry by entry, in place of the
# matrix product. That shrinks every off-diagonal entry by $P^2$, so it mostly compares the
# *lengths* of the feature vectors. With that formula we get the paper's ordering (panel d). We do
# not know whether the paper's figure was drawn with it.
#
# ## Walk the line
#
# A distance says nothing about the ground in between. So look at it. Take the straight line from a
# solution $a$ to another, $b$, and follow the loss
# $\ell(\alpha) = \mathcal L_1\big(a + \alpha (b - a)\big)$ for $0 \le \alpha \le 1$.

# %%
lines = {name: loss_along_line(first, end, x, y, points=6) for name, end in ends.items()}
for name, line in lines.items():
    print(f"{name}:", *(f"{loss:.2f}" for loss in line.loss))

# %% [markdown]
# The line to the multitask solution is long, and low all the way. This is *linear mode
# connectivity*: two minima, or modes, joined by a straight path of low loss. Nothing in training
# asked for it, since SGD never visits that line.
#
# Two numbers summarise such a curve. The **rise** is its highest point above its start, and the
# **barrier** is its highest point above its chord:
#
# $$
# R = \max_\alpha \ell(\alpha) - \ell(0), \qquad
# B = \max_\alpha \big[\ell(\alpha) - (1 - \alpha)\,\ell(0) - \alpha\,\ell(1)\big].
# $$
#
# The barrier is the usual measure between two good solutions. It is the wrong one for forgetting,
# where the loss simply climbs and never passes its chord. So this page uses the rise.

# %% tags=["remove-input"]
lab.show(
    "lines",
    figures.from_each_start(run.result),
    run,
    caption="Every multitask solution lies at the end of a low line. Task 1's loss on lines "
    "from ŵ₁ (top), and task 2's from ŵ₂ (bottom), to all later solutions of Rotated MNIST. The vertical axis is logarithmic.",
    alt="Loss against position on the line. Lines to continual solutions climb from 0.1 to as much "
    "as 5. Lines to multitask solutions stay near 0.1.",
)
lab.judge("C1a")

# %% [markdown]
# The second row matters. $\hat w_2$ is not an ancestor of any multitask solution: the two regimes
# parted at $\hat w_1$. Yet the lines from $\hat w_2$ to them are low too, on *its* task.
#
# ## The whole plane
#
# Three points span a plane, so we can map the loss around $\hat w_1$, $\hat w_t$ and $w^*_t$ at
# once. Gram–Schmidt on the two moves from $\hat w_1$ gives two perpendicular axes, which we draw at different scales.

# %% tags=["remove-input"]
run = lab.run(experiments.PLANES)
lab.slider(
    "planes",
    lambda later: figures.on_plane(run.result, later),
    {"tasks learnt, t": [str(t) for t in range(2, run.settings.tasks + 1)]},
    run,
    start=[min(1, run.settings.tasks - 2)],
    caption="The multitask solution lies where two valleys meet. The test loss of the first and of "
    "the latest task of Rotated MNIST, on the plane through ŵ₁ and the two later solutions. Dark "
    "is low.",
    alt="Two contour maps of one plane. Task 1's valley holds the first solution and the multitask "
    "one. The latest task's valley holds the continual solution and the multitask one.",
)

# %% [markdown]
# Each task's low ground is a wide valley, and not a small bowl. The multitask solution travels
# along the first valley until it meets the second. The continual solution heads for the second by a
# shorter way, and climbs the wall of the first.
#
# ## Other tasks, and another network
#
# Neighbouring rotations are much alike. Does the line survive when the tasks have less in common?
# We try a random permutation of the pixels, and then Split CIFAR-100, where each task has five new
# classes and its own five outputs. The network for that is a reduced ResNet18. Its BatchNorm layers
# normalise each test batch by that batch's own statistics, as in the paper's code, so there are no
# running statistics to interpolate.

# %% tags=["remove-input"]
permuted, cifar = lab.run(experiments.PERMUTED_LINES), lab.run(experiments.CIFAR_LINES)
lab.show(
    "other_lines",
    figures.pairs({"Permuted digits": permuted.result, "Split CIFAR-100": cifar.result}),
    permuted,
    cifar,
    caption="The same contrast, on other tasks. Panel (a) is a small run on the embedded digits, "
    "made afresh whenever this page runs.",
    alt="In both panels the loss on the line to the continual solution ends well above the loss on "
    "the line to the multitask solution.",
)
lab.judge("C1b")

# %% tags=["remove-input"]
run = lab.run(experiments.CIFAR_PLANES)
lab.show(
    "cifar_planes",
    figures.on_plane(run.result),
    run,
    caption="Two valleys again, among a million weights. The plane through the ResNet's three "
    "solutions for the first two tasks of Split CIFAR-100. After its single epoch, the multitask "
    "solution has improved on task 1, and is only part of the way down on task 2. Unlike on MNIST, "
    "it is the nearer of the two to ŵ₁.",
    alt="Two contour maps. The multitask solution lies in task 1's valley, on the slope of task "
    "2's. The second continual solution lies in task 2's valley alone.",
)

# %% [markdown]
# ## Where we differ from the paper
#
# - Linear CKA ranks the two solutions in the opposite order to the paper's (C2b). Both formulas are shown above.
# - The published CIFAR-100 run is smaller than the paper's: 2 tasks in place of 5, and 3 continual and 1 multitask epochs in place of 20 and 5. The `gpu` size is the paper's.
# - We train $w^*_t$ from $w^*_{t-1}$, as the paper's code does. A summary of the paper says from $\hat w_{t-1}$; the two agree for $t = 2$.
# - A plane shows two directions out of about 90,000 or a million. They are chosen to hold the three solutions, and say nothing about the rest.
#
# ## Exercises
#
# **1.** Show that $B \le R$ whenever the line ends no lower than it starts, and that $B = 0$ if
# $\ell$ is convex. What are $R$ and $B$ for the small continual run above?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# The chord is at least ℓ(0), so the excess over it is at most the excess over ℓ(0). A convex curve
# lies below its chord. The barrier would call this line connected, although the task is lost.
line = loss_along_line(first, continual, x, y, points=21)
print(f"rise {line.rise:.2f}, barrier {line.barrier:.2f}")

# %% [markdown]
# **2.** If the line to the multitask solution is that flat, perhaps any direction is. Move the same
# distance from $\hat w_1$ in a random direction. What does that tell you, and what does it not?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# A random move does little harm, because most directions hardly affect task 1. So flatness alone
# is cheap. What is hard is to be flat for task 1 and also learn the other tasks, which it does not.
import copy

import torch

wanderer, generator = copy.deepcopy(first), torch.Generator().manual_seed(0)
step = distance(first, multitask) / sum(p.numel() for p in first.parameters()) ** 0.5
for p in wanderer.parameters():
    p.data += step * torch.randn(p.shape, generator=generator, dtype=p.dtype)
for name, end in (ends | {"random": wanderer}).items():
    old, new = (evaluate(end, task.x_test, task.y_test).accuracy for task in tasks[::2])
    print(f"{name:>9}: task 1 {old:.0%}, task 3 {new:.0%}")
