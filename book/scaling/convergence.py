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
# # After the plateau
#
# The paper's main result is that a network which learns features ends up with the same scaling law
# as [one that does not](linear.ipynb). This page shows why, and then looks for the limits of that
# result: other activations, a trained second layer, and students of the wrong width.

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
betas = None  # The spectrum's exponents, where they are swept
initial_std = None  # Of the student's first weights
runs = None  # Random teachers

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.scaling import CHAPTER
from learndyn.papers.scaling.convergence import endings, figures, tails

lab = Lab(CHAPTER, "convergence", globals())

# %% [markdown]
# ## Near the teacher, every student is linear
#
# Once each student unit has found its teacher unit, only small differences $u_i = W_i - W^*_i$
# remain, and they lie mostly in the quiet directions, those of small variance. To first order,
#
# $$
# \Delta = \frac{1}{\sqrt M} \sum_i \phi'(z_i)\, \frac{u_i \cdot x}{\sqrt N} .
# $$
#
# The fields $z_i$ come from the loud directions, so the two factors are nearly independent:
#
# $$
# \varepsilon = \frac{1}{2M} \sum_{ij} G_{ij}\, \frac{u_i^\top \Sigma\, u_j}{N},
# \qquad G_{ij} = \langle \phi'(z_i)\, \phi'(z_j) \rangle .
# $$
#
# This is the error of a linear student, with the $M \times M$ matrix $G$ coupling its units. For
# erf and an [ideal teacher](plateaus.ipynb#its-height), $G$ has $\frac{2}{\pi}\frac{1}{\sqrt3}$ on its diagonal and $\frac1\pi$
# elsewhere. So it has one large eigenvalue, for an error that all units share, and $M - 1$ small
# ones, for errors in which they differ:
#
# $$
# \kappa_+ = \frac2\pi \Big( \frac{1}{\sqrt3} + \frac{M-1}{2} \Big), \qquad
# \kappa_- = \frac2\pi \Big( \frac{1}{\sqrt3} - \frac12 \Big) .
# $$
#
# Each of them gives a copy of the linear student's sum of exponentials, on a slower clock. This is
# the *late-time law*:
#
# $$
# \begin{aligned}
# \varepsilon \approx \frac{1+\sigma^2}{2LM} \sum_l \lambda_l \Big[ &\kappa_+ e^{-2\eta\kappa_+\lambda_l t/M} \\
# &+ (M-1)\, \kappa_- e^{-2\eta\kappa_-\lambda_l t/M} \Big] .
# \end{aligned}
# $$
#
# With few eigenvalues, the slowest term is soon the only one left, and the tail is
# exponential. With many, each copy is a power law with the exponent $\beta/(1+\beta)$. The
# activation enters only through $G$, which sets the prefactor. Try it on a hundred thousand
# eigenvalues.

# %%
import numpy as np

from learndyn.base import style
from learndyn.theory.scaling import binned, fit_power_law, power_law, random_committee
from learndyn.theory.teacher_student import Training, solve

eigenvalues, scaled = power_law(beta=1, distinct=100_000), np.geomspace(0.1, 1e6, 71)
times = scaled / (0.1 * eigenvalues[0])
sizes, curves = {"students": 2, "teachers": 2, "initial_std": 0.1}, []
for draw in range(6):
    start = binned(random_committee(eigenvalues, **sizes, seed=draw), bin_ratio=2)
    curves.append(solve(start, times, Training(0.1), sgd_noise=False).error)
fit = fit_power_law(scaled, curves, window=(1e4, 1e6))

figure, (axes,) = style.panels("", height=3.5)
axes.loglog(scaled, np.transpose(curves), color=style.SKY, lw=1)
axes.plot(scaled, np.mean(curves, axis=0), color=style.BLUE, lw=2.6, label="their mean")
label = f"exponent {fit.exponent:.2f} ± {fit.error:.2f}"
axes.plot(fit.window, fit(fit.window), "--", color=style.RED, label=label)
axes.set(xlabel=r"scaled time $s = \eta \lambda_+ t$", ylabel=r"error $\varepsilon$")
legend = axes.legend()

# %% tags=["remove-input"]
lab.show(
    "six_teachers",
    figure,
    caption="Different teachers, one law. Early on, each curve has bumps of its own, from a few "
    "large eigenvalues. Later, many directions are being learnt at once, and the curves line up.",
    alt="Six learning curves on logarithmic axes that wander at first and then run in parallel, "
    "with a fitted line of slope near one half through their mean.",
)

# %% [markdown]
# A *wide* run below is like this one, but with $L = N = 2^{17}$. It has no SGD noise, and the
# exponent of its mean curve is fitted for $10^3 \le s \le 10^5$. The spectrum's end then plays little part.

# %% tags=["remove-input"]
run, wide = lab.run(tails.CROSSOVER), lab.run(tails.WIDE)
lab.show(
    "crossover",
    figures.crossover(run, wide),
    run,
    wide,
    caption="From an exponential to a power law. (a) After the plateau, the ODE follows the "
    "late-time law, which has no fitted constant. At the smallest L it has the law's rate, but "
    "lags behind it. (b) On wide spectra the slope is β/(1+β), "
    "drawn dashed over the shaded range of the fit.",
    alt="Left, curves for three L that merge with dashed theory lines and end in a steep fall. "
    "Right, four straight curves whose slopes match the dashed lines.",
)
lab.judge("P14", "P14b", "P14c")

# %% [markdown]
# The paper shows the law in SGD with many units. Our published run is smaller than its own, and the
# picture is less clean than the wide runs.

# %% tags=["remove-input"]
many, nine = lab.run(tails.MANY_UNITS), lab.run(tails.NINE)
lab.show(
    "late_phase",
    figures.late_phase(many, nine),
    many,
    nine,
    caption="The late phase (the paper's Figure 6). (a) SGD and the noiseless ODE at "
    f"N = L = {many.settings.dimension}, as the mean and standard error of {many.settings.runs} "
    "teachers. Dashed lines have the slope β/(1+β). (b) The late-time law at L = 9.",
    alt="Left, three falling curves with SGD points on them, ending steeper than the dashed slopes "
    "at every β. Right, the ODE leaves its plateau and falls along the dashed law.",
)
lab.judge("P25")

# %% [markdown]
# SGD follows the ODE, but falls faster than $\beta/(1+\beta)$ says. At the two smaller $\beta$, most
# of the excess comes from the end of the spectrum, as it did [for the linear student](linear.ipynb): the late-time law, summed
# over these same eigenvalues, is nearly as steep. With a few hundred eigenvalues there is little
# room for a power law between the plateau and that end. Four teachers also fix the exponents only
# loosely: one fresh set of four falls more slowly than $\beta/(1+\beta)$ at the largest $\beta$.
#
# ## Other activations, and a second layer
#
# The argument above never used erf, so the exponent should not depend on it. We check ReLU on wide
# spectra, and five activations by SGD.
#
# It did assume fixed readouts. If they train, an erf student's exponent should not gain, since its units
# saturate and it can match the teacher only with the teacher's own readouts. A ReLU unit is
# different: scaling $W_i$ down and $h_i$ up leaves its output unchanged. A larger $h_i$ then speeds
# up the first layer, whose effective learning rate is $\eta h_i^2$.

# %% tags=["remove-input"]
run, heads = lab.run(tails.ACTIVATIONS), lab.run(tails.HEADS)
lab.show(
    "activations",
    figures.activations(run, heads),
    run,
    heads,
    caption="The exponent survives a change of activation, but ReLU with a trained second layer "
    f"beats it. (a) SGD at N = L = {run.settings.dimension}, as the mean and standard error of "
    f"{run.settings.runs} teachers; the dashed line has the slope β/(1+β). (b) Wide runs at "
    f"β = {heads.settings.betas[-1]:g}, with the readouts fixed, or trained at the rate ηλ₊.",
    alt="Left, five sets of points that end up falling in parallel. Right, four curves, of which "
    "ReLU with trained readouts falls most steeply.",
)
lab.judge("P16", "P16b", "P17", "P17b")

# %% [markdown]
# ReLU's gain depends on a choice of ours. The readouts' step is $\eta_h/N$, and we set $\eta_h =
# \eta\lambda_+$, so that they move as fast as the loudest direction. With $\eta_h = \eta$ they
# hardly move within the fitted range, and no exponent changes by more than <span data-record="P17b.slow">0.001</span>.
# Exercise 2 estimates the faster exponent. For erf the gains are <span data-record="P17.erf">0.00 and −0.08</span>: training the
# readouts lowers its error for a while, but can make its exponent worse.
#
# Given far longer, the readouts do move at $\eta_h = \eta$. Where do they end, on a spectrum of ten
# eigenvalues? And what if they are fixed at the wrong values?

# %% tags=["remove-input"]
trained, fixed = lab.run(endings.TRAINED), lab.run(endings.MISMATCHED)
lab.show(
    "readouts",
    figures.readouts(trained, fixed),
    trained,
    fixed,
    caption="erf needs the teacher's readouts, and ReLU does not. (a) Started at the teacher's "
    "value and trained at the rate η, erf's readouts wander and return, while ReLU's settle "
    "elsewhere. (b) An erf student with the wrong fixed readouts stops at a floor.",
    alt="Left, ReLU's readouts rise from 0.71 to about 1, and erf's rise and fall back. Right, one "
    "error falls without limit and the other flattens.",
)
lab.judge("P18", "P22")

# %% [markdown]
# ReLU's new fixed point computes the same function as the teacher. It is one of a whole family,
# with the scale shared differently between the layers.
#
# ## Too many units, and too few
#
# With $K = 2M$, two student units share each teacher unit. If they split apart, the output changes
# only at second order in the split, so the error is quartic in it. Descent on a quartic gives
# $\varepsilon \propto t^{-2}$, even on white noise. On a wide spectrum the slower law
# $t^{-\beta/(1+\beta)}$ hides that one.
#
# With $K < M$ the student cannot match the teacher. The authors conjecture that the floor which
# remains is a power of the width, $K^{-\gamma}$, which would be a scaling law in width. The *local*
# exponent is the $\gamma$ between two neighbouring values of $K$.

# %% tags=["remove-input"]
students = [
    lab.run(each)
    for each in (tails.SPARE_UNITS, endings.ISOTROPIC, endings.NARROW, endings.NARROW_DRAWN)
]
lab.show(
    "widths",
    figures.widths(*students),
    *students,
    caption="Students of the wrong width. (a) Four units learn two; dashed lines have the "
    "predicted slopes. (b) The error that is left when K units learn eight, for an ideal teacher "
    "on white (isotropic) noise, and for single random teachers on a full power-law spectrum. "
    "The readouts stay fixed at √M/K.",
    alt="Left, a shallow straight curve, and one that falls steeply after a plateau. Right, the "
    "ideal teacher's floor bends downwards with K, and the random teachers' floors differ widely.",
)
lab.judge("P15", "P15b", "P20a", "P20b", "P20c")

# %% [markdown]
# For the ideal teacher on white inputs there is no power law. If there were, each further unit would
# remove less error than the last. Here the steps grow: <span data-record="P20b.steps">0.0003, 0.0009, 0.0011 and 0.0012</span>. But this teacher's
# eight units matter equally, and white inputs are outside the paper's setting, so it is no test of
# the conjecture. Random teachers on a wide
# spectrum are uneven, but three of them give exponents of <span data-record="P20c.each">1.78, 1.75 and 0.37</span>, which supports no
# one value. The conjecture does not say for which teachers it is meant, so it may hold for others.
#
# ## Where we differ from the paper
#
# - The left of its Fig. 6 has 40 units, $N = 512$, $\eta = 0.01$, $\sigma = 10^{-6}$ and 10 teachers.
#   The `gpu` size has those values. The published size has 8 units, $N = 256$, $\eta = 0.1$,
#   $\sigma = 10^{-3}$ and 4 teachers.
# - Its late-time law has the same rates as ours at $M = 2$, with amplitudes that depend on the state
#   after the plateau. Ours assume that the slow directions have not yet moved.
# - The claims on activations, readouts and width come from the authors' replies to reviewers. We have
#   not seen the appendices that they refer to, so all of those settings are ours.
#
# ## Exercises
#
# **1.** For ReLU in gradient flow, $h_i^2/\eta_h - |W_i|^2/(\eta N)$ is conserved. Use that to
# predict where the readouts end in the figure above, where $\eta_h = \eta$, $\sigma = 0.1$ and
# $h_i$ starts at $1/\sqrt2$.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# At the end h |W| / √N = 1/√2, to match the teacher, and h² − |W|²/N is still 1/2 − σ².
# So h⁴ − 0.49 h² − 1/2 = 0. Each unit differs a little, since its teacher's length is not quite √N.
print(f"h = {np.sqrt(np.roots([1, -0.49, -0.5]).max()):.3f}")

# %% [markdown]
# **2.** With fast readouts, the same law makes $h^2$ proportional to $|W|^2$ once both have grown.
# The product $h W$ has matched the teacher in $n$ directions. How does $h$ grow with $n$, and which
# exponent follows?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# h² |W|² ∝ n, so h² ∝ √n. Direction n is learnt when h² t ∝ n^(1+β), so n ∝ t^(1/(β + 1/2)), and
# the error n^(−β) has the exponent β/(β + 1/2): 2/3 at β = 1. This rough estimate is ours. It assumes
# that h is far above its first value, and the run below gains only about half as much.
weights = random_committee(eigenvalues, **sizes, activation="relu")
fast = Training(0.1, head_learning_rate=0.1 * eigenvalues[0])
curve = solve(binned(weights, bin_ratio=2), times, fast, sgd_noise=False)
print(f"exponent {fit_power_law(scaled, curve.error, (1e4, 1e6)).exponent:.2f}")
