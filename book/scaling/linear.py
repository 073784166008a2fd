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
# # A power law in time
#
# With linear units [the equations](model.ipynb) can be solved by hand. The solution shows where a
# scaling law comes from. Nothing in the student is scale-free: every direction is learnt
# exponentially. The power law is in the data, and the student only reads it out.

# %% [markdown] tags=["remove-cell"]
# **To run this notebook**, install the library `learning-dynamics`: its wheel is on the book's page
# "Installing". The numbers in the prose are from the run whose outputs were saved here, and
# `learndyn run` fills in your own.

# %% mystnb={"code_prompt_show": "Parameters", "code_prompt_hide": "Parameters"} tags=["parameters", "hide-input"]
# Parameters. None keeps the value of the chosen size; `learndyn list scaling` shows them all.
profile = "cpu"  # The size: quick, cpu or gpu
seed = 0
device = "auto"  # cpu, cuda, or auto for a GPU at the gpu size if there is one
recompute = False  # Ignore stored results
jobs = None  # Worker processes; by default one for each core
scheduler = None  # The address of a Dask scheduler, to compute on its workers
out = None  # A folder for figures and results
overrides = {}  # Any other setting, as {experiment: {setting: value}}
beta = None  # The spectrum's exponent
betas = None  # Its values where exponents are fitted
learning_rate = None
runs = None  # Teachers simulated

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.scaling import CHAPTER
from learndyn.papers.scaling.linear import experiments, figures

lab = Lab(CHAPTER, "linear", globals())

# %% [markdown]
# ## The exact curve
#
# If $\phi(z) = z$, a network's output depends only on the sum of its units' weights. All the units
# get the same update, so their differences never change, and the network is a single perceptron.
# We can take $K = M = 1$.
#
# Let $d_l$ be the squared distance between student and teacher within eigenspace $l$, divided by
# $N$. The ODE becomes
#
# $$
# \varepsilon = \tfrac12 \sum_l \lambda_l d_l, \qquad
# \frac{d\, d_l}{dt} = -2\eta \lambda_l\, d_l + \frac{2 \eta^2 \lambda_l}{L}\, \varepsilon .
# $$
#
# Each distance decays at its own rate, and is fed by noise in proportion to the whole error. The
# system is linear, so one matrix exponential solves it for any $\eta$. That is `linear_error`.

# %% tags=["remove-input"]
lab.judge("P3", "P23")

# %% [markdown]
# ## A sum of exponentials
#
# At a small learning rate the noise drops out. On average over teachers, each distance starts at
# $(1 + \sigma^2)/L$, so
#
# $$
# \langle \varepsilon \rangle = \frac{1 + \sigma^2}{2L} \sum_l \lambda_l\, e^{-2\eta \lambda_l t} .
# $$
#
# Each term is flat until $t \approx 1/(2\eta\lambda_l)$, and then gone. Draw them.

# %%
import numpy as np

from learndyn.base import style
from learndyn.theory.scaling import ScalingLaw, linear_error, power_law

eigenvalues, times = power_law(beta=1, distinct=1000), np.geomspace(1e-3, 1e5, 200)
terms = eigenvalues * np.exp(-2 * 0.1 * np.outer(times, eigenvalues)) / (2 * 1000)
total = linear_error(eigenvalues, times, learning_rate=0.1, dynamics="flow")
law = ScalingLaw(beta=1, distinct=1000, learning_rate=0.1)

figure, (axes,) = style.panels("", height=3.6)
for octave, colour in enumerate(style.shades(10)):  # l = 1, then 2 to 3, 4 to 7, and so on.
    group = terms[:, 2**octave - 1 : 2 ** (octave + 1) - 1]
    axes.loglog(times, group.sum(axis=1), color=colour, lw=1)
axes.plot(times, total, color=style.BLACK, lw=2.6, label="their sum")
axes.plot(times, law.in_time(times), "--", color=style.RED, label=r"$t^{-\beta/(1+\beta)}$")
axes.set(xlabel="time $t$ (steps / $N$)", ylabel=r"error $\varepsilon$", ylim=(5e-5, 1))
legend = axes.legend()

# %% tags=["remove-input"]
lab.show(
    "exponentials",
    figure,
    caption="A power law made of exponentials. Each thin curve is the error in one octave of "
    "ranks: 1, then 2 to 3, 4 to 7, and so on. At β = 1, each octave holds about half as much "
    "error as the one before, and lasts about four times as long.",
    alt="Ten flat-then-falling curves, each lower and later than the last. Their sum is a straight "
    "line on logarithmic axes until the last few of them fall.",
)

# %% [markdown]
# The exponent can be read from this picture. Measure time as $s = \eta \lambda_+ t$. By then the
# student has learnt the directions with $2 s \lambda_l / \lambda_+ > 1$, which are the first $n
# \approx (2s)^{1/(1+\beta)}$. The error is the variance in all the others:
#
# $$
# \varepsilon \;\propto\; \sum_{l > n} l^{-(1+\beta)} \;\propto\; n^{-\beta} \;\propto\; t^{-a},
# \qquad a = \frac{\beta}{1+\beta} .
# $$
#
# The paper does this carefully, by turning the sum into an integral from 1 to $L$. With $A =
# (1+\sigma^2)\lambda_+ / 2L$ and the upper incomplete gamma function,
#
# $$
# \langle \varepsilon \rangle \approx \frac{A\, (2s)^{-a}}{1+\beta}
# \Big[ \Gamma\Big(a, \frac{2s}{L^{1+\beta}}\Big) - \Gamma(a, 2s) \Big] .
# $$
#
# The bracket is roughly constant from when the first direction is learnt until the last one is.
# That gives the law's window, $1 < 2s < \Gamma(1+a)^{1/a} L^{1+\beta}$.

# %% tags=["remove-input"]
noise, run = lab.run(experiments.NOISE), lab.run(experiments.TIME_LAW)
lab.show(
    "time_law",
    figures.time_law(noise, run),
    noise,
    run,
    caption="The linear student (the paper's Figure 2). (a) At "
    f"η = {noise.settings.learning_rate:g}, the ODE's noise term raises the whole curve but keeps "
    "its shape. With L = N, real SGD at so large a rate lies far higher still (exercise 1). "
    f"(b) SGD at β = {run.settings.beta:g} and N = L = {run.settings.dimension}, as the mean and "
    f"standard error of {run.settings.runs} teachers. The paper's window is shaded.",
    alt="Left, two nearly parallel falling curves. Right, SGD points on the sum and the integral, "
    "which both bend below the pure power in the later part of the window.",
)

# %% [markdown]
# The integral misses some of the first eigenvalue's weight, and is otherwise as good as the sum.
# The pure power is not: the curve bends away from it well inside the window.
#
# ## Why measured exponents are too large
#
# The pure power counts the variance of *all* directions beyond $n$, including those beyond $L$ that
# do not exist. Taking them out subtracts a constant:
#
# $$
# \langle \varepsilon \rangle \approx \frac{A\, \Gamma(a)}{1+\beta}\, (2s)^{-a} - \varepsilon_{\rm off},
# \qquad \varepsilon_{\rm off} = \frac{A}{\beta} \big(L + \tfrac12\big)^{-\beta} .
# $$
#
# For small $\beta$ this offset shrinks very slowly with $L$. A straight line fitted to the raw
# curve can then look convincing and have quite the wrong slope.

# %% tags=["remove-input"]
run = lab.run(experiments.WINDOW)
lab.show(
    "offsets",
    figures.offsets(run),
    run,
    caption=f"The spectrum's end steepens the curve. Here L = {run.settings.distinct}, and the "
    "dashed lines are fits for 2s from 3 to 0.1 L¹⁺ᵝ. Only with the offset added do they give "
    "β/(1+β).",
    alt="Left, three curves that bend downwards, the one with least β most. Right, the same curves "
    "with the offset added, which are straight within the fitted range.",
)
lab.judge("P4", "P4b")

# %% [markdown]
# For the three values of $\beta$ in the figure, the raw exponents are <span data-record="P4.raw">0.35, 0.41 and 0.53</span>, where the
# law says <span data-record="P4.predicted">0.200, 0.333 and 0.500</span>. Images have a $\beta$ near the smallest, and
# CIFAR's have about as many pixels as these spectra have eigenvalues. So a slope measured on real
# data should not be turned into a $\beta$ without allowing for the spectrum's end.
#
# ## Where we differ from the paper
#
# - The offset is implicit in the paper's incomplete gamma function. Writing it out, and fitting with
#   it, is our step. So is the range of the fits.
# - The paper's exact solution diagonalises the hierarchy. Ours is the same system, written in
#   eigenspaces.
#
# ## Exercises
#
# **1.** The ODE assumes that one step changes little. But at $L = N$ the top direction's error
# shrinks by about $2\eta\lambda_+/N$ of itself in each step, and $\lambda_+$ grows with $N$. Does the
# ODE become exact as $N$ grows? `dynamics="sgd"` gives the exact mean at finite $N$.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# It does not: the gap is set by η, and hardly moves with N. This is why the chapter keeps η at 0.2
# or less whenever it compares SGD with the ODE at L = N.
for rate in 0.1, 0.5:
    for dimension in 100, 10_000:
        spectrum = power_law(1, dimension)
        early = np.arange(100) / dimension  # The first hundred steps.
        sgd, ode = (
            linear_error(spectrum, early, learning_rate=rate, dynamics=each, bin_ratio=1.1)
            for each in ("sgd", "ode")
        )
        print(f"η = {rate}, N = {dimension:>6}: SGD is up to {(sgd / ode - 1).max():.1%} higher")

# %% [markdown]
# **2.** At $\beta = 0.25$, how large must $L$ be for the raw exponent, fitted for $10 \le s \le
# 1000$, to come within 0.02 of $a = 0.2$?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# About two million. The offset falls only as L^(-1/4).
from learndyn.theory.scaling import fit_power_law

scaled = np.geomspace(10, 1000, 20)
for distinct in 10**3, 10**5, 2 * 10**6:
    law = ScalingLaw(beta=0.25, distinct=distinct, learning_rate=0.1)
    curve = law.incomplete_gamma(2 * scaled * law.window[0])  # The window opens at 2s = 1.
    print(f"L = {distinct:>10,}: {fit_power_law(scaled, curve).exponent:.3f}")
