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
# # Curvature
#
# One move from $\hat w_1$ is short and costly, and [the other](lines.ipynb) is long and free. So
# direction matters more than length. The Hessian is the obvious tool for telling directions apart,
# and methods such as elastic weight consolidation (EWC) rely on an estimate of it. This page asks how much it explains.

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
eigenpairs = None  # How many of the Hessian's top eigenpairs to find
width = None  # Units in a hidden layer
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.connectivity import CHAPTER
from learndyn.papers.connectivity.curvature import experiments, figures

lab = Lab(CHAPTER, "curvature", globals())

# %% [markdown]
# ## Forgetting, to second order
#
# Let $\Delta$ be a move from $\hat w_1$, and let $g$ and $H$ be the gradient and the Hessian of
# $\mathcal L_1$ there. Taylor's theorem gives the forgetting as
#
# $$
# \mathcal L_1(\hat w_1 + \Delta) - \mathcal L_1(\hat w_1) \approx g \cdot \Delta + \tfrac12 \Delta^\top H \Delta .
# $$
#
# At a minimum $g = 0$. (On test images it is not quite, so our predictions below keep the linear term, and can dip below zero.) Expand $\Delta$ in the unit eigenvectors $v_i$ of $H$, with
# eigenvalues $\lambda_{\max} = \lambda_1 \ge \lambda_2 \ge \dots$, and let $c_i$ be the cosine between $\Delta$ and
# $v_i$. Then
#
# $$
# \tfrac12 \Delta^\top H \Delta = \tfrac12 \lVert\Delta\rVert^2 \sum_i \lambda_i c_i^2
# \;\le\; \tfrac12 \lambda_{\max} \lVert\Delta\rVert^2 ,
# $$
#
# because the $c_i^2$ sum to 1. This bound, the paper's Eq. 1, is the case for staying close. It is
# tight only for a move straight along $v_1$. To see how far a real move is from that, we measure
# its **overlap** with the top $k$ directions, $E_k = c_1^2 + \dots + c_k^2$. For a random move among
# $D$ weights, $E_k \approx k/D$.
#
# We never need $H$ itself. Differentiating $g \cdot v$ gives the product $Hv$ for the price of a few
# gradients, and the Lanczos method finds the top eigenpairs from such products alone.

# %%
from torch.nn.functional import cross_entropy

from learndyn.continual import Multitask, rotated_tasks, train
from learndyn.data import load
from learndyn.nets import MLP
from learndyn.probes import displacement, evaluate, hessian_eigenpairs

tasks = rotated_tasks(load("digits"), 2, degrees=45)
x, y = tasks[0].x_test[:500], tasks[0].y_test[:500]
sgd = {"learning_rate": 0.02, "batch_size": 64, "momentum": 0.8, "epochs": 10}

first = train(MLP((784, 24, 24, 10), seed=0).double(), tasks[:1], **sgd).model
ends = {
    "continual": train(first, tasks[1:], **sgd).model,
    "multitask": train(first, tasks, Multitask(start=1), **sgd).model,
}
top = hessian_eigenpairs(first, cross_entropy, x, y, k=10)
for name, end in ends.items():
    move, true = displacement(first, end), evaluate(end, x, y).loss - evaluate(first, x, y).loss
    print(
        f"{name}: overlap {top.overlap(move):.2%}, bound {top.taylor_bound(move):.0f}, true {true:.2f}"
    )

# %% [markdown]
# The bound is true and useless: it is too large by orders of magnitude. Both moves lie almost
# wholly outside the sharp directions. Still, one overlap is larger than the other, and that is the
# paper's explanation of the flat line.
#
# ## A few sharp directions
#
# Now the paper's size, with the top 50 eigenpairs of $\mathcal L_1$ on 5,120 test images.

# %% tags=["remove-input"]
run = lab.run(experiments.CURVATURE)
lab.show(
    "spectrum",
    figures.spectrum(run.result),
    run,
    caption="The gradient points into the sharp directions, and neither solution ends up there. "
    "(a) The top of the spectrum. (b) The overlap with the top k eigenvectors, for the second "
    "task's gradient and for the two moves that learn that task.",
    alt="About a dozen eigenvalues stand above a tenth of the largest. The second task's gradient "
    "has most of its length in the top eigenvectors; the continual move has about one percent and "
    "the multitask move less.",
)
lab.record("gradient_overlap", (run.result.gradient_cosines**2).sum(axis=-1).mean(), ".0%")
lab.record("bound", run.result.bound[:, 0, 0].mean(), ".0f")
lab.record("increase", run.result.increase[:, 0, 0, -1].mean(), ".2f")
lab.judge("C3a", "C3d", "C3e")

# %% [markdown]
# About <span data-record="C3e.outliers">12</span> eigenvalues, near the number of classes, are above a tenth of the largest. The second
# task's first step heads straight into them: <span data-record="gradient_overlap">83%</span> of its gradient's squared length lies in
# the top 50. But sharp directions need only short moves, and nearly all the distance is then covered
# in flat ones. For $\hat w_2$, Eq. 1 allows the loss to rise by <span data-record="bound">127</span>, and the true increase is
# <span data-record="increase">0.24</span>.
#
# The paper's contrast between the regimes is there, though it is a contrast between two small numbers.
# For tasks 2 to 5, the continual overlap exceeds the multitask one by factors of
# <span data-record="C3d.ratios">2.7, 4.5, 5.4 and 5.4</span>. Neither move avoids the sharp directions: both overlap with them several times more than a random move would. How robust is the contrast?

# %% tags=["remove-input"]
variants = {
    "45°\napart": lab.run(experiments.CURVATURE_WIDE),
    "rate\n0.1": lab.run(experiments.CURVATURE_FAST),
    "20\nepochs": lab.run(experiments.CURVATURE_LONG),
    "small\nnetwork": lab.run(experiments.SMALL_CURVATURE),
}
lab.show(
    "overlaps",
    figures.overlaps(run.result, {name: each.result for name, each in variants.items()}),
    run,
    *variants.values(),
    caption="The gap between the overlaps depends on the setting. The small network has 24 units a "
    "layer and 10 eigenpairs, and runs on the embedded digits whenever this page does.",
    alt="The continual move's overlap is a few percent at most, and the multitask move's about "
    "one percent at most. With a learning rate of 0.1 their order is reversed.",
)
lab.judge("C3c", "C3b")

# %% [markdown]
# With tasks that are further apart, the ratio is <span data-record="C3c.wide">7.0</span>. With a larger continual
# learning rate it is <span data-record="C3c.fast">0.4</span>, so the order is reversed. Each of these is one seed.
# And after long training, as the paper itself notes,
# neither move has much overlap, while only one of them forgets. So the top of the spectrum is a
# part of the story, and not a test that one could rely on.
#
# ## How far the parabola reaches
#
# We need not stop at the top 50. One product $H\Delta$ gives the whole second-order prediction
# along a line, with every eigenvalue in it. The paper leaves open how far that prediction holds.

# %% tags=["remove-input"]
lab.slider(
    "region",
    lambda later: figures.region(run.result, later),
    {"tasks learnt, t": [str(t) for t in range(2, run.settings.tasks + 1)]},
    run,
    start=[run.settings.tasks - 2],
    caption="The flat line runs far beyond the Hessian's reach. Task 1's loss along both moves, "
    "against its Taylor expansion at ŵ₁, for one seed. The two panels have different scales.",
    alt="Along the continual move the true loss climbs faster than the parabola. Along the "
    "multitask move the parabola climbs while the true loss stays flat.",
)
lab.judge("C10")

# %% [markdown]
# The model is good to 0.05 out to a distance between <span data-record="C10.nearest">3.8</span> and
# <span data-record="C10.farthest">8.6</span>. The figure shows one seed. In the mean over all of them, the last multitask
# solution is at <span data-record="C10.distance">20.8</span>. There the parabola predicts an increase of <span data-record="C10.predicted">0.52</span>, and the truth is
# <span data-record="C10.true">0.00</span>. Along the continual move it errs the other way. A quadratic penalty
# therefore charges too much for the good move and too little for the bad one. That is the argument
# for [measuring the loss on the line itself](mcsgd.ipynb).
#
# ## Where we differ from the paper
#
# - The paper's code plots cosines. The overlap $E_k$ and the thresholds are our way to make its statement testable. We find its ordering in its own setting, but with small overlaps on both sides, and not at every learning rate.
# - The size of the second-order region (C10) and the changed settings (C3c) are our additions.
# - A ReLU network's Hessian sees none of the kinks that a long move crosses. That is one reason for the parabola's short reach, and a smooth activation might lengthen it.
#
# ## Exercises
#
# **1.** The top ten eigenvectors hold a tiny share of the continual move's *length*. What share of
# its second-order *cost* do they hold?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Each squared cosine is weighted by its eigenvalue, so a small overlap can be a large cost.
from learndyn.probes import slope_and_curvature

move = displacement(first, ends["continual"])
_, curvature = slope_and_curvature(first, cross_entropy, x, y, move)
in_top = (top.values * top.cosines(move) ** 2).sum() * (move @ move)
print(f"{top.overlap(move):.1%} of the squared length, {in_top / curvature:.0%} of the cost")

# %% [markdown]
# **2.** EWC replaces $H$ by the diagonal of the Fisher information, $F$. Compare
# $\tfrac12 \sum_i F_i \Delta_i^2$ with $\tfrac12 \Delta^\top H \Delta$ for both moves. Does the
# diagonal tell them apart as well?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# No: it charges more for the multitask move, which does no harm. A diagonal cannot see that the
# changes of different weights cancel, or that they add up.
import torch

from learndyn.probes import fisher_diagonal

fisher = torch.cat([f.ravel() for f in fisher_diagonal(first, x).values()]).numpy()
for name, end in ends.items():
    move = displacement(first, end)
    _, curvature = slope_and_curvature(first, cross_entropy, x, y, move)
    print(f"{name}: Hessian {curvature / 2:.2f}, Fisher diagonal {fisher @ move**2 / 2:.2f}")
