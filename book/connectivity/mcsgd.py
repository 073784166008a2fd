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
# # MC-SGD
#
# The multitask solution is joined by [low lines](lines.ipynb) to the solution of each task. The
# paper turns that observation into a method: look for a point that has such lines, and hope that
# it is as good as the multitask solution. This page derives *mode connectivity SGD*, builds it, and
# takes it apart.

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
positions = None  # Values of ρ to try
point_counts = None  # Numbers of points on each line to try
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.connectivity import CHAPTER
from learndyn.papers.connectivity.mcsgd import experiments, figures

lab = Lab(CHAPTER, "mcsgd", globals())

# %% [markdown]
# ## The objective
#
# Let $\bar w_{t-1}$ be our solution for the tasks so far, with $\bar w_1 = \hat w_1$. Train on the
# new task alone, to get $\hat w_t$. We want a point $w$ such that the old tasks' loss $\mathcal L_{<t}$ is
# low on the line from $\bar w_{t-1}$, and the new task's loss is low on the line from $\hat w_t$.
# Sampling each line at a few values of $\alpha$ gives the paper's Eq. 5:
#
# $$
# \begin{aligned}
# \bar w_t = \arg\min_w \sum_\alpha \Big[ &\mathcal L_{<t}\big(\bar w_{t-1} + \alpha (w - \bar w_{t-1})\big) \\
# &+ \mathcal L_t\big(\hat w_t + \alpha (w - \hat w_t)\big) \Big].
# \end{aligned}
# $$
#
# The old tasks' data are gone, so $\mathcal L_{<t}$ is measured on a memory of just ten examples from each.
# A network could fit so few in countless useless ways. The hope is that a whole line of low loss is
# harder to fake than a single point.
#
# The point $a + \alpha (w - a)$ moves $\alpha$ times as fast as $w$. By the chain rule, each line of $n + 1$ points
# therefore contributes the gradient
#
# $$
# G(a) = \sum_{k=0}^{n} c_k \,\nabla \mathcal L\big(a + \alpha_k (w - a)\big), \qquad
# \alpha_k = \frac{k}{n}, \quad c_k = \alpha_k .
# $$
#
# The search starts a fraction $\rho$ of the way to the new solution, at
# $w = \bar w_{t-1} + \rho\,(\hat w_t - \bar w_{t-1})$, and descends with a rate $\eta$. For two tasks,
# this is all of it:

# %%
import torch
from torch.func import functional_call
from torch.nn.functional import cross_entropy

from learndyn.continual import MCSGD, rotated_tasks, train
from learndyn.data import load
from learndyn.nets import MLP
from learndyn.probes import evaluate, interpolate

old, new = tasks = rotated_tasks(load("digits"), 2, degrees=60)
start = MLP((784, 64, 64, 10), seed=0).double()
sgd = {"learning_rate": 0.02, "batch_size": 16, "momentum": 0.8, "epochs": 3}
first, second = train(start, tasks, snapshots=True, **sgd).snapshots


def line_loss(anchor, model, task, count):
    x, y, total = task.x_train[:count].double(), task.y_train[:count], 0
    for alpha in (0.25, 0.5, 0.75, 1):
        point = {
            n: a + alpha * (model.get_parameter(n) - a) for n, a in anchor.state_dict().items()
        }
        total += cross_entropy(functional_call(model, point, x), y)
    return total


connected = interpolate(first, second, 0.5)
optimiser = torch.optim.SGD(connected.parameters(), lr=0.005, momentum=0.8)
for _ in range(20):
    optimiser.zero_grad()
    (line_loss(first, connected, old, 10) + line_loss(second, connected, new, 200)).backward()
    optimiser.step()

for name, model in {"ŵ₁": first, "ŵ₂": second, "w̄₂": connected}.items():
    print(name, *(f"{evaluate(model, t.x_test, t.y_test).accuracy:4.0%}" for t in tasks))

# %% [markdown]
# ## The released code
#
# The released code differs from Eq. 5 in three ways. The library has both, as
# `MCSGD(form="eq5")` and `MCSGD(form="code")`.
#
# | | Eq. 5 as printed | The released code |
# |---|---|---|
# | $\hat w_t$ is trained from | $\bar w_{t-1}$ | $\hat w_{t-1}$, a chain that never sees $\bar w$ |
# | The weights $c_k$ | $\alpha_k$: most at $w$ | $n + 1 - k$: most at the fixed end |
# | The search | minimises | takes one step, or one pass of minibatch steps |
#
# The weights arise because the code adds up the stored gradient after each point, and does not
# clear it in between. The gradient at point $k$ is then counted at that point and at each later one:
# $n + 1 - k$ times. The rest of this page uses the released form, on twenty tasks of Rotated MNIST
# that are 9° apart. First, does it do what it sets out to do?

# %% tags=["remove-input"]
run = lab.run(experiments.ABLATION)
lab.show(
    "connections",
    figures.connections(run.result, run.settings),
    run,
    caption="MC-SGD keeps the line from ŵ₁ much lower, though not flat. Task 1's loss on lines to "
    "later solutions of both kinds, from the same runs.",
    alt="Lines to the chain's solutions climb to a loss of about four. Lines to MC-SGD's stay near "
    "zero at first, and reach a little over one at the last task.",
)
lab.judge("C6", "C6b")

# %% [markdown]
# It does: its lines are far lower than those to the continual solutions. They do not stay flat, though.
# Their rise is <span data-record="C6b.connected">0.00, 0.17 and 1.14</span> as the tasks accumulate, so by the tenth task they miss the standard
# to which we held [the multitask lines](lines.ipynb#walk-the-line).
#
# ## What does the work?
#
# Set $\eta = 0$, so that there is no search at all. What is left is the starting point,
#
# $$
# \begin{aligned}
# \bar w_t &= (1 - \rho)\,\bar w_{t-1} + \rho\,\hat w_t \\
# &= (1 - \rho)^{t-1} \hat w_1 + \rho \sum_{s=2}^{t} (1 - \rho)^{t-s} \hat w_s .
# \end{aligned}
# $$
#
# That is a moving average of the chain, and it uses no memory. We can put the other parts back one
# at a time, on the same chain.

# %% tags=["remove-input"]
permuted = lab.run(experiments.PERMUTED_ABLATION)
lab.show(
    "parts",
    figures.parts(
        {"rotated": (run.result, run.settings), "permuted": (permuted.result, permuted.settings)}
    ),
    run,
    permuted,
    caption="Averaging does much of the work. Mean accuracy after the last task. Changed weights are "
    "scaled to the released ones' sum. Eq. 5's steps are 20 full-batch steps at η = 0.01, with five "
    "points; the last three rows were run on Rotated MNIST only. Panel (b) is one seed, and has "
    "its own scale. The dotted line marks the full method.",
    alt="The chain alone is far below the rest. Its moving average is within a few points of the "
    "full method, and changing the weights along the line makes almost no difference.",
)
lab.judge("C8", "C7")

# %% [markdown]
# On Rotated MNIST the chain scores <span data-record="C8.rotated_chain">54.5</span>. Averaging it gives
# <span data-record="C8.rotated_average">78.6</span>, and the gradient step brings that to
# <span data-record="C8.rotated_full">82.4</span>. But the step does not need the line. With the gradient taken at $w$
# alone, which is plain replay of the memory, the score is <span data-record="C8.rotated_end">82.6</span>. So five points
# are indeed enough, as the paper says, but so are two.
#
# Eq. 5 as printed scores <span data-record="C8.rotated_eq5">74.9</span>. We did not tune it, while the released form's
# settings were tuned, so this is no verdict on the objective.
#
# None of this takes away from the geometry. An average of solutions is good only if the ground
# between them is low, so averaging is itself a use of mode connectivity. It is just a simpler one
# than Eq. 5.
#
# ## Whose tasks are kept
#
# A moving average remembers about $1/\rho$ tasks. So $\rho$ chooses *which* tasks the network is
# good at.

# %% tags=["remove-input"]
positions = run.settings.positions
lab.slider(
    "position",
    lambda index: figures.position(run.result, run.settings, index),
    {"position, ρ": [f"{position:g}" for position in positions]},
    run,
    start=[min(2, len(positions) - 1)],
    caption="A good mean hides an uneven profile. Accuracy on Rotated MNIST after the last task. The "
    "released recipe has ρ = 0.1, and ρ = 1 without the step is the chain itself.",
    alt="Accuracy against task is a hump, whose peak moves from the early tasks to the late ones as "
    "the position grows. The mean is best at a position of 0.1.",
)

# %% [markdown]
# The best $\rho$ must then depend on the length of the sequence. Here is a short one, which runs
# with this page.

# %% tags=["remove-input"]
few = lab.run(experiments.FEW_TASKS)
lab.show(
    "few_tasks",
    figures.position(few.result, few.settings, len(few.settings.positions) // 2),
    few,
    caption="Fewer tasks want a larger position. Four rotations of the embedded digits, 30° apart. "
    "Panel (a) is at the position marked in (b).",
    alt="With four tasks, mean accuracy is best at a position of 0.25, and nearly as good at 0.5.",
)

# %% [markdown]
# ## Where we differ from the paper
#
# - The paper credits the connectivity objective. In our runs, the points inside the line add nothing measurable, and most of the gain on Rotated MNIST is the moving average (C8).
# - The released code changed over time. For Rotated MNIST we use its one-step version, `form="code-one-step"`, with the $\eta$ and $n$ that a third party's configuration attributes to the paper.
# - In the released code, the memory includes the new task.
#
# ## Exercises
#
# **1.** Suppose that both losses are quadratic, with minima at the two fixed ends and Hessians
# $H_{<t}$ and $H_t$. Solve Eq. 5. What do the points inside the line contribute?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Each line's loss is ½ (Σα²) (w − a)ᵀ H (w − a). The factor Σα² is common to both, and drops out:
# w = (H_old + H_new)⁻¹ (H_old a_old + H_new a_new), whatever the points. The interior can matter
# only where the loss is not quadratic. With equal Hessians, w is the plain average.
import numpy as np
from scipy.optimize import minimize

ends, hessians = np.eye(2), np.array([[[3, 1], [1, 1]], [[1, 0], [0, 4]]])


def eq5(w, alphas):
    return sum(
        (a * (w - e)) @ H @ (a * (w - e))
        for e, H in zip(ends, hessians, strict=True)
        for a in alphas
    )


for alphas in ([1], np.linspace(0, 1, 21)):
    print(f"{len(alphas):2} points:", minimize(eq5, [0, 0], (alphas,)).x.round(3))
print(
    "  formula:", np.linalg.solve(hessians.sum(0), np.einsum("tij,tj->i", hessians, ends)).round(3)
)

# %% [markdown]
# **2.** Write a method that keeps the *plain* average of the chain, $\rho = 1/t$, and needs neither
# a memory nor a $\rho$. Compare it with MC-SGD on five tasks.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Keep the chain's latest weights aside, and move the mean 1/t of the way towards them. On these five
# tasks that does a little better than MC-SGD with its default settings, and far better than naive SGD.
from learndyn.continual import Method


class Average(Method):
    def begin_task(self, lesson):
        self.mean = lesson.learner.weights.clone()
        if lesson.index > 0:
            lesson.learner.weights.copy_(self.chain)

    def end_task(self, lesson):
        self.chain = lesson.learner.weights.clone()
        lesson.learner.weights.lerp_(self.mean, lesson.index / (lesson.index + 1))


five = rotated_tasks(load("digits"), 5, degrees=22.5)
for name, method in {"naive": "naive", "average": Average(), "MC-SGD": MCSGD(sample=200)}.items():
    print(f"{name:>7}: {train(start, five, method, **sgd | {'epochs': 1}).average_accuracy:.0%}")
