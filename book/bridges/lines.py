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
# # Mode connectivity, solved
#
# On MNIST, a straight line of low loss joins each task's solution to the multitask one, and no such line
# joins two continual solutions. The [connectivity chapter](../connectivity/lines.ipynb) could only
# measure that. In the [teacher-student model](../specialisation/units.ipynb) we can calculate it. Our
# student has two erf units and a head for each task, and each task's teacher has one unit.

# %% [markdown] tags=["remove-cell"]
# **To run this notebook**, install the library `learning-dynamics`: its wheel is on the book's page
# "Installing". The numbers in the prose are from the run whose outputs were saved here, and
# `learndyn run` fills in your own.

# %% mystnb={"code_prompt_show": "Parameters", "code_prompt_hide": "Parameters"} tags=["parameters", "hide-input"]
# Parameters. None keeps the value of the chosen size; `learndyn list bridges` shows them all.
profile = "cpu"  # The size: quick, cpu or gpu
seed = 0
device = "auto"  # cpu, cuda, or auto for a GPU at the gpu size if there is one
recompute = False  # Ignore stored results
jobs = None  # Worker processes; by default one for each core
scheduler = None  # The address of a Dask scheduler, to compute on its workers
out = None  # A folder for figures and results
overrides = {}  # Any other setting, as {experiment: {setting: value}}
similarities = None  # The overlaps γ of the two teachers
duration = None  # Of each task alone, in steps / N
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.bridges import CHAPTER
from learndyn.papers.bridges.lines import experiments, figures

lab = Lab(CHAPTER, "lines", globals())

# %% [markdown]
# ## The error on a line
#
# A student's error depends on its first layer $W$ only through the overlaps $Q = W W^\top / N$ and
# $R = W B^\top / N$, where $B$ holds the teachers. On the line $W(\alpha) = (1 - \alpha) W_a + \alpha W_b$
# between two solutions,
#
# $$
# \begin{aligned}
# R(\alpha) &= (1 - \alpha)\, R_a + \alpha\, R_b, \\
# Q(\alpha) &= (1 - \alpha)^2\, Q_a + \alpha^2\, Q_b \\
# &\quad + \alpha (1 - \alpha)\, (X + X^\top),
# \end{aligned}
# $$
#
# and the heads are mixed linearly. The only new quantity is $X = W_a W_b^\top / N$, the overlap *between*
# the two solutions. The ODE can give us that too. A saved copy of $W_a$ is just a set of rows that never
# train, like a teacher with no readout, and the equations track the student's overlap with it.
#
# Let $\hat w_1$ be the solution of task 1, and $\hat w_2$ that of task 2 from there. The multitask
# solution $w^*$ also starts from $\hat w_1$, and learns both tasks at once. The *similarity*
# $\gamma$ is the overlap between the two tasks' teachers, from 0 to 1.

# %%
from dataclasses import replace

from learndyn.theory import teacher_student as ts

start = ts.two_task_overlaps(0.5, first_head=[1.0, 0.0], second_head=[0.07, 0.07])
w1 = ts.solve(start, [200], ts.Training(1.0, 1.0, tasks=[0])).final.with_copy()


def errors_towards(end):
    for alpha in (0, 0.25, 0.5, 0.75, 1):
        heads = (1 - alpha) * w1.student_heads + alpha * end.student_heads
        yield replace(end.towards_copy(1 - alpha), student_heads=heads).errors()[0]


for name, tasks in {"continual": [1], "multitask": [0, 1]}.items():
    end = ts.solve(w1, [1000], ts.Training(1.0, 1.0, tasks=tasks)).final
    print(
        f"task 1's error towards the {name} solution:", *(f"{e:.3f}" for e in errors_towards(end))
    )

# %% [markdown]
# ## All three lines
#
# We draw task 1's error from $\hat w_1$ to each of the other two, and task 2's from $\hat w_2$ to $w^*$.
# As a check, SGD finds the same three solutions with 500 inputs, and we measure its lines directly, on
# 50,000 fresh examples. The first head starts [imbalanced or balanced](hump.ipynb#making-a-network-specialise).

# %% tags=["remove-input"]
solved, simulated = lab.run(experiments.SOLVED), lab.run(experiments.SIMULATED)
lab.show(
    "exact_lines",
    figures.lines(solved, simulated),
    solved,
    simulated,
    caption="A wall towards the continual solution, and a small bump towards the multitask one. "
    "Curves are the ODE, and points are SGD, with one standard deviation over seeds. The rows are "
    "the first head's two starts. The last two columns share a much finer scale, which the bars in "
    "panel (f) outrun.",
    alt="Six panels of error along a line. Towards the second continual solution it rises steeply, "
    "and towards the multitask solution it has only a low bump.",
)
lab.judge("B3", "B3b")

# %% [markdown]
# The small model does what MNIST does. Between the continual solutions the mean error climbs by as much as
# <span data-record="B3.most">0.263</span>, and on the way to the multitask solution by no more than <span data-record="B3.second">0.0073</span>.
# The one case with hardly any wall is $\gamma = 0$ in panel (a), where the spare unit takes the second task.
# The formula is exact, so here we can also see what the small bumps are.
#
# **A line is flat if every unit keeps its job.** From the imbalanced start, unit 1 does task 1 at both
# ends, and only the spare unit moves. Task 1 does not read that unit, so panel (b) is flat.
#
# **A bump is a job changing hands.** From the balanced start both units copy the first teacher, and one
# must leave to learn the second. Halfway, it has turned away but still has half of its old readout. That
# is panel (e), where the bump is higher the further the unit has to turn. In panel (c), continual
# training has [re-used](../specialisation/forgetting.ipynb) unit 1 for a similar second task, while
# multitask training gives that task to unit 2.
#
# The long bars in panel (f), and their points far above the curve, come from one seed. At $\gamma = 0$ the balanced student's two units
# [tie](../specialisation/forgetting.ipynb#turn-the-readout), and noise picks the one that learns task 2.
# In that seed the two runs picked differently. It is the barrier between
# [shuffled copies](../connectivity/breaking.ipynb#another-start) of a network, in miniature.
#
# ## Limits
#
# - The student has exactly as many units as the two tasks need together, and each task has its own head.
# - Our criterion is the connectivity chapter's ratio of three, without its absolute bounds, which were
#   set for a cross-entropy.
#
# ## Exercise
#
# Swap the two units of $\hat w_1$, with their readouts. The student computes what it did before. How high
# is the barrier between the two?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Halfway, each unit has half the teacher's weights and half its readout. Together they give
# φ(z/2) in place of φ(z).
import numpy as np

order = [1, 0, 2, 3, 4, 5]  # The student, the teachers, and the saved copy.
swapped = replace(
    w1, matrices=w1.matrices[0][np.ix_(order, order)], student_heads=w1.student_heads[:, ::-1]
)
print(*(f"{error:.3f}" for error in errors_towards(swapped)))
