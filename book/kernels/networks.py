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
# # Real networks, and the proximal chain
#
# So far there has been only theory: infinite width, and an average over all noise. This page trains
# networks of finite width, one noisy step at a time, and asks whether the
# [mean predictor](phases.ipynb) describes them. It ends with the discrete learning rule from which
# the paper derives its equations.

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
width = None  # Of each hidden layer
pairs = None  # Pairs of networks in each run
depth = None  # Hidden layers
temperature = None

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.kernels import CHAPTER
from learndyn.papers.kernels.networks import experiments, figures

lab = Lab(CHAPTER, "networks", globals())

# %% [markdown]
# ## Training with noise
#
# A step of length $dt$ is a step of gradient descent, plus a Gaussian kick $\xi$ to every weight:
#
# $$
# w \leftarrow w - dt\, \nabla E + \sqrt{2 T\, dt}\; \xi .
# $$
#
# The difficulty is statistical. One network's test output scatters by far more than the slow phase
# moves the mean, so a plain average needs thousands of networks. We train them in *pairs* instead.
# The two of a pair share their initial weights and their noise, but one learns $Y$ and the other
# $-Y$. The scatter is nearly the same in both and the mean is opposite, so half their difference
# keeps the mean and loses most of the scatter.

# %%
import numpy as np

from learndyn.papers.kernels.langevin import simulate
from learndyn.papers.kernels.tasks import orthogonal_task
from learndyn.theory import mean_predictor

x, y, x_test, _ = orthogonal_task()
net = {"depth": 1, "activation": "relu", "temperature": 0.01, "initial_variance": 0.5}
times = [5, 15, 50]

theory = mean_predictor(x, y, x_test, times, **net).test
nets = simulate(x, y, x_test, times, width=512, pairs=16, dtype="float64", **net)
alone = nets.outputs[0]  # The 16 networks that learnt +Y.

print(" t   theory   one of each pair   both of each pair")
for i, t in enumerate(times):
    plain = f"{alone[:, i].mean():.3f} ± {alone[:, i].std(ddof=1) / 4:.3f}"
    paired = f"{nets.mean[i, 0]:.3f} ± {nets.error[i, 0]:.3f}"
    print(f"{t:2}   {theory[i, 0]:.3f}    {plain}      {paired}")

# %% [markdown]
# ## The mean
#
# The temperature here is a warm 0.01, so that both phases fit into a few thousand steps. Nothing in
# the theory is fitted.

# %% tags=["remove-input"]
run = lab.run(experiments.ORTHOGONAL_NETS)
lab.show(
    "orthogonal_nets",
    figures.orthogonal(run),
    run,
    caption=f"Networks of width {run.settings.width} follow the theory through both phases. The "
    "task is the orthogonal one. Bars, mostly smaller than the points, are two standard errors.",
    alt="For ReLU and for erf, simulated mean outputs lie on the theory curve from t = 0.5 to 200.",
)
lab.judge("K10")

# %% [markdown]
# The theory needs nothing special of the inputs, so it should do as well on digits. It does, within
# error bars that are wider here, partly because the networks are narrower.

# %% tags=["remove-input"]
run = lab.run(experiments.MNIST_NETS)
lab.show(
    "mnist_nets",
    figures.images(run),
    run,
    caption=f"The same on MNIST. Networks of width {run.settings.width} learn "
    f"{run.settings.points} images. Each curve is one test image, and bars are two standard "
    "errors.",
    alt="Simulated mean outputs on four test digits lie on or near their theory curves.",
)
lab.judge("K11")

# %% [markdown]
# Several of the earliest points lie a little ahead of their curves. That is the simulation's error and not the
# theory's: a step of $dt = 0.1$ is not small beside the fast phase. To show it, we halve the step
# again and again while keeping the same initial weights and the same path of noise. The gap roughly
# halves too, as it should for a first-order method. This is why the two verdicts above start from $t = 5$.

# %% tags=["remove-input"]
run = lab.run(experiments.TIME_STEP)
lab.show(
    "time_step",
    figures.time_step(run),
    run,
    caption="The early gap belongs to the time step. The difference between the mean test output "
    "of finite erf networks and the theory, on the orthogonal task. K23 measures the gaps between "
    "neighbouring curves.",
    alt="Four curves of simulation minus theory against time. Their peak shrinks with the step.",
)
lab.judge("K23")

# %% [markdown]
# ## The scatter
#
# The paper's main text stops at the mean, but the same reasoning gives the variance. With no data,
# a network's output would be a Gaussian process $g(x, t)$, with covariance $m(t, s) K^L(t, s)$.
# Learning treats the part of $g$ that falls on the training set as one more error to correct. So a
# network's deviation from the mean obeys
#
# $$
# \delta f(x, t) = g(x, t) - \int_0^t K^{\rm d}(x, t; X, s)\, \delta f(X, s)\, ds .
# $$
#
# This is linear in $g$, so the variance of $\delta f$ is a quadratic form, which
# `predictor_variance` evaluates. The fast phase should *lower* the variance, as the training points
# pin the function down. The slow phase should then take it to the Bayesian posterior's variance.
# Here that is a rise, because the weights grow from $\sigma_0^2 = 0.5$ to $\sigma^2 = 1$.

# %% tags=["remove-input"]
run = lab.run(experiments.SCATTER)
lab.show(
    "scatter",
    figures.scatter(run),
    run,
    caption="Learning first narrows the ensemble, and the noise then widens it. ReLU networks of "
    f"width {run.settings.width} learn the orthogonal task. Bars are two standard errors.",
    alt="The variance of the test output falls, stays low, and rises to a plateau. Four simulated "
    "points lie on the theory curve.",
)
lab.judge("K20")

# %% [markdown]
# ## Markov proximal learning
#
# The paper does not start from Langevin dynamics, but from a rule in discrete time. The *proximal*
# algorithm moves to the weights $w'$ that minimise $E(w') + \frac\lambda2 |w' - w|^2$: as low as
# possible, without going far. *Markov proximal learning* draws them at random instead, from
#
# $$
# p(w' \mid w) \propto \exp\left(-\frac{E(w') + \frac\lambda2 |w' - w|^2}{2T}\right).
# $$
#
# Each step is then a small Bayesian problem, which is what lets the paper use the tools of
# statistical mechanics. For large $\lambda$ the step is short, and $E$ is linear across it.
# Completing the square gives a Gaussian step with mean $-\nabla E / \lambda$ and variance
# $2T/\lambda$. That is the Langevin step with $dt = 1/\lambda$.
#
# With a single weight, both processes can be solved on a grid, with no sampling. We use
# $E = \frac12 (\operatorname{erf} w - 0.5)^2 + 0.1 w^2$ and $T = 0.2$, and start from $w = -1$.

# %% tags=["remove-input"]
run = lab.run(experiments.PROXIMAL)
lab.show(
    "proximal",
    figures.proximal(run),
    run,
    caption="The chain becomes Langevin dynamics as λ grows. (a) Its stationary density, less the "
    "Gibbs density, which is proportional to exp(−E/T). (b) Its mean weight, less that of Langevin "
    "dynamics. Both differences halve when λ doubles.",
    alt="Two panels of differences between the proximal chain and Langevin dynamics, each "
    "shrinking towards zero as lambda goes from 10 to 80.",
)
lab.judge("K21", "K21b", "K24")

# %% [markdown]
# ## Where we differ from the paper
#
# - The pairing, the widths, the step and the temperature are our choices. The `gpu` size trains 5,000 networks of width 1,000, with a tenth of the step.
# - These networks have one hidden layer; `depth` changes that. Beyond one layer, only the kernel itself is checked against finite networks.
# - The proximal chain is tested on one weight. The paper's argument covers any number.
#
# ## Exercises
#
# **1.** The chain's exponent has $2T$, yet its equilibrium is $e^{-E/T}$. Where does the other half
# come from? Let $Z(w)$ be the normaliser of $p(\cdot \mid w)$, and use detailed balance.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Z(w) exp(−E(w)/2T) p(w′|w) is symmetric in w and w′, so the equilibrium is Z exp(−E/2T), for
# any λ. When λ is large the steps are short, and Z is itself proportional to exp(−E/2T).
from learndyn.papers.kernels import proximal

grid, T, stiffness = np.linspace(-6, 6, 241), 0.2, 5
half = np.exp(-proximal.energy(grid) / (2 * T))
Z = np.exp(-stiffness * (grid - grid[:, None]) ** 2 / (4 * T)) @ half
settled = proximal.stationary(proximal.proximal_step(grid, T, stiffness))
print("the formula is exact:", np.allclose(settled, Z * half / (Z @ half)))

# %% [markdown]
# **2.** At long times the variance should be that of the Gaussian process posterior,
# $\sigma^2 \big(K_{\rm GP}(x, x) - k_{\rm GP} (K_{\rm GP} + \gamma I)^{-1} k_{\rm GP}^\top\big)$.
# Check it.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# It is. By γt = 10 the variance from the dynamics equals the posterior's, to the digits shown.
from learndyn.theory.kernels import nngp, predictor_variance

K = nngp(np.vstack([x, x_test]), depth=1, activation="relu")
posterior = K[2, 2] - K[2, :2] @ np.linalg.solve(K[:2, :2] + 0.01 * np.eye(2), K[:2, 2])
late = predictor_variance(x, x_test, [1000], step=0.1, **net).item()
print(f"posterior {posterior:.3f}, dynamics at γt = 10: {late:.3f}")
