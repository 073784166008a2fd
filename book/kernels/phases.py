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
# # Two phases of learning
#
# The [Neural Dynamical Kernel](kernel.ipynb) says how much an error at one time changes the output
# at a later one. Adding up those changes gives the whole course of learning. It has a fast phase
# that ends at the NTK's answer, and a slow one that carries on to the Bayesian answer.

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
depth = None  # Hidden layers
activation = None  # linear, relu or erf
initial_variance = None  # Of each weight at the start
overlap = None  # Of the test input with the first training input

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.kernels import CHAPTER
from learndyn.papers.kernels.phases import experiments, figures

lab = Lab(CHAPTER, "phases", globals())

# %% [markdown]
# ## An equation for the mean output
#
# Let $\bar f$ be the output averaged over initial weights and noise, the *mean predictor*.
# Let $r(s) = Y - \bar f(X, s)$ be the vector of residuals on the training inputs $X$, whose targets are $Y$. An untrained network's
# mean output is zero. All that it has at time $t$ is what the residuals have written into the
# weights, read back through the kernel:
#
# $$
# \bar f(x, t) = \int_0^t K^{\rm d}(x, t; X, s)\, r(s)\, ds .
# $$
#
# On the training inputs this is a closed linear equation for $r$, a Volterra equation. Once it is
# solved, the same integral gives the output anywhere. It has two limits that need no computer.
#
# **Early, while $\gamma t \ll 1$.** The weights have not wandered, so the kernel is the constant
# NTK. Write $H$ for its matrix on the training set, and $h$ for a test input's row. Differentiating
# gives $\dot r = -H r$, so
#
# $$
# \bar f = h H^{-1} \big(I - e^{-Ht}\big) Y \;\longrightarrow\; h H^{-1} Y .
# $$
#
# We call the end of this the *NTK equilibrium*.
#
# **Late, once $\gamma t \gg 1$.** The residual is constant and comes out of the integral, and the
# kernel's integral is $K_{\rm GP}/\gamma$. So $Y - r = K_{\rm GP}\, r / \gamma$, and with
# $k_{\rm GP}$ for the test row,
#
# $$
# \bar f = k_{\rm GP} \big(K_{\rm GP} + \gamma I\big)^{-1} Y .
# $$
#
# This is the posterior mean of the Gaussian process, the *NNGP equilibrium*. The term
# $\gamma I$ is its *ridge*. The residual that remains is small, of order $\gamma$, but it does the essential work. It replaces the lessons that
# fade.
#
# ## Watching both happen
#
# The paper's simplest task, the *orthogonal task*, has orthogonal training inputs with labels
# $\pm 1$. The test input overlaps one of them, whose label is $+1$, and is orthogonal to the rest.
# Two training inputs are enough, and we take the overlap to be 0.75.

# %%
import numpy as np

from learndyn.base import style
from learndyn.theory.kernels import mean_predictor, nngp_equilibrium, ntk_equilibrium

x, y = np.sqrt(3) * np.array([[1, 0, 0], [0, 1, 0]]), [1, -1]
x_test = np.sqrt(3) * np.array([[0.75, 0, np.sqrt(1 - 0.75**2)]])
net = {"depth": 1, "activation": "relu", "temperature": 1e-5}

times = np.geomspace(0.03, 2e6, 300)
f = mean_predictor(x, y, x_test, times, **net)
early = ntk_equilibrium(x, y, x_test, **net).test.item()
late = nngp_equilibrium(x, y, x_test, **net).test.item()

figure, (whole, close) = style.panels("The whole run", "Close up")
whole.semilogx(times, f.train[:, 0], color=style.GREY, label="training input")
for axes in (whole, close):
    axes.semilogx(times, f.test[:, 0], color=style.BLUE, lw=2.6, label="test input")
    axes.set(xlabel="time $t$", ylabel=r"mean output $\bar f$")
style.level(close, early, "NTK equilibrium", x=0.98, ha="right", va="top")
style.level(close, late, "NNGP equilibrium")
close.set_ylim(early - 0.03, late + 0.015)
legend = whole.legend(loc="lower right")

# %% tags=["remove-input"]
lab.show(
    "two_phases",
    figure,
    caption="Learning goes on after the training error has gone. The training output reaches its "
    "target by t = 10. The test output pauses at the NTK's prediction, and then, thousands of "
    "times more slowly, moves on to the Bayesian one.",
    alt="Against log time, the training output rises to 1 and stays. The test output rises to a "
    "plateau at the NTK equilibrium, then to a higher one at the NNGP equilibrium.",
)
lab.record("ntk", early, ".3f")
lab.record("nngp", late, ".3f")

# %% [markdown]
# The test output first settles near <span data-record="ntk">0.623</span> and ends at <span data-record="nngp">0.689</span>, while nothing
# happens that a plot of the training loss would show. In the fast phase the gradient carries the
# weights to the nearest point that fits the data. In the slow phase the noise moves them among
# *all* the points that fit, and the gradient only keeps them on that set.
#
# ## The slow phase by itself
#
# As $T \to 0$, the fast phase becomes an instant on the clock $\tau = \gamma t$. It leaves behind a
# kick, $\int r \, dt = H^{-1} Y$. After that the residual is $\gamma u(\tau)$ with $u$ of order 1,
# and the training outputs stay on their targets:
#
# $$
# K^{\rm d}(\tau, 0)\, H^{-1} Y + \int_0^\tau K^{\rm d}(\tau, \tau')\, u(\tau')\, d\tau' = Y .
# $$
#
# As the first term fades, $u$ makes up the loss. The temperature has dropped out, so a given
# network follows the same curve in $\gamma t$ at every low temperature. This limit is our own derivation. Move the slider to see
# how cold is cold enough.

# %% tags=["remove-input"]
from learndyn.base.numbers import typeset

run = lab.run(experiments.LIMITS)
temperatures = run.settings.temperatures
lab.slider(
    "limits",
    lambda index: figures.limits(run, index),
    {"Temperature T": [typeset(each, ".0e") for each in temperatures]},
    run,
    start=[len(temperatures) // 2],
    caption="Cooling pulls the two phases apart. The full solution follows noiseless gradient "
    "descent at first, and the T → 0 equation afterwards. In a hot network the phases overlap, "
    f"and the weight decay lowers the final output. Here σ₀² = {run.settings.initial_variance:g}.",
    alt="The test output against log time, with its early and late limiting curves. At lower "
    "temperature the second rise moves to later times and a plateau opens before it.",
)
lab.judge("K5", "K5b", "K6", "K7")

# %% [markdown]
# K5's gaps from the NTK curve at $t = 5$, <span data-record="K5.gaps">4.7×10⁻³, 1.9×10⁻³ and 6.5×10⁻⁴</span>, fall only about threefold for each tenfold
# cooling. ReLU's kernel starts to fade like $\sqrt{\gamma \Delta}$ (exercise 2 of the previous page),
# so a ReLU network must be very cold before it shows a flat plateau.
#
# ## What sets the two time scales
#
# The fast phase runs at the rates in $H$. For ReLU these are proportional to $\sigma_0^{2L}$, and
# owe nothing to the noise. The slow phase runs at the rate $\gamma = T/\sigma^2$. So the
# temperature should move only the second rise. Larger weights, with $\sigma = \sigma_0$, should
# bring the first rise forward and put the second one back.

# %% tags=["remove-input"]
run = lab.run(experiments.TIME_SCALES)
lab.show(
    "time_scales",
    figures.time_scales(run),
    run,
    caption="Two clocks. Diamonds mark the times at which each phase is half done. (a) Each "
    "tenfold cooling delays the slow phase tenfold. (b) Larger weights move the phases apart, "
    "in both directions.",
    alt="Two panels of test output against log time. With temperature only the second rise "
    "shifts. With weight scale the first rise shifts earlier and the second later.",
)
lab.judge("K8", "K8b", "K9", "K9b")

# %% [markdown]
# ## How the equation is solved
#
# Equal time steps would need to be short enough for the fast phase and numerous enough for the slow
# one. At $T = 10^{-4}$ that means about a million steps, each summing over all the earlier ones.
# `mean_predictor` needs about a hundred, for three reasons.
#
# 1. Its steps grow geometrically through the fast phase, and are equal in $\gamma t$ after it. An implicit method (Radau collocation) stays stable when a step is far longer than the fast modes last.
# 2. It integrates over $\sqrt{t - s}$, in which ReLU's cusp is smooth.
# 3. The kernel at any two times is a blend of a few dozen fixed matrices, which are computed once.
#
# It refines the mesh until its error estimate is under `tolerance`. The
# [speed page](../guide/speed/kernels.md) has the timings. A linear network gives an independent
# check, since its integral equation reduces to an ordinary differential equation. And because the
# equation is linear in $Y$, several outputs can share one solve.

# %% tags=["remove-input"]
lab.judge("K4", "K22")

# %% [markdown]
# ## Exercises
#
# **1.** Does a *linear* network have a slow phase on this task? Predict the answer from its two
# kernels, and then check it.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Its NTK is a multiple of its NNGP kernel, and kernel regression ignores a kernel's scale. The
# two equilibria differ only by the small ridge γ. The weights wander, but the mean output stays.
linear = net | {"activation": "linear"}
outputs = mean_predictor(x, y, x_test, [10, 1e4, 1e6], **linear).test[:, 0]
print("at t = 10, 1e4 and 1e6:", outputs.round(3))

# %% [markdown]
# **2.** Use the late limit to predict the final training residual on this task, as a multiple of
# $T$. For one ReLU layer, $K_{\rm GP}$ is $1/2$ between an input and itself, and $1/2\pi$ between
# orthogonal inputs.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Y = (1, −1) is an eigenvector of the kernel, with the eigenvalue 1/2 − 1/2π, and r = γ(K + γ)⁻¹Y.
print(f"predicted {1 / (0.5 - 0.5 / np.pi):.2f} T")
print(f"solved    {(1 - f.train[-1, 0]) / net['temperature']:.2f} T")
