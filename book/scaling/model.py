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
# # Learning from a spectrum
#
# Real inputs vary a great deal in a few directions, and very little in most. This page puts that
# fact into the simplest model of feature learning, and derives equations that follow the model
# through millions of steps in a fraction of a second. Then it turns one dial, the number of
# distinct variances, and watches a power law appear.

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
beta = None  # The spectrum's exponent, in the checks of the ODE
betas = None  # Its values on the slider
learning_rate = None
initial_std = None  # Of the student's first weights

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.scaling import CHAPTER
from learndyn.papers.scaling.model import experiments, figures

lab = Lab(CHAPTER, "model", globals())

# %% [markdown]
# ## The model
#
# An input $x$ is Gaussian in $N$ dimensions. Its covariance $\Sigma$ has $L$ distinct eigenvalues,
# each of them shared by $N/L$ directions, and they fall as a power:
#
# $$
# \lambda_l = \frac{\lambda_+}{l^{1+\beta}}, \qquad l = 1, \dots, L .
# $$
#
# The largest, $\lambda_+$, is set so that their mean is 1. With $L = 1$ this is white noise. With
# $L = N$ it is a fair sketch of natural images, for which $\beta$ is about 0.3.
#
# A *teacher* with $M$ hidden units labels the inputs, and a *student* with $K$ units tries to match
# it. A unit with weights $W_a$ receives the field $z_a = W_a \cdot x / \sqrt N$, and the two
# outputs differ by
#
# $$
# \Delta = \sum_{i=1}^{K} h_i\, \phi(z_i) - \frac{1}{\sqrt M} \sum_{n=1}^{M} \phi(z^*_n),
# \qquad \varepsilon = \tfrac12 \langle \Delta^2 \rangle .
# $$
#
# The teacher's weights are standard normal, and the student's start with a small spread $\sigma$.
# Unless we say otherwise, $\phi(z) = \operatorname{erf}(z/\sqrt2)$, and the second layer's weights,
# or *readouts*, are fixed at $h_i = \sqrt M / K$. A star marks the teacher's fields. Each step of
# SGD takes one fresh input, at the learning rate $\eta$:
#
# $$
# W_i \leftarrow W_i - \frac{\eta}{\sqrt N}\, \delta_i\, x, \qquad \delta_i = h_i\, \phi'(z_i)\, \Delta .
# $$
#
# Time is $t = \text{steps}/N$. Since no input is used twice, a law in time is also a law in the
# amount of data.
#
# ## From weights to overlaps
#
# **The error needs only the fields' covariance.** Stack the student's and the teacher's weights as
# the rows of one matrix $W$. The fields are Gaussian, with covariance $C = W \Sigma W^\top / N$.
# Its blocks have traditional names: $Q$ between students, $R$ between students and teachers, and
# $T$ between teachers.
#
# **Its motion needs one matrix for each eigenvalue.** Let $P_l$ project onto the $l$-th eigenspace,
# and define the overlaps $\Omega_l = W P_l W^\top / N$, so that $C = \sum_l \lambda_l \Omega_l$.
# Write $z_{l,a}$ for the part of a field that comes from that eigenspace. One step changes an
# overlap by
#
# $$
# -\frac{\eta}{N} \big( \delta_a z_{l,b} + \delta_b z_{l,a} \big)
# + \frac{\eta^2}{N}\, \delta_a \delta_b\, \frac{|P_l x|^2}{N} ,
# $$
#
# where $\delta = 0$ for the teacher's rows.
#
# **Average over the input.** Each change is of order $1/N$, so over many steps only its mean
# matters. The last factor has the mean $\lambda_l / L$. For the first term, integrate by parts: for
# Gaussian fields, $\langle \delta_a z_{l,b} \rangle = \sum_c \langle \partial \delta_a / \partial
# z_c \rangle\, \lambda_l \Omega_{l,cb}$. What remains is an ordinary differential equation,
#
# $$
# \frac{d\Omega_l}{dt} = -\lambda_l \big( D\, \Omega_l + \Omega_l D^\top \big) + \frac{\lambda_l}{L} H,
# \qquad D_{ac} = \eta \Big\langle \frac{\partial \delta_a}{\partial z_c} \Big\rangle,
# \qquad H_{ab} = \eta^2 \langle \delta_a \delta_b \rangle .
# $$
#
# $D$ is the descent and $H$ is the noise of SGD. Both depend only on $C$, and have closed forms for
# erf, ReLU and linear units. The whole chapter comes from one feature of this equation: **every
# eigenspace obeys the same law, on a clock that runs at the speed $\lambda_l$.**
#
# ## One eigenvalue, then many
#
# Here is one teacher, learnt from four spectra. `binned` merges eigenvalues that lie close
# together, and is explained below.

# %%
import numpy as np

from learndyn.base import style
from learndyn.theory.scaling import binned, power_law, random_committee
from learndyn.theory.teacher_student import Training, solve

times = np.geomspace(0.01, 1e5, 150)
figure, (axes,) = style.panels("", height=3.6)
for distinct, colour in zip([1, 8, 64, 512], style.shades(4), strict=True):
    eigenvalues = power_law(beta=1, distinct=distinct, dimension=8192)
    start = random_committee(eigenvalues, students=2, teachers=2, initial_std=0.01)
    curve = solve(binned(start), times, Training(learning_rate=0.1))
    axes.loglog(times, curve.error, color=colour, label=f"$L = {distinct}$")

axes.plot([0.1, 1e3], [0.02, 2e-4], "--", color=style.BLACK, lw=1, label=r"$t^{-1/2}$")
axes.set(xlabel="time $t$ (steps / $N$)", ylabel=r"error $\varepsilon$", ylim=(1e-6, 0.3))
legend = axes.legend(loc="lower left")

# %% tags=["remove-input"]
lab.show(
    "power_law_appears",
    figure,
    caption="A plateau and a cliff become a power law. A student of two erf units learns a "
    "teacher of two, from inputs with L distinct variances and β = 1.",
    alt="Error against time on logarithmic axes. For L = 1 the curve has a long flat stretch and "
    "then a cliff. As L grows the flat stretch shrinks, and the curve nears a line of slope −1/2.",
)

# %% [markdown]
# On white noise the student learns in three acts. It quickly finds the teacher's *average* unit.
# Then it waits on a plateau, with all of its own units alike. At last they part, one to each
# teacher unit, and the error falls exponentially. A wide spectrum smears these acts out. Its fast
# directions part the units early, and its slow directions keep the error falling for ever longer.
#
# The paper's first figure is this experiment at $N = 1024$. We ran it by real SGD too, for ten
# million steps a curve.

# %% tags=["remove-input"]
run = lab.run(experiments.EMERGENCE)
lab.show(
    "emergence",
    figures.emergence(run),
    run,
    caption="The ODE predicts single runs of SGD (the paper's Figure 1). Lines are the ODE and "
    f"points are SGD, from the same weights, with N = {run.settings.dimension} and "
    f"η = {run.settings.learning_rate:g}.",
    alt="Learning curves for several L on logarithmic axes. The points of SGD lie on the lines of "
    "the ODE throughout, including where the plateau ends.",
)
lab.judge("P8")

# %% [markdown]
# The curve for $L = N$ starts lower than the others. That is the luck of this teacher: a handful of
# its weights meet the largest eigenvalues, and decide the size of its fields. [The plateau's
# page](plateaus.ipynb) returns to this.
#
# Both dials are below. $\beta$ sets the slope of the straight part, and $L$ sets its length. At the
# two smaller $\beta$, even a thousand eigenvalues are too few, and the curve bends throughout. The
# dashed line is the law that [the last page](convergence.ipynb) derives, for a student whose units
# have already parted.

# %% tags=["remove-input"]
run = lab.run(experiments.LANDSCAPE)
slopes, counts = run.settings.betas, run.settings.distinct_counts
lab.slider(
    "landscape",
    lambda row, column: figures.landscape(run, row, column),
    {"Exponent β": [f"{b:g}" for b in slopes], "Eigenvalues L": [str(count) for count in counts]},
    run,
    start=[len(slopes) // 2, len(counts) // 2],
    caption="The spectrum draws the learning curve. The grey curves are those of the other "
    "values of L, at the same β.",
    alt="A staircase of eigenvalues beside its learning curve. With more steps in the staircase "
    "the plateau vanishes, and with a steeper staircase the curve is straight for longer.",
)

# %% [markdown]
# ## Can the equations be trusted?
#
# The first check is a harsh one: a small $N$, a learning rate of 1, a student wider than its
# teacher and a second layer that trains too.
#
# The second concerns the paper's own form of the equations. It uses the powers $X^{(k)} = W
# \Sigma^k W^\top / N = \sum_l \lambda_l^k \Omega_l$. Multiplying our equation by $\lambda_l^k$ and
# summing gives
#
# $$
# \frac{dX^{(k)}}{dt} = -D X^{(k+1)} - X^{(k+1)} D^\top + \nu_{k+1} H,
# \qquad \nu_k = \frac1L \sum_l \lambda_l^k .
# $$
#
# Each power needs the next. This *hierarchy* ends because $\prod_l (\Sigma - \lambda_l) = 0$, which
# expresses $X^{(L+1)}$ through the lower ones. In exact arithmetic the two forms are the same. But
# the high powers are almost purely $\lambda_+^k \Omega_1$, and keep the small eigenspaces only in
# their last digits.

# %% tags=["remove-input"]
agreement, forms = lab.run(experiments.AGREEMENT), lab.run(experiments.HIERARCHY)
lab.show(
    "checks",
    figures.checks(agreement, forms),
    agreement,
    forms,
    caption="Two checks of the ODE. (a) It follows SGD at a large learning rate, provided that "
    "the noise term H is kept. Bars are standard errors over input streams. (b) The paper's "
    "hierarchy agrees with it for small L, and is lost to rounding for larger L. A cross marks "
    "where its solve failed.",
    alt="Left, SGD points on the ODE's line, above the line without noise. Right, the gap between "
    "the two forms stays tiny for L up to 6 and grows past 1 for L of 10 or more.",
)
lab.judge("P1", "P2")

# %% [markdown]
# ## Many eigenvalues, at little cost
#
# A thousand eigenspaces mean thousands of equations, whose rates differ a millionfold. But two
# eigenspaces with nearly the same $\lambda$ do nearly the same thing. So we keep some eigenvalues
# as *nodes*, at most a ratio $r$ apart where the spectrum allows, and split each remaining
# eigenspace between its two neighbouring nodes, like a weight on a lever.
# That leaves $C$ unchanged at the start, and changes
# the curve only at second order in $r - 1$. The number of nodes grows as $\ln L$. `solve_binned`
# reports its own error, by solving once more with bins twice as wide.
#
# The opposite change matters too. Real spectra have no exactly equal eigenvalues, so the model
# would be of little use if it relied on them. We pull pairs of equal eigenvalues apart by a
# fraction $\theta$ of the way from $L = N/2$ to $L = N$.

# %% tags=["remove-input"]
binning, lifting = lab.run(experiments.BINNING), lab.run(experiments.LIFTING)
lab.show(
    "approximations",
    figures.approximations(binning, lifting),
    binning,
    lifting,
    caption="The curve depends smoothly on the spectrum. (a) A few dozen nodes give it to well "
    "under 1%, and the reported error is on the safe side. (b) Separating equal eigenvalues "
    "changes it in proportion to their separation.",
    alt="Left, the binning error falls as nodes are added, with the reported error above the true "
    "one. Right, the change of the log error over time, which is nearly zero for small θ.",
)
lab.judge("P19")

# %% [markdown]
# ## Where we differ from the paper
#
# - We integrate one matrix for each eigenspace, and bin them. The paper integrates the hierarchy.
# - The paper writes the teacher's output without the factor $1/\sqrt M$, but uses that factor in its
#   linear section. We use it throughout, since the student could not otherwise match the teacher.
# - Counting flat decades is our measure of the plateaus in the paper's Fig. 1.
#
# ## Exercises
#
# **1.** Give the two student units exactly the same first weights. Does the noise of SGD ever part
# them?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# No. Equal units get equal updates from every input, noise included, so they stay on the plateau.
from dataclasses import replace

from learndyn.theory.teacher_student import simulate_weights

free = random_committee(np.ones(64), students=2, teachers=2, initial_std=0.1)
twins = replace(free, student=free.student[[0, 0]])
for name, weights in ("different", free), ("equal", twins):
    print(f"{name:>9} units: {simulate_weights(weights, [2000], Training(0.5)).error[0]:.4f}")

# %% [markdown]
# **2.** Predict how many nodes a spectrum of 100,000 distinct eigenvalues needs, at $\beta = 1$ and
# $r = 1.3$. Then solve it.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# The eigenvalues span a ratio of 10^10, which is ln(10^10) / ln(1.3) = 88 steps of 1.3.
# The first few are further apart than one step, so slightly fewer nodes will do.
from learndyn.theory.scaling import solve_binned

wide = random_committee(power_law(1, 100_000), students=2, teachers=2, initial_std=0.1)
solution = solve_binned(wide, np.geomspace(1e-4, 0.1, 10), Training(0.1))
print(len(solution.trajectory.final.eigenvalues), "nodes")
print(f"binning error under {solution.binning_error.max():.1%}")
