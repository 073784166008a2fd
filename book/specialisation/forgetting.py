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
# # Maslow's hammer
#
# Which second task makes a network forget the first one most? One might expect the least similar.
# Yet in several studies that the paper cites, the worst is a task of *middling* similarity. The
# explanation is named after Maslow's remark that to someone with a hammer, everything looks like a
# nail. A network bends its old features to any task that looks close enough, and leaves them alone
# for one that does not.
#
# That story needs spare units to build the new features with. The paper's point is that
# [initialisation decides](units.ipynb) whether there are any.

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
activation = None  # "scaled_erf" or "relu"
dimension = None  # N, for the simulations
duration = None  # The time spent on each task
runs = None  # How often each simulation is repeated

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.specialisation import CHAPTER, labels
from learndyn.papers.specialisation.forgetting import figures
from learndyn.papers.specialisation.forgetting.experiments import (
    DIGITS,
    FORGETTING,
    SIMULATED_FORGETTING,
    TURNING,
)

lab = Lab(CHAPTER, "forgetting", globals())

# %% [markdown]
# ## Two teachers in turn
#
# Each task is a teacher with one erf unit. The second teacher's weights are
#
# $$
# B^{(2)} = \gamma\, B^{(1)} + \sqrt{1 - \gamma^2}\, B^\perp ,
# $$
#
# where $B^\perp$ is orthogonal to the first teacher's weights $B^{(1)}$, and of the same length. So
# the *similarity* $\gamma$ is the overlap between the two teachers. The student has two units, which both
# tasks use, and a separate head for each task. It learns the first task, and then the second with
# the first head frozen. *Forgetting* is the rise in the first task's error during the second phase.
#
# The ODE needs nothing new. Both teachers are rows of $C$ throughout, and the idle one has $u_a = 0$.
# Each head starts at $(r\cos\theta, r\sin\theta)$, as before.

# %%
import numpy as np

from learndyn.theory import teacher_student as ts


def learn_in_turn(similarity, first_head, second_head):
    start = ts.two_task_overlaps(similarity, first_head, second_head, scale=0.001)
    first = ts.solve(start, [200], ts.Training(1.0, head_learning_rate=1.0, tasks=[0]))
    second = ts.solve(first.final, [200], ts.Training(1.0, head_learning_rate=1.0, tasks=[1]))
    forgetting = second.errors[-1, 0] - first.errors[-1, 0]
    return forgetting, second.student_overlaps[-1, 1, 1]


first_head = ts.polar_head(1.0, 0.0)  # Unit 1 takes the first task, and unit 2 is spare.
second_head = ts.polar_head(0.1, np.pi / 4)  # The second task has no favourite.

for similarity in (0.0, 0.2, 0.4, 0.6, 0.8, 1.0):
    forgetting, spare = learn_in_turn(similarity, first_head, second_head)
    print(f"γ = {similarity}: forgetting {forgetting:.3f}, spare unit's Q_22 {spare:.2f}")

# %% [markdown]
# There is the hump, and its cause beside it. The second task is another race, between the used unit
# and the spare one. The used unit starts with the overlap $\gamma$ to the new teacher.
#
# - At small $\gamma$ that is no advantage. The spare unit is *recruited*, and the old one is left alone.
# - At large $\gamma$ the old unit is *re-used*, but it does not have far to turn.
# - In between, it is re-used and turns a long way.
#
# Re-use alone cannot make a hump. If the working units turn wholly into the second teacher, the old
# head reads $\phi(z^{(2)})$ where it wants $\phi(z^{(1)})$. The arcsine formula then gives the forgetting
#
# $$
# \tfrac12\, \left\langle \big(\phi(z^{(2)}) - \phi(z^{(1)})\big)^2 \right\rangle = \frac13 - \frac2\pi \arcsin\frac\gamma2 ,
# $$
#
# which only falls with $\gamma$. So anything that rules out recruitment should remove the hump.
#
# ## Four ways to start
#
# We cross two first heads with two second heads.
#
# | Head | Name | $r$ | $\theta$ | Effect |
# |---|---|---|---|---|
# | first | specialised | 1 | 0 | leaves unit 2 spare |
# | first | shared | 0.01 | π/4 | uses both units |
# | second | small equal | 0.1 | π/4 | lets the units race freely |
# | second | large unequal | 1 | 0 | hands the race to unit 1 |

# %% tags=["remove-input"]
theory, simulation = lab.run(FORGETTING), lab.run(SIMULATED_FORGETTING)
lab.show(
    "profiles",
    figures.profiles(theory, simulation),
    theory,
    simulation,
    caption="The shape of forgetting depends on how the heads start (the paper's Fig. 6a). Lines "
    "are the ODE. Dots are single runs of SGD, and open points their mean with its standard error.",
    alt="Four plots of forgetting against similarity. The first is a hump, and the other three fall "
    "steadily to zero.",
)
lab.judge("S9", "S9b", "S15", "S10", "S10b", "S10c")

# %% [markdown]
# Only panel a has both a spare unit and the freedom to use it. In b the spare unit exists but gets
# almost no gradient, and the curve is the formula for full re-use. In c there is no spare unit, and both
# turn together. In d only unit 1 turns into the new teacher, so less of the old solution is lost. The
# final sizes of the units show which are in use.

# %% tags=["remove-input"]
lab.show(
    "final_norms",
    figures.final_norms(theory, simulation),
    theory,
    simulation,
    caption="The spare unit is recruited only for distant tasks (the paper's Fig. 6b). Each unit's "
    "squared norm after both tasks, by the ODE (lines) and by SGD (points).",
    alt="In the first of four panels, the second unit's norm falls from one to zero as similarity "
    "rises. In the others both norms are nearly flat.",
)

# %% [markdown]
# ## Turn the readout
#
# How much specialisation does the hump need? Move the first slider from a specialised first head to
# a tied one. Then change the second head, and do it again.

# %% tags=["remove-input"]
turning = lab.run(TURNING)
lab.slider(
    "turning",
    lambda first, second: figures.turning(turning, first, second),
    {
        "First head's angle θ": [labels.angle(angle) for _, angle in turning.settings.first_heads],
        "Second head": [labels.polar(head) for head in turning.settings.second_heads],
    },
    turning,
    caption="The forgetting profile as the first head turns, by the ODE. The first head has r = 1. "
    "Grey lines are the profiles at the other angles.",
    alt="A forgetting curve that keeps its hump as the angle grows, and becomes a straight fall only "
    "at exactly a quarter of pi, or with the large second head.",
)

# %% [markdown]
# With the small second head, the hump survives at every angle but the last. The monotonic curve of
# the shared student with that head, in panel c of [the four starts](#four-ways-to-start), rests on an *exact* tie between the two units. At small $\gamma$ the tie is unstable: any
# difference grows until one unit serves the new task and the other stays behind. The ODE keeps a
# perfect tie for ever, but SGD does not, which is why its runs scatter at the left of that panel.
#
# A large unequal second head, on the other hand, gives a monotonic curve at every angle. In this
# model it is the robust way to lose the hump.
#
# ## On MNIST
#
# The paper reports similar results on a task built from MNIST. Its appendix was not available to us,
# so the design here is our own. The same two-unit student sees images of four digits. Their targets,
# one for each digit, are $y^{(1)} = (1, 1, -1, -1)$ in the first task, and
# $\gamma\, y^{(1)} + \sqrt{1 - \gamma^2}\, (1, -1, 1, -1)$ in the second. Errors are measured on test
# images.

# %% tags=["remove-input"]
digits = lab.run(DIGITS)
lab.show(
    "digits",
    figures.digits(digits),
    digits,
    caption="On handwritten digits, a specialised student with a small second head forgets almost "
    "nothing at any similarity. Points are means over runs, with standard errors.",
    alt="Four forgetting curves for each of two sets of digits. One stays at zero, and the others "
    "fall with similarity from heights between a quarter and one. That of the shared student with "
    "the small head first rises, to a peak at a similarity of 0.1.",
)
lab.judge("S13b", "S13a", "S13c")
tied = digits.result[0, -1, 0]
lab.record("least_tied", tied.forgetting[:, 0].min(), ".2f", DIGITS.tolerance)
lab.record("most_tied", tied.forgetting[:, 0].max(), ".2f", DIGITS.tolerance)
lab.record("stuck", np.sum(tied.errors[:, 0, 1, 1] > 0.25), "d")

# %% [markdown]
# The heads matter as much as in the model, but the hump does not appear: with the heads that gave it,
# forgetting never exceeds <span data-record="S13b.peak">0.004</span> on the first set of digits. Our reading is that these tasks are similar in
# their *targets*, not in their teachers' weights. The second target is a sum of two parts, so the
# student can keep the old unit for one part and recruit the spare unit for the other. A single erf
# teacher cannot be split like that. This counts against our version of the task, and need not count
# against the paper's.
#
# Our own ordering at $\gamma = 0$ (S13a) is about means, and single runs can break it, through the fragile tie
# again. On the first set of digits, the runs with two tied heads forget anything from <span data-record="least_tied">0.00</span> to
# <span data-record="most_tied">0.99</span>, and <span data-record="stuck">7</span> of them have not yet learnt the second task when training
# stops. That is part of why their mean is lower at $\gamma = 0$ than at 0.1. Some runs learn it and still
# forget much less than the rest, and on the second set these make the whole dip. On a small, balanced sample of
# the first set, the ordering is plainer (S13c). In every case, the specialised student with the small second head is
# protected. With the large one, in the figure, it forgets the most of all at $\gamma = 0$.
#
# ## Where we differ from the paper
#
# - $N = 10{,}000$, $\eta = 1$, $\sigma = 0.001$ and the numbers of units are the paper's. The heads
#   and the duration, $t = 200$ for each task, are our choice, and our teachers have unit readouts.
# - Of [the four starts](#four-ways-to-start), we take panel d for the paper's curve with no specialisation and a large asymmetric second head,
#   and panel c for its curve with symmetric heads. Its caption calls the latter specialised, but
#   describes units that stay redundant.
#
# ## Exercises
#
# **1.** Make the second head smaller, keeping it equal. Which way does the peak of the hump move?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# To the left. The spare unit starts with tiny weights, so its speed comes from its
# readout alone. A smaller readout slows it, and the used unit then wins with less of a head start.
similarities = np.linspace(0, 1, 21)
for radius in (0.3, 0.1, 0.01):
    head = ts.polar_head(radius, np.pi / 4)
    profile = [learn_in_turn(similarity, first_head, head)[0] for similarity in similarities]
    print(f"r = {radius}: peak of {max(profile):.2f} at γ = {similarities[np.argmax(profile)]:.2f}")

# %% [markdown]
# **2.** Find a second head with which the specialised student forgets almost nothing, even at
# $\gamma = 0.4$.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Point it at the spare unit, θ = π/2, and make it large. The used unit then
# starts the race with no readout, and the spare one has finished before it grows one.
for angle in (0, np.pi / 4, np.pi / 2):
    forgetting, _ = learn_in_turn(0.4, first_head, ts.polar_head(1.0, angle))
    print(f"θ = {angle / np.pi:.2f}π: forgetting {forgetting:.3f}")

# %% [markdown]
# **3.** Is the student too small for both tasks? Train on the two together, at $\gamma = 0.4$.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# No: joint training solves both. Forgetting here comes from the order of the tasks, and
# not from a lack of room.
start = ts.two_task_overlaps(0.4, first_head, second_head)
joint = ts.solve(start, [400], ts.Training(1.0, head_learning_rate=1.0, tasks=[0, 1]))
print("errors:", ", ".join(f"{error:.4f}" for error in joint.errors[-1]))
