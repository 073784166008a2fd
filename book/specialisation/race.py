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
# # The neural race
#
# Give a network two hidden units and a task that one could do. Do they share the work, or does one
# take it all? In a linear network the question has an exact answer. The units race to explain the
# data, and a single number that is fixed before training starts sets each unit's speed.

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
singular_value = None  # s, the strength of the task
input_weight = None  # w at time 0
threshold = None  # δ, which defines escaping and hitting

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.specialisation import CHAPTER
from learndyn.papers.specialisation.race import figures
from learndyn.papers.specialisation.race.experiments import MODES, RACE, RACE_MAP
from learndyn.papers.specialisation.race.skip import SKIP

lab = Lab(CHAPTER, "race", globals())

# %% [markdown]
# ## Two numbers for each pathway
#
# Hidden unit $i$ has the input weights $W_i$ and the *readout* $h_i$.
# The network computes $f = \sum_i h_i\, W_i \cdot x$, and learns a linear target by gradient
# flow on the squared error. With one output, only one input direction matters: the one that
# correlates with the target. Call that correlation $s$, and the inputs' variance along it $d$. If
# the weights start small they turn towards this direction early on, so we follow the paper and keep
# only their component $w_i$ along it.
#
# Unit $i$ is then a *pathway* with two weights, and with the *strength* $\omega_i = h_i w_i$:
#
# $$
# \dot w_i = h_i\, e, \qquad \dot h_i = w_i\, e, \qquad e = s - d \sum_j \omega_j .
# $$
#
# Time is the learning rate times the number of steps. The pathways meet only in the error $e$, so
# whatever one of them explains is no longer there for the others. That is the race.
#
# Multiply the first equation by $w_i$ and the second by $h_i$. The right-hand sides become equal, so
# the *imbalance*
#
# $$
# \lambda_i = h_i^2 - w_i^2
# $$
#
# never changes. Initialisation sets it, and training cannot undo it.
#
# ## The race has a closed form
#
# The paper solves one pathway alone, and treats the coupling approximately. The coupled problem can
# be solved too, in three steps.
#
# **1. Add and subtract the equations.** They give $\frac{d}{dt}(h_i \pm w_i) = \pm e\,(h_i \pm w_i)$.
# So every sum grows by one common factor, and every difference shrinks by it. Write
# $y(t) = \exp(2\int_0^t e)$, and let $a_i = (h_i + w_i)^2$ and $b_i = (h_i - w_i)^2$ at time 0. Then
#
# $$
# \omega_i(t) = \tfrac14 \left(a_i\, y - b_i / y\right).
# $$
#
# **2. Close the loop.** By its definition $\dot y = 2 e y$. With $A = \sum_i a_i$ and
# $B = \sum_i b_i$,
#
# $$
# \dot y = \tfrac12 dB + 2 s\, y - \tfrac12 dA\, y^2, \qquad y(0) = 1 .
# $$
#
# However many pathways there are, one equation is left.
#
# **3. Solve it.** It is a Riccati equation with constant coefficients, so its solution is a ratio
# of two linear functions of a hyperbolic tangent:
#
# $$
# y(t) = \frac{\kappa + (dB + 2s) \tanh(\kappa t / 2)}{\kappa + (dA - 2s) \tanh(\kappa t / 2)},
# \qquad \kappa = \sqrt{4 s^2 + d^2 A B} .
# $$
#
# For a lone pathway $AB = \lambda^2$, and $\kappa$ is the rate in the paper's Eq. 3. Unlike that
# equation, this one also holds at $\lambda = 0$.
#
# Here is the formula against plain gradient descent. Try other readouts, or a third pathway.

# %%
import numpy as np

from learndyn.theory import pathway_strengths

s, rate, steps = 10.0, 1e-4, 4000
h, w = np.array([0.3, 0.1]), np.array([0.01, 0.01])

predicted = pathway_strengths(h, w, [rate * steps], singular_value=s)[0]

for _ in range(steps):
    error = s - h @ w
    h, w = h + rate * w * error, w + rate * h * error

print("closed form:     ", predicted.round(2))
print("gradient descent:", (h * w).round(2))

# %% tags=["remove-input"]
race = lab.run(RACE)
lab.show(
    "two_pathways",
    figures.two_pathways(race),
    race,
    caption="Two pathways share one error (the paper's Fig. 2). Lines are the coupled closed form, "
    "and points are gradient descent. Both pathways stop growing as soon as their sum reaches s/d. "
    "Here d = 1.",
    alt="A diagram of an input joined to an output through two hidden units, beside two S-shaped "
    "curves that level off at different heights.",
)
lab.judge("S1", "S1b")

# %% [markdown]
# ## Imbalance is a head start
#
# A balanced pathway with small weights starts near a saddle. Each weight's gradient is proportional
# to the other weight, so nothing happens for a long time. A large readout removes the wait: the
# input weight has a large gradient from the first step.
#
# The paper measures this with two times. A pathway *escapes* when its strength reaches a small
# $\delta$, and *hits* when it comes within $\delta$ of its goal $s/d$. Both follow from inverting
# $y(t)$. From here on the inputs are whitened, so $d = 1$.

# %% tags=["remove-input"]
lab.show(
    "lone_pathways",
    figures.lone_pathways(race),
    race,
    caption="A lone pathway learns sooner the more imbalanced it is (the paper's Fig. 3a and 3b). "
    "Lines are the closed form, and points are gradient descent. In a, the lower ticks mark the "
    "escaping times and the upper ticks the hitting times. In b, each pathway follows its own "
    "hyperbola of constant λ to the dotted valley of zero loss.",
    alt="Five S-shaped learning curves that rise earlier as the imbalance grows, and their paths "
    "across a shaded loss surface.",
)
lab.judge("S2")

# %% [markdown]
# ## Who wins
#
# The paper's rule is that the network specialises if the fast pathway hits before the slow one
# escapes. Its phase diagram refines this. As the fast pathway learns, the slow one sees a smaller
# $s$, so its escaping time recedes, and the diagram shows the least time that it ever has left.
#
# The closed form lets us check the rule against the true outcome. When the input weights start
# near zero, $a_i \approx b_i \approx \lambda_i$, and so
#
# $$
# \frac{\omega_i(t)}{\sum_j \omega_j(t)} \approx \frac{\lambda_i}{\sum_j \lambda_j}
# \qquad \text{at every time.}
# $$
#
# The prize is divided in proportion to the imbalances.

# %% tags=["remove-input"]
race_map = lab.run(RACE_MAP)
lab.show(
    "race_map",
    figures.race_map(race_map),
    race_map,
    caption="The phase diagram of the race (a is the paper's Fig. 3c, as we read its description). "
    "Dark means specialised; in the grey wedge of a, the slow pathway escapes. Above the white "
    "dashed line the fast pathway hits before the slow one escapes. Above the solid line the "
    "slow pathway of the coupled race really does end below δ.",
    alt="Two triangular colour maps over the two imbalances. Both darken away from the diagonal. "
    "A dashed boundary lies wholly above a solid one.",
)
lab.judge("S3", "S3b", "S3c", "S3d")

# %% [markdown]
# The paper's rule is right, and cautious. It picks out <span data-record="S3.predicted">35%</span> of the pairs, where
# <span data-record="S3.specialised">60%</span> specialise. The refined map of panel a, as we read it, errs the other way
# (S3d). It predicts specialisation well below the solid line, because it leaves out what the slow
# pathway learnt early on, while the error was still large. We have not seen the appendix that defines that map.
#
# That map has a clear boundary, as the paper says (S3b). In our coupled race the loser's share falls
# smoothly with $\lambda_2/\lambda_1$ (S3c), so there a boundary comes from the choice of $\delta$.
#
# ## Several modes
#
# A task with several outputs has several singular modes. If each unit starts aligned with one of
# them, the races should not disturb each other. We train one network, with full weight matrices, on
# a task of rank three.

# %% tags=["remove-input"]
modes = lab.run(MODES)
lab.show(
    "modes",
    figures.modes(modes),
    modes,
    caption="Each singular mode holds its own race. Lines are one closed form for each mode, solid "
    "for its faster unit and dashed for the slower. Points are one network of six units.",
    alt="Three pairs of S-shaped curves, with the pair for the largest singular value rising first.",
)
lab.judge("S18")

# %% [markdown]
# ## Skip connections
#
# Asked by a reviewer about modern architectures, the authors conjectured that a skip connection is
# one more runner, which wins unless the deep path starts out larger. Their reply does not test it.
#
# The smallest model has two chains of equal weights, one of length two and one of length four. Its
# output is $a^2 + b^4$, and
#
# $$
# \dot a = a\, e, \qquad \dot b = b^3 e, \qquad e = 1 - a^2 - b^4 .
# $$
#
# Dividing one equation by the other shows that $1/b^2 + 2 \ln a$ is conserved. The chains end level,
# at $a^2 = b^4 = 1/2$, only if the deep one starts at $b_0$, given the other's start $a_0$:
#
# $$
# b_0 = \left(\sqrt2 - \ln 2a_0^2\right)^{-1/2} .
# $$
#
# The logarithm makes this a steep handicap. The skip path can start a million times smaller, and the
# start that the deep path needs falls by less than a factor of three:

# %%
from scipy.integrate import solve_ivp


def chains(t, weights):
    a, b = weights
    return np.array([a, b**3]) * (1 - a**2 - b**4)


for a0 in (1e-1, 1e-3, 1e-7):
    b0 = (np.sqrt(2) - np.log(2 * a0**2)) ** -0.5
    a, b = solve_ivp(chains, (0, 60), [a0, b0], rtol=1e-10, atol=1e-16).y[:, -1]
    print(f"a0 = {a0:.0e} ties with b0 = {b0:.2f}: the deep path ends with {b**4:.3f}")

# %% [markdown]
# For a nonlinear test we add two tanh branches, with one hidden layer and with three, and fit a
# smooth target. A branch's *gain* multiplies its initial weights in every layer. Its *share* is its
# output's overlap with the target, divided by that of the whole network.
# The shallow skip branch always starts at the gain 0.03, and we raise the deep one's.

# %% tags=["remove-input"]
skip = lab.run(SKIP)
lab.show(
    "skip",
    figures.skip_shares(skip),
    skip,
    caption="The deep branch takes over only when it starts over ten times larger than the skip "
    "branch. Thin lines are single runs, each with its own target. Points are their mean and its "
    "standard error.",
    alt="The deep branch's share stays near zero up to a gain of 0.3, then climbs towards one.",
)
lab.judge("S14", "S14b")

# %% [markdown]
# The pattern is the conjectured one. At three times the skip branch's gain, the deep branch
# contributes nothing. At a gain of 0.5 its share is <span data-record="S14.large">0.91</span>, with a standard error of
# <span data-record="S14.error">0.03</span>. That share is still growing when training stops: see the last exercise.
#
# ## Where we differ from the paper
#
# - The paper does not give the values of $s$, of the initial input weight, or of $\delta$ in the text
#   that we read. Ours are 10, 0.01 and 0.5.
# - The coupled solution, the test with several modes and both skip-connection models are ours.
# - Everything linear here assumes that the weights start aligned with the task's singular vectors.
#   From large random weights they do not, and the modes interact.
#
# ## Exercises
#
# **1.** Ten pathways start with $w_i = 0$ and $h_i = 1/i$. Predict the first one's share without
# solving anything, then check it. What does it tend to for very many pathways?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# The shares are proportional to λ = 1/i². The first is 1 / Σ i⁻², which tends to 6/π² ≈ 0.61:
# no number of weak rivals takes much more.
h = 1 / np.arange(1, 11)
final = pathway_strengths(h, np.zeros(10), [100], singular_value=1)[0]
print(f"predicted {1 / np.sum(h**2):.4f}, found {final[0]:.4f}")

# %% [markdown]
# **2.** Two pathways are both balanced, and one starts twice as large as the other. Neither has any
# imbalance. Do they share equally?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# No. With every b = 0, the strengths stay in the ratio of the a's, which is four to one. What
# counts in general is (h + w)². The imbalance stands for it only when w is small.
print(pathway_strengths([0.02, 0.01], [0.02, 0.01], [100], singular_value=1)[0].round(4))

# %% [markdown]
# **3.** In the chain model the race ends when the error vanishes. Is that so for the tanh branches?
# Train for twice as long at the gain 0.5.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# No. The fit is not exact, so some error is left to drive learning, and the deep
# branch goes on gaining. These are only eight runs, so their mean differs from the figure's.
for steps in (600, 1200):
    shares = SKIP.evaluate(lab.settings(SKIP).changed(deep_gains=[0.5], steps=steps, runs=8)).share
    print(f"after {steps} steps the deep branch has {shares.mean():.2f}")
