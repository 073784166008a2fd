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
# # When units specialise
#
# The [race](race.ipynb) was linear. With a nonlinear activation, a student that has more units than
# its teacher can still solve the task in two ways. It can *specialise*, with one unit for each of
# the teacher's and the rest silent. Or several units can *share* each job. The paper reports that
# earlier work put the choice down to the activation, and argues that it lies with the
# initialisation.
#
# This page builds the model, reduces it to a few equations, and then tests that claim.

# %% [markdown] tags=["remove-cell"]
# **To run this notebook**, install the library `learning-dynamics`: its wheel is on the book's page
# "Installing". The numbers in the prose are from the run whose outputs were saved here, and
# `learndyn run` fills in your own.

# %% mystnb={"code_prompt_show": "Parameters", "code_prompt_hide": "Parameters"} tags=["parameters", "hide-input"]
# Parameters. None keeps the value of the chosen size; `learndyn list specialisation` shows them all.
profile = "cpu"  # The size: quick, cpu or gpu
seed = 0
device = "auto"  # cpu, cuda, or auto for a GPU at the gpu size if there is one
recompute = False  # Ignore stored results
jobs = None  # Worker processes; by default one for each core
scheduler = None  # The address of a Dask scheduler, to compute on its workers
out = None  # A folder for figures and results
overrides = {}  # Any other setting, as {experiment: {setting: value}}
learning_rate = None  # η, for both layers
dimension = None  # N, where an experiment has only one
runs = None  # How often each simulation is repeated

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.specialisation import CHAPTER
from learndyn.papers.specialisation.units import figures
from learndyn.papers.specialisation.units.agreement import EXACTNESS, LIMIT
from learndyn.papers.specialisation.units.experiments import PHASES, RADII, SIMULATED_PHASES, UNITS

lab = Lab(CHAPTER, "units", globals())

# %% [markdown]
# ## Teacher and student
#
# Inputs $x$ are standard normal in $N$ dimensions. A unit with the weights $W_a$ has the *field*
# $z_a = W_a \cdot x / \sqrt N$, and the activity $\phi(z_a)$. Here $\phi$ is ReLU, or
# $\operatorname{erf}(z/\sqrt2)$, which we call erf for short.
#
# A fixed teacher of $M$ units labels the inputs. A student of $K$ units, with readouts $h_i$, tries
# to match it. Stack all $K + M$ units, and let $u$ hold the student's readouts and then *minus* the
# teacher's. The student's mistake and its generalisation error are
#
# $$
# \Delta = \sum_a u_a\, \phi(z_a), \qquad \varepsilon = \tfrac12\, \langle \Delta^2 \rangle .
# $$
#
# Learning is *online*: each step of SGD draws a fresh input, and descends $\Delta^2/2$ at the rate $\eta$.
#
# $$
# W_i \leftarrow W_i + \frac{c_i\, x}{\sqrt N}, \quad c_i = -\eta\, h_i\, \phi'(z_i)\, \Delta,
# \qquad h_i \leftarrow h_i - \frac{\eta}{N}\, \phi(z_i)\, \Delta .
# $$
#
# ## From thousands of weights to a few overlaps
#
# The fields are linear in a Gaussian input, so they are jointly Gaussian. Their covariance is the
# matrix of *overlaps* between the units' weights:
#
# $$
# C_{ab} = \frac{W_a \cdot W_b}{N}, \qquad
# C = \begin{pmatrix} Q & R \\ R^\top & T \end{pmatrix}.
# $$
#
# $Q$ compares student units with each other, and $R$ compares them with the teacher's. $T$ compares
# the teacher's with each other, and is fixed.
# Every average over inputs depends on the weights only through $C$. For erf, for example,
#
# $$
# \left\langle \phi(z_a)\, \phi(z_b) \right\rangle
# = \frac2\pi \arcsin \frac{C_{ab}}{\sqrt{(1 + C_{aa})(1 + C_{bb})}},
# $$
#
# which gives $\varepsilon$ at once. To see how $C$ moves, put the update of $W$ into its definition,
# with $c_a = 0$ for the teacher:
#
# $$
# C_{ab} \leftarrow C_{ab} + \frac{c_a z_b + c_b z_a}{N} + \frac{c_a c_b\, |x|^2}{N^2} .
# $$
#
# This one line gives us two tools.
#
# **An ODE.** Each step changes $C$ by about $1/N$, and $|x|^2 \approx N$. Measure time as
# $t = \text{steps}/N$. As $N$ grows, many steps pass before $C$ changes much, and their noise
# averages out:
#
# $$
# \dot C_{ab} = \left\langle c_a z_b + c_b z_a \right\rangle + \left\langle c_a c_b \right\rangle,
# \qquad \dot h_i = -\eta\, \left\langle \phi(z_i)\, \Delta \right\rangle.
# $$
#
# The first term of $\dot C$ is gradient flow. The second, of order $\eta^2$, is the growth that SGD's
# noise causes. They are Gaussian averages over three and four fields, which are known for erf and
# for ReLU.
#
# **A simulator without weights.** The update needs only $z$ and $|x|^2$, never $x$ itself, and both
# can be drawn directly. With $n = K + M$, draw $n$ standard normals $\zeta$, and set $z = L\zeta$,
# where $LL^\top = C$. The other directions of $x$ add only to its length:
# $|x|^2 = |\zeta|^2 + \chi^2_{N - n}$. This is not an approximation. It is SGD at finite $N$, at a cost
# per step that does not depend on $N$.
#
# The two take the same arguments. The simulation below is five million steps in 100,000 dimensions.

# %%
import numpy as np

from learndyn.theory import simulate_online_sgd, solve_online_sgd

N = 100_000
random = np.random.default_rng(0)
teacher = random.normal(size=(1, N))
student = 0.001 * random.normal(size=(2, N))
model = {
    "student_head": [1.0, 0.1],  # Try [0.5, 0.5].
    "teacher_head": [1.0],
    "learning_rate": 1.0,
    "head_learning_rate": 1.0,
    "activation": "scaled_erf",  # Try "relu".
}

times = [0, 1, 5, 50]
theory = solve_online_sgd(student, teacher, times, **model)
sgd = simulate_online_sgd(student, teacher, times, **model)

for name, run in ("ODE", theory), ("SGD", sgd):
    errors = ", ".join(f"{error:.1e}" for error in run.error)
    print(f"{name}: errors {errors}; final Q_ii {run.student_overlaps[-1].diagonal().round(2)}")

# %% [markdown]
# The unit with the larger readout has taken the task, and the other has barely grown. Before
# relying on the two tools, we check them on two tasks: learnt in turn in the first figure, and
# together in the second.

# %% tags=["remove-input"]
limit = lab.run(LIMIT)
lab.show(
    "limit",
    figures.limit(limit),
    limit,
    caption="The ODE is the limit of SGD. In a, lines are the ODE and points are the mean of SGD "
    "from the same weights; the task changes at the dotted line. In b, a single run's largest "
    "departure from the ODE shrinks as one over the square root of N.",
    alt="Two error curves that swap places at a change of task, with simulated points on them, and "
    "a falling straight line on logarithmic axes.",
)
lab.judge("S4")

# %% tags=["remove-input"]
exactness = lab.run(EXACTNESS)
lab.show(
    "exactness",
    figures.exactness(exactness),
    exactness,
    caption="Dropping the weights loses nothing. With only a dozen inputs, runs scatter widely, "
    "and the two simulators scatter in the same way.",
    alt="Three pairs of bell-shaped histograms that lie on top of each other.",
)
lab.judge("S5")

# %% [markdown]
# ## The readouts decide, not the activation
#
# A student of four units now learns a teacher of two. The first layer starts near zero, so each
# unit's imbalance is just $h_i^2$. If the race carries over, two large readouts should leave two
# units silent, and four equal ones should keep all four at work, whatever the activation.

# %% tags=["remove-input"]
units = lab.run(UNITS)
lab.show(
    "unit_use",
    figures.unit_use(units),
    units,
    caption="Either activation can specialise, and either can share. The middle two rows are the "
    "cases of the paper's Fig. 1b. Each curve is one run of SGD, and the matrices belong to the "
    "first run. A silent unit has an empty row in Q and in R.",
    alt="Four rows of falling error curves with overlap matrices. With unequal readouts only two "
    "diagonal cells of Q are shaded; with equal readouts, all four are.",
)
lab.judge("S6")

# %% [markdown]
# All four students learn the task, so a low error does not say which have specialised. The
# difference is inside, and it will matter when a [second task](forgetting.ipynb) arrives.
#
# ## A phase diagram
#
# To map the effect, take the smallest case: two student units and one teacher unit. The first layer
# starts with the standard deviation $\sigma$, and the *head*, the vector of readouts, at
#
# $$
# h = (r \cos\theta,\ r \sin\theta).
# $$
#
# At $\theta = 0$ one unit has all the imbalance, and at $\theta = \pi/4$ the two tie.
#
# A unit can drop out through its readout or through its input weights. With the shares
# $p_i = |h_i| / \sum_j |h_j|$ and $q_i = Q_{ii} / \sum_j Q_{jj}$, the paper defines three entropies:
#
# $$
# H_h = -\sum_i p_i \ln p_i, \qquad H_Q = -\sum_i q_i \ln q_i, \qquad
# H_m = -\sum_i p_i q_i \ln p_i q_i .
# $$
#
# All three are 0 when one unit has $p_i = q_i = 1$, and $\ln 2$ when both are alike.

# %% tags=["remove-input"]
phases = lab.run(PHASES)
lab.show(
    "phases",
    figures.phase_diagrams(phases),
    phases,
    caption="The angle of the initial readouts sets how specialised the student ends (the "
    "paper's Fig. 5). Each cell is one solution of the ODE, at t = 200. Dark means specialised.",
    alt="Two rows of five colour maps that go from dark at angle zero to yellow at a quarter of pi.",
)

# %% [markdown]
# The angle decides for both activations, except in one corner: ReLUs with large input weights and
# small readouts share at any angle. The first exercise shows why. At $\sigma = 1$ even an idle unit
# raises $H_m$, as the third shows.
#
# The ODE starts from $R = 0$ exactly. Real weights overlap with the teacher by chance, by about
# $\sigma/\sqrt N$, and SGD's noise moves the readouts too. Where the readouts are smaller than
# these effects, luck picks the winner. The same diagram by SGD shows where that happens.

# %% tags=["remove-input"]
simulated = lab.run(SIMULATED_PHASES)
lab.show(
    "simulated_phases",
    figures.phase_diagrams(simulated),
    simulated,
    caption="The same diagram by SGD, averaged over runs. For erf it departs from the ODE in the "
    "lower right of each panel, where the first layer is large and the readouts are small. "
    "For ReLU it departs a little, mainly at σ = 1.",
    alt="The same ten colour maps, with a mottled patch in the lower right of the five for erf.",
)
lab.judge("S7", "S7b", "S16", "S7c")

# %% tags=["remove-input"]
radii = lab.run(RADII)
lab.show(
    "entropy_trends",
    figures.entropy_trends(phases, simulated, radii),
    phases,
    simulated,
    radii,
    caption="The angle matters most, but so do the size of the readouts and the time. In a, lines "
    "are the ODE and points are SGD. Panel b is the ODE.",
    alt="Entropy rises steadily with the angle for both activations. Against readout size it is "
    "flat, then dips near one, and it is lower at later times.",
)
lab.judge("S8")

# %% [markdown]
# The paper notes that the scale of the readouts matters; panel b shows how, with two warnings. The entropy is not monotonic in $r$: it rises again for the largest
# readouts. And it has not converged. Long after the error is tiny, the student drifts along a valley
# of nearly perfect solutions, so an entropy means little without its time.
#
# ## Where we differ from the paper
#
# - The text that we read gives neither the readouts of Fig. 1 nor the grid and the duration of
#   Fig. 5. Those here are ours.
# - Our teachers have unit readouts and orthogonal rows, with $T = I$. The paper draws both at random.
# - The paper's abstract says that *high* weight entropy favours specialisation. By $H_h$, it is a
#   *low* entropy of the initial readouts that does. The abstract may mean another entropy.
# - The simulator without weights is ours.
#
# ## Exercises
#
# **1.** At $\theta = 0$ the second unit starts with a readout of exactly zero. Does it stay silent?
# Try both activations, with $\sigma = 0.3$.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Its readout moves at the rate −η ⟨φ(z₂) Δ⟩. For erf, which is
# odd, that vanishes while the unit is uncorrelated with the others, so it stays out but for chance
# overlaps. A ReLU has a positive mean. It can always help to match the teacher's mean, and so it
# joins in. That is the yellow corner of the ReLU panels.
for activation in ("scaled_erf", "relu"):
    changed = model | {"student_head": [0.1, 0.0], "activation": activation}
    run = solve_online_sgd(300 * student, teacher, [200], **changed)
    print(f"{activation}: final readouts {np.abs(run.student_heads[-1, 0]).round(2)}")

# %% [markdown]
# **2.** ReLU is homogeneous, like a linear unit. Show that gradient flow conserves $h_i^2 - Q_{ii}$
# for it. Does SGD?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Since z φ'(z) = φ(z), the gradient part of dQ/dt is 2 ⟨c z⟩ = 2 h dh/dt. SGD's noise adds ⟨c²⟩
# to dQ/dt alone, so it can only lower the imbalance.
for noise in (False, True):
    run = solve_online_sgd(
        student, teacher, [0, 50], **model | {"activation": "relu"}, sgd_noise=noise
    )
    imbalance = run.student_heads[:, 0, 0] ** 2 - run.student_overlaps[:, 0, 0]
    print(
        f"with noise {noise}: the first unit's imbalance goes from {imbalance[0]:.3f} to {imbalance[1]:.3f}"
    )

# %% [markdown]
# **3.** $H_Q$ can call a specialised student shared. Find a corner of the phase diagram where it does.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# At θ = 0 and σ = 1. The idle unit keeps the large weights that it was
# born with, although nothing reads it. H_h is not misled, and H_m only partly.
run = solve_online_sgd(1000 * student, teacher, [200], **model | {"student_head": [1.0, 0.0]})
print({name: round(value, 2) for name, value in run.entropies()._asdict().items()})
