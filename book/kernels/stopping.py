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
# # When to stop
#
# The [slow phase](phases.ipynb) takes the network from one kernel's prediction to another's. It
# need not go straight there. If the best predictions lie along the way, then it pays to stop early,
# long after the training error has vanished. This page looks for that on images, and then maps it
# on the orthogonal task.

# %% [markdown] tags=["remove-cell"]
# **To run this notebook**, install the library `learning-dynamics`: its wheel is on the book's page
# "Installing". The numbers in the prose are from the run whose outputs were saved here, and
# `learndyn run` fills in your own.

# %% mystnb={"code_prompt_show": "Parameters", "code_prompt_hide": "Parameters"} tags=["parameters", "hide-input"]
# Parameters. None keeps the value of the chosen size; `learndyn list kernels` shows them all.
profile = "cpu"  # The size: quick, cpu or gpu
seed = 0
device = "auto"  # cpu, cuda, or auto for a GPU at the gpu size if there is one
recompute = False  # Ignore stored results
jobs = None  # Worker processes; by default one for each core
scheduler = None  # The address of a Dask scheduler, to compute on its workers
out = None  # A folder for figures and results
overrides = {}  # Any other setting, as {experiment: {setting: value}}
temperature = None  # Of the experiments on images
points = None  # Training images
overlap = None  # Of the orthogonal task's test input

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.kernels import CHAPTER
from learndyn.papers.kernels.stopping import experiments, figures

lab = Lab(CHAPTER, "stopping", globals())

# %% [markdown]
# ## The training set is silent
#
# First, the two phases on real data: one hidden layer of ReLUs learns to tell cats (+1) from dogs
# (−1) in CIFAR-10. With so few images it cannot do the task well, but it shows the dynamics
# clearly. All images on this page are scaled so that the mean squared training pixel is 1, and
# $T = 10^{-3}$.

# %% tags=["remove-input"]
run = lab.run(experiments.CAT_DOG)
lab.show(
    "cat_dog",
    figures.cat_dog(run),
    run,
    caption="Test outputs go on moving after the training outputs have settled. The mean output "
    f"on the first three images of each set, with {run.settings.points} training images and "
    "σ₀² = 2σ².",
    alt="Training outputs rise to just under their target and stay near it. Test outputs keep "
    "changing until the slow time is about 1.",
)
lab.judge("K13")

# %% [markdown]
# ## The start is remembered for a while
#
# The two ends of the slow phase know little of the initial variance $\sigma_0^2$. The NNGP
# equilibrium has forgotten it. For ReLU the NTK equilibrium ignores it too, since it only rescales
# the kernel. But the path between them depends on it.
#
# One way to see why is to follow the lesson of the fast phase. It is stored in weights of variance
# $\sigma_0^2$, to which the noise adds fresh variance at the rate $2\gamma\sigma^2$. If $\sigma_0$
# is small, the old weights are swamped early, and the growing network amplifies what it has learnt.
# If $\sigma_0$ is large, they hold out for longer. Every layer adds to the effect. With erf units
# even the NTK equilibrium moves, because large weights saturate them.

# %% tags=["remove-input"]
run = lab.run(experiments.SENSITIVITY)
lab.show(
    "sensitivity",
    figures.sensitivity(run),
    run,
    caption="The initial variance shapes the path, and not its end. The task is MNIST zeros "
    "against ones, and σ² = 1. (a) The first test image of a zero. (b) How far apart the test "
    "outputs are for the smallest and the largest σ₀². K14 is judged at the dotted line.",
    alt="Left: four paths of one test output that meet at the end. Right: the effect of the "
    "initial variance against slow time. At the dotted line it is larger for two ReLU layers and "
    "for erf than for one ReLU layer.",
)
lab.judge("K14", "K14b", "K14c")

# %% [markdown]
# The curves also show what one number cannot. The erf network overtakes one ReLU layer only near
# $\gamma t = 0.015$, but then leads to the end. The deeper ReLU network's lead comes early, in part
# because small weights delay its fast phase, and it is gone before $\gamma t = 1$.
#
# ## A better answer on the way
#
# The test error passes through a minimum, which is deepest for a small $\sigma_0$.

# %% tags=["remove-input"]
run = lab.run(experiments.TEST_ERROR)
lab.show(
    "test_error",
    figures.test_error(run),
    run,
    caption="The best moment can lie between the two equilibria. The error of the mean predictor "
    f"on {run.settings.test_points} test images of zeros and ones, for one ReLU layer. The star "
    "marks the least error for the smallest initial variance.",
    alt="Test error against slow time. All three curves dip below the NNGP level before rising to "
    "it, and that of the smallest initial variance dips furthest.",
)
lab.judge("K15")

# %% [markdown]
# The minimum is real, but look at the scale. The error is <span data-record="K15.ntk">0.0573</span> at the NTK equilibrium
# and <span data-record="K15.nngp">0.0551</span> at the NNGP one, and stopping at the best moment improves that only
# to <span data-record="K15.least">0.0546</span>. So on this task, with our settings, the gain is small. No curve pauses at
# the NTK's level, because at this temperature the two phases overlap.
#
# ## Overshoot on the orthogonal task
#
# Here the test output stays below its target of 1. So any moment at which it *overshoots* its final
# value is better than equilibrium.

# %%
import numpy as np

from learndyn.papers.kernels.tasks import orthogonal_task
from learndyn.theory.kernels import mean_predictor, nngp_equilibrium

x, y, x_test, _ = orthogonal_task()
slow_times = np.geomspace(1e-3, 8, 1000)


def overshoot(**net):
    gamma = net["temperature"] / net.get("prior_variance", 1)
    f = mean_predictor(x, y, x_test, slow_times / gamma, **net).test
    return max(f.max() - nngp_equilibrium(x, y, x_test, **net).test.item(), 0)


cold = {"activation": "relu", "temperature": 1e-3}
print("L   σ₀² = 0.25   σ₀² = 1")
for layers in range(1, 6):
    small = overshoot(depth=layers, initial_variance=0.25, **cold)
    equal = overshoot(depth=layers, initial_variance=1, **cold)
    print(f"{layers}   {small:.4f}       {equal:.4f}")

# %% tags=["remove-input"]
lab.judge("K16")

# %% [markdown]
# That is the paper's finding: a small $\sigma_0^2/\sigma^2$ gives an early stopping point. The paper
# adds that there is none beyond three layers, and with these settings ($T = 10^{-3}$, $\sigma^2 = 1$) we agree.
# Is the limit of three
# a fact about depth? The next figure repeats the experiment at a second, lower temperature, and its
# slider changes $\sigma_0^2/\sigma^2$.

# %% tags=["remove-input"]
run = lab.run(experiments.STOPPING_MAP)
ratios = run.settings.ratios
lab.slider(
    "overshoot",
    lambda index: figures.overshoot(run, index),
    {"σ₀²/σ²": [f"{ratio:g}" for ratio in ratios]},
    run,
    start=[int(np.abs(np.array(ratios) - 0.25).argmin())],
    caption="From small weights, deep networks overshoot too, if they are cold enough. The test "
    "output less its final value; above zero, stopping beats waiting. The earlier part of each "
    "curve lies below the panel.",
    alt="Test output minus its equilibrium value against slow time for depths 1 to 5, at two "
    "temperatures. For ratios under 1, more of the curves rise above zero at the lower "
    "temperature. For ratios over 1, only depths 4 and 5 do, and only at the higher temperature.",
)
lab.judge("K16c", "K16d", "K16b")

# %% [markdown]
# Depth alone does not decide it. At $T = 10^{-4}$ and $\sigma_0^2 = 0.25$, four layers overshoot by
# <span data-record="K16b.colder">7.5×10⁻³</span>, which is more than any depth in the table above. Our reading is this. The NTK of
# a deep ReLU network with small weights is tiny, with a diagonal of $(L + 1)(\sigma_0^2/2)^L$, so its "fast"
# phase is not fast. At $T = 10^{-3}$ and $L \ge 4$ the noise takes over before the network has
# fitted its training set, and there is no early lesson to amplify.
#
# The paper summarises early stopping by the time $\Delta t$ from the best moment to the arrival at
# equilibrium. We count the network as having arrived once it stays within $10^{-4}$ of its final
# output. Raising the prior variance $\sigma^2$ acts much as cooling does: for ReLU, larger weights
# speed up the fast phase and slow down the slow one.

# %% tags=["remove-input"]
lab.show(
    "savings",
    figures.savings(run),
    run,
    caption="Where stopping early pays. The slow time from the peak of the test output to "
    "equilibrium, which is zero if there is no peak. Panel (a) is the setting of K16; (b) is "
    "colder, and (c) and (d) change the prior variance.",
    alt="Four panels of time saved against the ratio of initial to prior variance, for depths 1 "
    "to 5. Small ratios save time in shallow networks in every panel.",
)

# %% tags=["remove-input"]
lab.judge("K16e")

# %% [markdown]
# The left half of each panel is the paper's effect. The right half of (a) and (c) is a different
# one: for such ratios the paper reports no early stopping point. The kernel shrinks with depth, and
# faster if $\sigma^2$ is small, until the ridge $\gamma$ makes the equilibrium underfit. Started
# from *large* weights, such a network first fits well, and then loses that fit as the weights decay. This is ordinary
# over-regularisation, and it disappears on cooling.
#
# ## Where we differ from the paper
#
# - We worked from the paper's main text, without its appendix. The sample sizes, the scaling of the images, the temperature, the overlap and the rule for arrival are our choices.
# - With $\sigma^2 = 1$, the limit of three layers appears at $T = 10^{-3}$ and not at $10^{-4}$ (K16c, K16d). For a large $\sigma_0^2/\sigma^2$ it is the other way round (K16e). The limit moves with $\sigma^2$ too. We do not know which temperature the paper used for that figure, so this is no evidence against it.
# - Every error here is that of the *mean* predictor, which is an infinite ensemble. One network's error also includes its [variance](networks.ipynb#the-scatter), which is much larger than these gains.
#
# ## Exercises
#
# **1.** Test our reading of the limit on depth. For $\sigma_0^2 = 0.25$ and $T = 10^{-3}$, find the
# slow time $\gamma t$ that the fast phase needs at each depth.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Y is an eigenvector of the NTK, so the fast phase has one rate. Beyond three layers, it would
# take longer than the noise takes to renew the weights.
from learndyn.theory import ntk

for layers in range(1, 6):
    H = ntk(x, depth=layers, activation="relu", variance=0.25)
    print(f"L = {layers}: γt = {1e-3 / (H[0, 0] - H[0, 1]):.3f}")

# %% [markdown]
# **2.** For ReLU, multiplying both variances by $c$ should be the same as dividing the temperature
# by $c^{L+1}$. Derive this, and check it.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# The kernel grows by cᴸ, and γ falls by c. In slow time, the equation depends only on the ratio
# of the kernel to γ.
scaled = overshoot(depth=3, prior_variance=2, initial_variance=0.5, **cold)
cooled = overshoot(depth=3, initial_variance=0.25, activation="relu", temperature=1e-3 / 2**4)
print(f"larger weights {scaled:.5f}, lower temperature {cooled:.5f}")
