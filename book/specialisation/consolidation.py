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
# # What EWC needs
#
# Elastic weight consolidation (EWC) fights forgetting by tying each weight to its old value, with a
# spring whose stiffness is that weight's importance to the old task. The hope is that important
# weights hold still while the others learn. But what if all the weights are equally important?
#
# The paper argues that this is just the state of a student that has not
# [specialised](units.ipynb), and that EWC must then fail.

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
similarity = None  # γ
strengths = None  # The values of ξ
dimension = None  # N

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.specialisation import CHAPTER
from learndyn.papers.specialisation.consolidation import figures
from learndyn.papers.specialisation.consolidation.claims import best_compromise
from learndyn.papers.specialisation.consolidation.experiments import EWC, SIMULATED_EWC

lab = Lab(CHAPTER, "consolidation", globals())

# %% [markdown]
# ## EWC in the overlaps
#
# At the switch between tasks, save the first layer as $W^*$. The second task's loss gains the penalty
#
# $$
# \frac\xi2 \sum_{i,k} F_{ik} \left(W_{ik} - W^*_{ik}\right)^2,
# \qquad F_{ik} = \left\langle \left(\frac{\partial f}{\partial W_{ik}}\right)^2 \right\rangle,
# $$
#
# where $\xi$ is the penalty's *strength*, $f$ is the output of the first head, and $F$ is its Fisher
# information. The derivative is
# $h_i\, \phi'(z_i)\, x_k / \sqrt N$. At large $N$, one input $x_k$ hardly affects the field $z_i$, so the
# average splits:
#
# $$
# F_{ik} = \frac{F_i}{N}, \qquad
# F_i = h_i^2\, \left\langle \phi'(z_i)^2 \right\rangle = \frac2\pi \frac{h_i^2}{\sqrt{1 + 2 Q_{ii}}}
# \quad \text{for erf.}
# $$
#
# With these inputs, all the weights of a unit are equally important. *EWC can then protect a unit, but
# never a direction within one.* That is the heart of the paper's argument.
#
# It also keeps the ODE closed. Add the saved units $i^*$ to $C$ as fixed rows, like teachers that no
# task reads. The spring then pulls each overlap of unit $i$ towards the same overlap of its copy:
#
# $$
# \frac{\dot W_i \cdot W_b}{N} \ \text{ gains the term } \ -\eta\, \xi F_i \left(C_{ib} - C_{i^*b}\right).
# $$
#
# We use $\gamma = 0.5$, near the top of the [hump](forgetting.ipynb), where protection is most needed.

# %%
import numpy as np

from learndyn.theory import teacher_student as ts


def consolidate(first_head, second_head, strength):
    start = ts.two_task_weights(0.5, first_head, second_head, dimension=1000).overlaps()
    learnt = ts.solve(start, [200], ts.Training(1.0, 1.0, tasks=[0])).final
    fisher = learnt.fisher(task=0)
    ewc = ts.Training(1.0, 1.0, tasks=[1], stiffness=strength * fisher)
    return fisher, ts.solve(learnt.with_copy(), [500], ewc).errors[-1]


small = ts.polar_head(0.1, np.pi / 4)
heads = {"specialised": ts.polar_head(1.0, 0.0), "shared": ts.polar_head(0.01, np.pi / 4)}

for name, first_head in heads.items():
    fisher, (old, new) = consolidate(first_head, small, strength=0.1)
    print(f"{name}: F = {fisher.round(2)}; error {old:.4f} on the old task, {new:.4f} on the new")

# %% [markdown]
# The specialised student has one stiff unit and one free one. The shared student has two that are
# equally stiff. Could another strength save it?

# %% tags=["remove-input"]
theory, simulation = lab.run(EWC), lab.run(SIMULATED_EWC)
lab.show(
    "ewc_curves",
    figures.curves(theory, simulation),
    theory,
    simulation,
    caption="EWC works for the specialised student alone (the paper's Fig. 7). Both errors during "
    "the second task, at each strength ξ. Lines are the ODE and points are SGD on explicit weights, "
    "both averaged over the same draws.",
    alt="Four panels of error against time. For the specialised student, strong penalties bring both "
    "errors below one in a hundred thousand. For the shared student, every penalty leaves one high.",
)
lab.judge("S11")

# %% [markdown]
# In panel a, from $\xi = 0.1$ up, the old task's error first rises and then *recovers*. The used unit is drawn towards the
# new teacher, but the spring keeps it from arriving. The error that remains feeds the spare unit,
# which takes the task over, and the spring pulls the used unit home. EWC has changed the winner of
# the race.
#
# The shared student has no such way out. A weak spring loses the old task, and a strong one blocks
# the new task. In between, at $\xi = 1$, the old task recovers in part, and both errors end near 0.01.
#
# ## How specialised is enough?
#
# At $\theta = 0$ the spare unit's importance is essentially zero, which is the best case for EWC. The
# middle panel below turns the first head by only $\pi/32$, or under six degrees.

# %% tags=["remove-input"]
lab.show(
    "ewc_outcomes",
    figures.outcomes(theory, simulation),
    theory,
    simulation,
    caption="The final errors against the strength, for three first heads. Lines are the ODE and "
    "points are SGD. Where the two lines cross, the best that EWC can do is a compromise.",
    alt="With angle zero both errors become tiny at large strength. With a slight angle they cross "
    "near one in a thousand, and with equal readouts near one in a hundred.",
)
for name, first in zip(("exact", "turned", "tied"), theory.settings.first_heads, strict=False):
    lab.record(f"best_{name}", best_compromise(theory, first), ".0e", EWC.tolerance)

# %% [markdown]
# Call the larger of the two final errors, at the best $\xi$, the *best compromise*. That slight turn
# raises it from <span data-record="best_exact">2×10⁻⁶</span> to
# <span data-record="best_turned">10⁻³</span>, against <span data-record="best_tied">10⁻²</span> for the shared student. The spare unit now
# has a small part in the old task, and EWC cannot both recruit it and keep that part. The paper's
# ordering holds, but its most dramatic form needs a unit that is truly unused.
#
# ## Where we differ from the paper
#
# - Our $F$ is the Fisher information of the output. An earlier simulator by the authors squares the
#   gradient of the *loss* instead, which shrinks to nothing as the first task is solved. If the paper
#   does the same, our values of $\xi$ are not comparable with its own, which run from $10^{-6}$ to 1.
# - The ODE with EWC is our derivation. We start it from drawn weights, as we do SGD. The springs make
#   the tie between two shared units unstable, so from an exact tie, rounding errors would decide the
#   outcome.
# - The heads, the durations and $N = 1000$ are our choice.
#
# ## Exercises
#
# **1.** Give the specialised student the large unequal second head, $r = 1$ and $\theta = 0$. It has a
# spare unit with no importance. Does EWC work?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Yes, but it needs a stiffer spring. The large readout pulls the used unit hard, and the spare unit,
# with tiny weights and no readout, needs a long time to leave its saddle.
for strength in (0.1, 10):
    _, (old, new) = consolidate(heads["specialised"], ts.polar_head(1.0, 0.0), strength)
    print(f"ξ = {strength}: error {old:.4f} on the old task, {new:.4f} on the new")

# %% [markdown]
# **2.** Suppose that $\xi$ is so large that the shared student's units cannot move at all. Only the
# new head learns. Predict the new task's error.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Both units are copies of the first teacher, so the head can only rescale its output. Each teacher's
# output has the variance 1/3, and their covariance is c = (2/π) asin(γ/2). Least squares leaves the
# error (1/3 − 3c²) / 2.
c = 2 / np.pi * np.arcsin(0.5 / 2)
_, (old, new) = consolidate(heads["shared"], small, strength=1e4)
print(f"predicted {(1 / 3 - 3 * c**2) / 2:.3f}, found {new:.3f}")
