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
# # One kernel, two times
#
# Train a very wide network by gradient descent, and its predictions are those of kernel regression
# with the *neural tangent kernel* (NTK). Sample the same network from its Bayesian posterior, and
# they are those of kernel regression with a different kernel, the *neural network Gaussian process*
# (NNGP) kernel. This page builds one kernel, of two inputs and two times, that contains both.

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
initial_variance = None  # Of each weight at the start
width = None  # Of the sampled networks
points = None  # MNIST images in the kernel matrix

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.kernels import CHAPTER
from learndyn.papers.kernels.kernel import experiments, figures

lab = Lab(CHAPTER, "kernel", globals())

# %% [markdown]
# ## The network and its noise
#
# The network has $L$ hidden layers of width $n$, one output and no biases. For an input $x^0 = x$
# of dimension $N$,
#
# $$
# x^1 = \phi\!\left(\frac{W^1 x^0}{\sqrt N}\right), \qquad
# x^l = \phi\!\left(\frac{W^l x^{l-1}}{\sqrt n}\right), \qquad
# f(x) = \frac{a \cdot x^L}{\sqrt n}.
# $$
#
# Here $\phi$ is the activation function, $W^l$ are the hidden weights, and $a$ is the *readout*.
# Write $w$ for all the weights together. Each starts as an independent Gaussian of variance
# $\sigma_0^2$. There are $P$ training inputs $x^\mu$, with targets $y^\mu$; a Greek index counts
# inputs, not layers. The cost is their squared error, summed, plus a weight decay:
#
# $$
# E(w) = \frac12 \sum_{\mu=1}^P \big(f(x^\mu) - y^\mu\big)^2 + \frac\gamma2 |w|^2 .
# $$
#
# Training is gradient descent with white noise of strength $T$, the *temperature*. This is called
# Langevin dynamics:
#
# $$
# dw = -\nabla E \, dt + \sqrt{2T} \, dB ,
# $$
#
# where $B$ is a Brownian motion. Without the noise it is the gradient flow of NTK theory. With it,
# the weights end up distributed as $e^{-E/T}$. That is a Bayesian posterior, whose prior gives each
# weight the variance $\sigma^2 = T/\gamma$. We treat $T$ and $\sigma^2$ as the settings, so that
#
# $$
# \gamma = T / \sigma^2 .
# $$
#
# At low temperature $\gamma$ is small, and $1/\gamma$ is a long time. Everything in this chapter
# follows from there being two clocks: $t$, and the *slow time* $\gamma t$.
#
# ## Weights that wander
#
# As the width grows, the data's pull on any one weight shrinks like $1/\sqrt n$. So to leading
# order each weight feels only decay and noise, which makes it an Ornstein–Uhlenbeck process. Its
# variance relaxes from $\sigma_0^2$ to $\sigma^2$, and it forgets its past at the rate $\gamma$:
#
# $$
# \begin{aligned}
# v(t) &= \langle w_t^2 \rangle = \sigma^2 + (\sigma_0^2 - \sigma^2)\, e^{-2\gamma t}, \\
# m(t, s) &= \langle w_t w_s \rangle = e^{-\gamma (t - s)}\, v(s), \qquad s \le t .
# \end{aligned}
# $$
#
# Here lies the difference from NTK theory. There the weights barely move. Here they wander so far
# that, after a few times $1/\gamma$, the network has an entirely new set of random features.
#
# ## The Neural Dynamical Kernel
#
# Suppose that an error on the input $x'$ pushes the weights at time $s$. The push is along
# $\nabla f(x'; w_s)$. By time $t$, weight decay has shrunk it by $e^{-\gamma(t-s)}$, and it changes
# the output on $x$ through the gradient that the network has *then*. The total effect is the
# **Neural Dynamical Kernel** (NDK):
#
# $$
# K^{\rm d}(x, t; x', s) = e^{-\gamma (t - s)} \big\langle \nabla f(x; w_t) \cdot \nabla f(x'; w_s) \big\rangle ,
# $$
#
# averaged over the freely wandering weights.
#
# In a wide network the average can be done one layer at a time. Let $K^l$ be the overlap
# $x^l_t \cdot x'^l_s / n$ of the two hidden layers, starting from $K^0 = x \cdot x' / N$. A unit's
# two preactivations, $u$ for $x$ at time $t$ and $u'$ for $x'$ at time $s$, are jointly Gaussian.
# Their covariance is $m(t, s) K^{l-1}$, and each
# one's variance is $v$ times its own layer's overlap with itself. Then
#
# $$
# \begin{aligned}
# K^l &= \langle \phi(u)\, \phi(u') \rangle, \qquad \dot K^l = \langle \phi'(u)\, \phi'(u') \rangle, \\
# G^l &= m(t, s)\, \dot K^l\, G^{l-1} + K^l, \qquad G^0 = K^0 ,
# \end{aligned}
# $$
#
# and $K^{\rm d} = e^{-\gamma(t-s)} G^L$. Here $G^l$ is the product of gradients for a network cut
# off after layer $l$. Its term $K^l$ comes from the weights that read that layer. The other term
# carries the gradients of all earlier weights through that layer. Both averages have closed forms
# for linear, ReLU and erf units.
#
# To check the recursion against the definition, we draw a real network's weights at two times with
# the covariance $m$, and let autograd find its gradients.

# %% tags=["remove-input"]
run = lab.run(experiments.GRADIENTS)
lab.show(
    "gradients",
    figures.gradients(run),
    run,
    caption="The recursion gives the product of gradients. Each point is one entry of the kernel "
    f"of four inputs. It is the mean of {run.settings.runs} networks of width {run.settings.width} "
    f"with {run.settings.depth} hidden layers, and its bar is their standard deviation.",
    alt="Kernel entries from sampled networks lie on the diagonal when plotted against those from "
    "the recursion, for ReLU and for erf.",
)
lab.judge("K2")

# %% [markdown]
# ## Both classical kernels are inside it
#
# **The NTK is its value at the start.** At $t = s = 0$ the decay factor is 1 and the two sets of
# weights are the same, so the definition above is that of the NTK.
#
# **The NNGP kernel is its integral over the past.** The NNGP kernel $K_{\rm GP}$ is the overlap
# $K^L$ of the last hidden layer at one time, with weights of variance $\sigma^2$. Once the start is
# forgotten, $m = \sigma^2 e^{-\gamma \Delta}$ depends only on the lag $\Delta = t - s$. For
# Gaussian variables, the derivative of $\langle \phi \phi \rangle$ with respect to their covariance
# is $\langle \phi' \phi' \rangle$. The recursion for $G$ is therefore just the chain rule for
# $G^L = d(m K^L)/dm$. Since $dm = -\gamma m \, d\Delta$,
#
# $$
# \int_0^\infty K^{\rm d} \, d\Delta
# = \frac{1}{\gamma \sigma^2} \int_0^{\sigma^2} \frac{d (m K^L)}{dm} \, dm
# = \frac{K_{\rm GP}}{\gamma} .
# $$
#
# Here are both facts for one pair of inputs. Try another depth or activation.

# %%
import numpy as np
from scipy.integrate import quad

from learndyn.theory import ndk, nngp, ntk

x, other = [[1.0, 1.0]], [[1.4, 0.2]]
net = {"depth": 2, "activation": "relu"}
gamma = 0.01  # The temperature too, since the prior variance is 1.


def kernel(lag):
    return ndk(x, other, time=lag, other_time=0, temperature=gamma, **net).item()


print(f"NDK at the start   {kernel(0):.6f}")
print(f"NTK                {ntk(x, other, **net).item():.6f}")
print(f"γ × its integral   {gamma * quad(kernel, 0, 40 / gamma)[0]:.6f}")
print(f"NNGP kernel        {nngp(x, other, **net).item():.6f}")

# %% tags=["remove-input"]
lab.judge("K1", "K3")

# %% [markdown]
# ## The kernel of real digits fades
#
# The NDK says how much a lesson given at time $s$ still counts at time $t$. On MNIST it starts with
# a block for each digit, because images of one digit resemble each other. The zeros' block is
# bright and the ones' is faint, since zeros have more ink. Then the kernel dims, for two reasons: weight decay erases the lesson, and the
# features that it was stored in drift away.

# %% tags=["remove-input"]
run = lab.run(experiments.FADING)
lab.show(
    "fading",
    figures.fading(run),
    run,
    caption=f"Old lessons fade. The NDK between {run.settings.points} training images, sorted by "
    "class, at three lags Δ. The units are ReLU, and the panels share one colour scale.",
    alt="Three kernel matrices. The first has a bright block for the zeros and a faint one for the "
    "ones, and the later matrices are darker and darker.",
)
lab.judge("K12")

# %% [markdown]
# A network that forgets at this rate can keep its training error low only by relearning all the
# time. The [next page](phases.ipynb) works out what that does to its predictions.
#
# ## Conventions and limits
#
# - $K_{\rm GP}$ leaves out the variance of the readout, as in the paper. The prior covariance of the output is $\sigma^2 K_{\rm GP}$.
# - ReLU has no gain of $\sqrt2$ here, so with unit variance $K_{\rm GP}(x, x)$ halves at each layer. The NTK shrinks too, more slowly. This will matter when we compare depths.
# - The argument above is a physicist's sketch. The paper derives the same equations with the replica method, and neither is a proof.
#
# ## Exercises
#
# **1.** Show from the recursion that a linear network has
# $K^{\rm d} = (L + 1)\, e^{-\gamma\Delta}\, m^L\, K^0$. In equilibrium, does a deeper network
# remember for longer or for less long?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Here K̇ = 1 and Kˡ = mˡ K⁰, so each layer adds one more mˡ K⁰ to G. In equilibrium the kernel
# decays at the rate (L + 1)γ: a lesson is lost as soon as any one layer has drifted.
for layers in (1, 2, 4):
    options = {"depth": layers, "activation": "linear", "temperature": 1.0}
    value = ndk([[1.0]], time=0.5, other_time=0, **options).item()
    formula = (layers + 1) * np.exp(-(layers + 1) * 0.5)
    print(f"L = {layers}: kernel {value:.4f}, formula {formula:.4f}")

# %% [markdown]
# **2.** For $x = x'$, how fast does the kernel first fall as the lag grows from zero? Measure the
# exponent for ReLU and for erf, and explain the difference.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# The weights turn through an angle of about √(2γΔ). A ReLU's slope is a step, so the share of
# units that switch is proportional to that angle, and the kernel falls like √Δ. A smooth unit
# feels only the angle's square, and falls like Δ.
for name in ("relu", "erf"):
    options = {"depth": 1, "activation": name, "temperature": 1.0}
    start, near, far = (ndk(x, time=t, other_time=0, **options).item() for t in (0, 1e-6, 1e-5))
    print(f"{name}: exponent {np.log10((start - far) / (start - near)):.2f}")
