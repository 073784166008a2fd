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
# # The plateau
#
# A nonlinear student has something to learn that a linear one does not: which of its units should
# copy which of the teacher's. Until it decides, its error stays flat. This page finds how high that
# plateau lies and how long it lasts, and why a wide spectrum cuts it short.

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
beta = None  # The spectrum's exponent, except in the runs of SGD
initial_std = None  # Of the student's first weights
runs = None  # Random teachers

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.scaling import CHAPTER
from learndyn.papers.scaling.plateaus import drawn, figures, ideal

lab = Lab(CHAPTER, "plateaus", globals())

# %% [markdown]
# ## Its height
#
# Take $K = M$ erf units and a small learning rate. Begin with an *ideal* teacher, whose units are
# orthonormal and spread evenly over the eigenspaces, so that $T$ is the identity.
#
# The student's units all start near zero, and so all receive nearly the same gradient. Together
# they act as one unit. The best that one unit can do is to point along the sum of the teacher's.
# Then every $Q_{ij}$ is equal, and so is every $R_{in}$. Two erf units with fields $z_a$ and $z_b$ have
#
# $$
# \langle \phi(z_a)\, \phi(z_b) \rangle = \frac{2}{\pi} \arcsin \frac{C_{ab}}{\sqrt{(1 + C_{aa})(1 + C_{bb})}} ,
# $$
#
# which gives the error in closed form. Minimising it over the common unit's length gives
#
# $$
# Q^* = \frac{1}{2M - 1}, \qquad R^* = \sqrt{\frac{Q^*}{M}}, \qquad
# \varepsilon^* = \frac16 - \frac{M}{\pi} \arcsin \frac{1}{2M} .
# $$
#
# The spectrum does not appear. It decides how the student reaches this point, but not where the
# point is.
#
# ## Its length
#
# This point is a saddle. Tilt one student unit slightly towards one teacher unit, and another away.
# The tilt is felt as a change in $R = W \Sigma W^{*\top} / N$, and the gradient answers by pushing
# the unit further along $\Sigma W^*$. So $\Sigma$ enters the loop twice, and the tilt grows at a
# rate proportional to $W^* \Sigma^2 W^{*\top} / N$. For an ideal teacher that is $\nu_2$, the mean
# *squared* eigenvalue. Linearising the ODE supplies the constant. The tilt grows as $e^{t/\tau}$,
# with the escape time
#
# $$
# \tau = \frac{\pi\, (2M - 1)^{1/2} (2M + 1)^{3/2}}{2 \eta\, \nu_2} .
# $$
#
# The mean eigenvalue is 1, but the largest is of order $L$ and fills a fraction $1/L$ of the
# directions. So $\nu_2 \propto L$, and $\tau \propto M^2 / (\eta L)$. The units part along the
# *loudest* directions, those of largest variance, and do not wait for the quiet ones.
#
# A random start has a tilt of about $\sigma/\sqrt N$. The plateau ends when that has grown to order
# 1, after a time
#
# $$
# \tau \big( \text{const} - \ln \sigma + \tfrac12 \ln N \big) .
# $$

# %%
import numpy as np

from learndyn.base import style
from learndyn.theory import scaling
from learndyn.theory.teacher_student import Training, solve

times = np.linspace(0, 16_000, 400)
figure, (axes,) = style.panels("", height=3.3)
for distinct, colour in zip([1, 4, 16], style.shades(3), strict=True):
    eigenvalues = scaling.power_law(beta=1, distinct=distinct, dimension=1024)
    weights = scaling.random_committee(eigenvalues, students=4, teachers=4, initial_std=1e-3)
    start = scaling.ideal_overlaps(weights)
    plateau = scaling.symmetric_plateau(start, learning_rate=0.1)
    error = solve(start, times, Training(0.1), solver="RK45").error
    axes.plot(times, error, color=colour, label=f"$L = {distinct}$")
    axes.axvline(plateau.length(1e-3, 1024), color=colour, linestyle="--", lw=1)

style.level(axes, plateau.error, r"$\varepsilon^*$", x=0.97)
axes.set(xlabel="time $t$ (steps / $N$)", ylabel=r"error $\varepsilon$", ylim=(0, 0.012))
legend = axes.legend(loc="upper right")

# %% tags=["remove-input"]
lab.show(
    "three_plateaus",
    figure,
    caption="One height, three lengths. Four erf units learn an ideal teacher. The dashed lines "
    "are the predicted lengths, with the constant set to zero. The units part in stages, which "
    "gives each descent a shoulder.",
    alt="Three curves drop to the same flat level and leave it at different times, earlier for "
    "larger L, each near its dashed vertical line.",
)

# %% [markdown]
# To test $\tau$, we measure how fast the rows of $R$ move away from their mean, $\bar R$,
# from $t = 2\tau$
# to $4\tau$, and take the median over five students. The next figure's cases run over $M$ from 2 to 8, $L$
# from 1 to 32 and $\eta$ from 0.01 to 0.5. The law in $L$ is for large $L$, and is tested further out.

# %% tags=["remove-input"]
escapes, lengths = lab.run(ideal.ESCAPES), lab.run(ideal.LENGTHS)
lab.show(
    "escapes",
    figures.escapes(escapes, lengths),
    escapes,
    lengths,
    caption="The plateau has one clock. (a) While the error is flat, (b) the difference between "
    "the units is growing exponentially. (c) Its rate is the predicted one over two decades. "
    "(d) Each tenfold smaller start adds the same delay.",
    alt="Four panels: error curves that leave the plateau near eight escape times; parallel "
    "straight lines of growth; points on the diagonal; and a length that is linear in log σ.",
)
lab.judge("P9", "P12", "P12b", "P12c", "P13")

noisy = ideal.escape(escapes.settings, (4, 4, 0.5))
lab.record("noisy_escape", 1 - noisy.ratio, ".0%", ideal.ESCAPES.tolerance)

# %% [markdown]
# The formula has two limits. It is for small $\eta$: with $M = 4$ and $\eta = 0.5$, the noise of
# SGD makes the escape time <span data-record="noisy_escape">7%</span> shorter, which is outside the criterion's
# margin. And it assumes that the student has reached the saddle. For large $L$ the slow directions
# are still arriving when the fast ones leave. Panel (a) shows another consequence of those slow
# directions: the escape begins on time, but the descent after it is drawn out. The factor $1/L$
# applies to $\tau$, not to the whole wait for a small error. Three claims of ours mark these limits.

# %% tags=["remove-input"]
lab.judge("P9b", "P12d", "P12e")

# %% [markdown]
# One detail differs from the paper. It writes the escape as $\varepsilon^* - \varepsilon \propto
# e^{t/\tau}$. We find that $\tau$ is the growth time of the *overlaps*, and that the error moves twice
# as fast (exercise 1). The plateau's length is set by the overlaps, so nothing else changes.

# %% tags=["remove-input"]
lab.judge("P12f")

# %% [markdown]
# ## Random teachers
#
# On white noise, all large random teachers are alike: $T$ is the identity, up to terms of order
# $1/\sqrt N$. A power law spoils this. $T_{nn} = \sum_a \lambda_a W^{*2}_{na} / N$ has the variance
# $2\nu_2 / N$, and at $L = N$ we have just seen that $\nu_2 \propto N$. A few weights carry most of
# the field however large $N$ is, so each teacher has a learning curve of its own.

# %% tags=["remove-input"]
lab.judge("P10")

# %% [markdown]
# An uneven $T$ splits the plateau of $R$. The student's common unit points along the teachers' sum,
# so its overlap with teacher unit $n$ follows $\sum_m T_{mn}$. There are $M$ levels, one for each
# teacher unit. To get a formula, the paper replaces $T$ by its mean diagonal and mean off-diagonal
# entries; `symmetric_plateau` does the same.

# %% tags=["remove-input"]
run = lab.run(drawn.ESTIMATES)
lab.show(
    "order_parameters",
    figures.order_parameters(run),
    run,
    caption="One random teacher's plateau (the paper's Figure 4). Here K = M = "
    f"{run.settings.units}, L = {run.settings.distinct}, N = {run.settings.dimension} and "
    f"β = {run.settings.beta:g}. In (a) and (b) each colour is one teacher unit. Dotted lines are "
    "the predicted levels, and the dashed line is the predicted length.",
    alt="The overlaps R rest on four close levels around R*, and then fan out. The overlaps Q rest "
    "on one level. The error leaves its plateau a little before the dashed line.",
)
lab.judge("P11", "P21", "P24")

# %% [markdown]
# The plateau's length varies more with the teacher than with the student's start, but only by a
# factor of <span data-record="P24.ratio">1.8</span>. With so few draws, that factor is rough.
#
# ## In real SGD
#
# Finally, the two trends with nothing idealised: random teachers, and SGD at finite $N$.

# %% tags=["remove-input"]
units, distinct = lab.run(drawn.SGD_UNITS), lab.run(drawn.SGD_DISTINCT)
lab.show(
    "sizes",
    figures.sizes(units, distinct),
    units,
    distinct,
    caption="More units lengthen the plateau, and more eigenvalues shorten it (the paper's "
    "Figure 5). Points are single runs of SGD and lines are the ODE, with β = 0.25, "
    f"η = {units.settings.learning_rate:g} and N = {distinct.settings.dimension}.",
    alt="Left, learning curves whose flat stretch grows with M. Right, curves whose flat stretch "
    "shrinks and sinks as L grows. SGD follows the ODE, leaving a little early for the largest M.",
)

# %% [markdown]
# In (b) the plateau is also lower at $L = N$. The height does not depend on the spectrum for an
# ideal teacher, but it does depend on $T$, and this teacher's $T_{nn}$ are all below 1 there.
#
# ## Where we differ from the paper
#
# - Its Fig. 5 has $N \approx 500$, $\eta = 0.01$ and $\sigma = 10^{-6}$, and takes hours. The `gpu`
#   size has those values. The published size has $N = 128$, $\eta = 0.1$ and $\sigma = 10^{-3}$.
# - The caption of its Fig. 4 gives no $\beta$. We took 0.25 from the name of the figure's file.
# - It derives $\tau$ for teachers whose $T$ has one value on its diagonal and another off it. Our ideal
#   teacher is the case in which the second is zero.
#
# ## Exercises
#
# **1.** Swapping two student units reverses the tilt and leaves the error alone. What does that
# imply about how fast $\varepsilon^* - \varepsilon$ grows?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# The error is even in the tilt, so it changes at second order, and grows as exp(2t/τ).
weights = scaling.random_committee(np.ones(1024), students=2, teachers=2, initial_std=1e-3)
start = scaling.ideal_overlaps(weights)
plateau = scaling.symmetric_plateau(start, 0.1)
curve = solve(start, plateau.escape_time * np.array([5, 6]), Training(0.1), sgd_noise=False)
early, late = plateau.error - curve.error
print(f"{np.log(late / early):.2f} e-folds in one escape time")

# %% [markdown]
# **2.** Test the term $\frac12 \ln N$. By how many escape times should a hundredfold larger $N$
# delay the escape?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# By ln(100) / 2 = 2.3. The first tilt is random, so take the median of many starts.
# The times below are read in steps of 0.25.
scaled = np.linspace(0, 20, 81)
for dimension in 100, 10_000:
    leaving = []
    for draw in range(25):
        weights = scaling.random_committee(
            np.ones(dimension), students=2, teachers=2, initial_std=0.01, seed=draw
        )
        error = solve(
            scaling.ideal_overlaps(weights), plateau.escape_time * scaled, Training(0.1)
        ).error
        leaving.append(scaled[np.argmax(error < plateau.error / 2)])
    print(f"N = {dimension:>6}: {np.median(leaving):.2f} escape times")
