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
# # Representational drift
#
# In the brain, the pattern of activity that stands for a familiar thing changes over days and
# weeks, while behaviour stays the same. Our network does this too. In equilibrium its hidden
# weights are renewed every $1/\gamma$, yet its mean output does not move, because learning keeps
# the readout aligned with them. What would be left if that stopped?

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
temperature = None
depth = None  # Hidden layers
points = None  # Training images
width = None  # Of the finite networks

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.kernels import CHAPTER
from learndyn.papers.kernels.drift import experiments, figures

lab = Lab(CHAPTER, "drift", globals())

# %% [markdown]
# ## Freezing the readout
#
# At a time $t_0$ we freeze the readout $a$ and switch off the data's gradient. The hidden weights
# keep their noise and their decay, and we look at the output a time $\Delta$ later.
#
# In equilibrium, the mean readout is a combination of the training inputs' hidden layers, with the
# coefficients $\alpha = (K_{\rm GP} + \gamma I)^{-1} Y$ of kernel regression. After the freeze it
# holds the *old* hidden layers and is applied to *new* ones. Their overlap is the two-time kernel
# $K^L$ of the [first page](kernel.ipynb), so
#
# $$
# \bar f_{\rm drift}(x, \Delta) = \sum_\mu K^L(x, t_0 + \Delta;\, x^\mu, t_0)\, \alpha_\mu .
# $$
#
# When $\gamma\Delta \gg 1$, the old and new weights are independent, and the overlap
# $\langle \phi(u) \phi(u') \rangle$ becomes a product of two means. For an odd activation such as
# erf, those means are zero, and nothing survives. But a ReLU's mean activity is positive, and
# proportional to the length of its input. So
#
# $$
# \bar f_{\rm drift}(x, \infty) = C\, |x|, \qquad C \propto \sum_\mu \alpha_\mu\, |x^\mu| .
# $$
#
# The network forgets everything about an image except how much ink it has.

# %%
import numpy as np

from learndyn.papers.kernels.tasks import image_task
from learndyn.theory.kernels import drift_predictor

task = image_task("digits", ("0", "1"), points=200, test_points=200)
net = {"depth": 1, "activation": "relu", "temperature": 1e-3}
slow_lags = np.array([0, 1, 3, 6, 12])

f = drift_predictor(task.x, task.y, task.x_test, slow_lags / 1e-3, **net).test
norms = np.linalg.norm(task.x_test, axis=1)

print("     correlation of the test output with")
print("γΔ   the label   the image's norm")
for lag, outputs in zip(slow_lags, f, strict=True):
    with_label, with_norm = np.corrcoef([outputs, task.y_test, norms])[0, 1:]
    print(f"{lag:2}   {with_label:+.3f}      {with_norm:+.3f}")

# %% tags=["remove-input"]
run = lab.run(experiments.DRIFT_BY_ACTIVATION)
lab.show(
    "drift_by_activation",
    figures.by_activation(run),
    run,
    caption="ReLU keeps a trace, and erf keeps nothing. The size of the mean output on "
    f"{run.settings.points} training images of zeros and ones, after the readout is frozen.",
    alt="On a log scale, the erf network's output falls in a straight line, while the ReLU "
    "network's levels off.",
)

# %% [markdown]
# ## When ink is enough
#
# A zero takes more ink than a one, while a four and a nine take about the same. So after complete
# drift, the first pair should still be told apart, and the second should not. Move the slider to
# let the hidden weights drift, and watch the scale of the horizontal axis shrink.

# %% tags=["remove-input"]
run = lab.run(experiments.DIGIT_DRIFT)
lags = run.settings.slow_lags
shown = [i for i, lag in enumerate(lags) if lag % 1 == 0 or 4 < lag < 6 or lag == 0.5]
lab.slider(
    "histograms",
    lambda index: figures.histograms(run, shown[index]),
    {"Time since freezing, γΔ": [f"{lags[i]:g}" for i in shown]},
    run,
    start=[len(shown) // 4],
    caption=f"The classes merge, and one pair parts again. Histograms of the mean output on "
    f"{run.settings.points:,} MNIST training images. Each title gives the accuracy of the best "
    "threshold, with either class on either side.",
    alt="Histograms of the output for two classes. For 0 against 1 they start apart, overlap near "
    "a lag of 5, and part again on opposite sides. For 4 against 9 they merge for good.",
)
lab.show(
    "drift_accuracy",
    figures.accuracy(run),
    run,
    caption="What survives is what the norm knows. Dotted lines give the accuracy of a threshold "
    "on the images' norms, with no network at all.",
    alt="Accuracy against lag. For 0 against 1 it dips sharply near 5 and recovers towards the "
    "level of the norm. For 4 against 9 it falls towards chance.",
)
lab.judge("K17", "K18")

# %% [markdown]
# Both predictions come true at $\gamma\Delta = 30$, the slider's last step, with <span data-record="K17.easy">91.3%</span> on the first pair and <span data-record="K17.hard">51.5%</span>
# on the second. The dip on the way has a simple cause. The fading memory of the task puts zeros
# above ones. The lasting term $C|x|$ puts them below, because $C$ happens to be negative for
# these images. (For the small set in the table above, it is positive.) Near
# $\gamma\Delta$ = <span data-record="K18.when">5</span> the two cancel.
#
# ## Two cautions
#
# **Some small training sets do not cross.** $C$ is a sum of large terms of both signs, and its own sign
# changes as the first two thousand images are added. Our three largest sets all cross, as the paper's does.
# The sign also depends on how the pixels are scaled. The surviving accuracy does not depend on the sign, and
# is above 90% for all six sets.

# %% tags=["remove-input"]
lab.judge("K18b")

# %% [markdown]
# **The surviving signal belongs to the ensemble.** After complete drift, the two classes' mean
# outputs differ by <span data-record="K18.last">−0.021</span>, where the targets differed by 2. One network's output
# also has a random part, which is far larger (exercise 2). And the threshold has to be fitted
# again, perhaps with its sign reversed. The information is still there in principle, but a
# downstream neuron could not use it without some learning of its own.
#
# ## Freezing before equilibrium
#
# The formula above is for a readout frozen in equilibrium. The paper treats any $t_0$ in its appendix,
# which we have not seen. We derive it as we did the [mean predictor](phases.ipynb).
# Only lessons given before $t_0$ count. The readout's share of each one stops decaying at the freeze.
# The hidden weights' share still decays, but the readout that carries it to the output no longer
# drifts. So both terms of the kernel gain a factor $e^{\gamma\Delta}$:
#
# $$
# \bar f_{\rm drift}(x, \Delta) = e^{\gamma\Delta} \int_0^{t_0} K^{\rm d}(x, t_0 + \Delta;\, X, s)\, r(s)\, ds .
# $$
#
# This version is within reach of a simulation. Its criterion is the one for
# [learning](networks.ipynb#the-mean), from $t = 5$ on, so it covers every point of the figure.

# %% tags=["remove-input"]
run = lab.run(experiments.FROZEN_NETS)
lab.show(
    "frozen_nets",
    figures.frozen(run),
    run,
    caption=f"Finite networks drift as predicted. ReLU networks of width {run.settings.width} "
    f"learn the orthogonal task until t = {run.settings.duration / 5:g}, when their readouts are "
    "frozen. No trace survives here: the training inputs have equal norms and opposite labels, "
    "so C = 0. Bars, smaller than the points, are two standard errors.",
    alt="The mean test output decays towards zero after the freeze, with simulated points on the "
    "theory curve.",
)
lab.judge("K19")

# %% [markdown]
# ## Where we differ from the paper
#
# - The paper fits a linear classifier to the outputs. On one number that is a threshold, and we take the best one.
# - The paper describes the dip as reaching chance. Ours reaches <span data-record="K18.dip">57.8%</span> on a grid of lags 0.25 apart. The classes' means cross between two of those lags, so the grid may miss the bottom.
# - The number of images and their scaling are our choices. Nothing is centred, which would change every norm.
#
# ## Exercises
#
# **1.** Could a ReLU network keep anything if all its inputs had the same length? Normalise the
# images, and look at the outputs after complete drift.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# No: C|x| is then one number for every image. The same is true of the orthogonal task.
x, x_test = (28 * z / np.linalg.norm(z, axis=1, keepdims=True) for z in (task.x, task.x_test))
before, after = drift_predictor(x, task.y, x_test, [0, 30 / 1e-3], **net).test
print(f"spread of the outputs: {before.std():.4f} before, {after.std():.4f} after")

# %% [markdown]
# **2.** After complete drift, the frozen readout meets hidden units that are independent of it. One
# network's output then scatters roughly as an untrained network's does, with the variance
# $\sigma^2 K_{\rm GP}(x, x)$. Compare that with the surviving signal. About how many networks must
# be averaged to see it?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# The noise is some thirty times the signal, and averaging k networks divides it by √k. So it takes
# about a thousand networks.
from learndyn.theory import nngp

noise = np.sqrt(np.diag(nngp(task.x_test, depth=1, activation="relu")).mean())
signal = abs(f[-1, task.y_test > 0].mean() - f[-1, task.y_test < 0].mean())
print(
    f"signal {signal:.3f}, noise {noise:.2f}: about {round((noise / signal) ** 2, -1):.0f} networks"
)
