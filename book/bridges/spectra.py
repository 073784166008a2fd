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
# # Maslow's hammer on power-law spectra
#
# The theory of [specialisation](../specialisation/index.md) assumes that the inputs are white noise. The
# [scaling chapter](../scaling/index.md) shows how much can hang on that: give the inputs a power-law
# spectrum, and plateaus melt and exponentials turn into power laws.
#
# So there is reason to worry. Under a power law the first task is never quite learnt, and the error that
# remains keeps pushing on the spare unit. Does that unit stay spare? And does the hump in forgetting,
# [Maslow's hammer](../specialisation/forgetting.ipynb), survive?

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
betas = None  # The spectrum's exponents
distinct = None  # Its numbers of distinct eigenvalues, L
duration = None  # Of each task, in steps / N
runs = None  # Draws of the teachers and the student

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.bridges import CHAPTER
from learndyn.papers.bridges.spectra import experiments, figures

lab = Lab(CHAPTER, "spectra", globals())

# %% [markdown]
# ## One engine for both
#
# Nothing new has to be derived. The inputs have $L$ distinct variances,
# $\lambda_l \propto l^{-(1+\beta)}$, with a mean of 1. The ODE keeps one matrix of overlaps for each, and
# does not care how many teachers there are. Two erf units learn one teacher and then another, whose
# overlap with the first is $\gamma$. Here is one such run, by the ODE and by SGD. The first head starts
# [imbalanced](hump.ipynb#making-a-network-specialise), and $Q$ is the variance of each unit's field.

# %%
from learndyn.theory import teacher_student as ts
from learndyn.theory.scaling import power_law

dimension = 1024
eigenvalues = power_law(beta=1.0, distinct=8, dimension=dimension)
weights = ts.two_task_weights(
    0.4, [1.0, 0.0], [0.07, 0.07], dimension=dimension, eigenvalues=eigenvalues
)

methods = {"ODE": (ts.solve, weights.overlaps()), "SGD": (ts.simulate_weights, weights)}
for name, (learn, start) in methods.items():
    first = learn(start, [200], ts.Training(1.0, 1.0, tasks=[0]))
    second = learn(first.final, [200], ts.Training(1.0, 1.0, tasks=[1]))
    norms, forgetting = (
        first.student_overlaps[-1].diagonal(),
        second.errors[-1, 0] - first.error[-1],
    )
    print(
        f"{name}: Q after task 1 is {norms[0]:.2f} and {norms[1]:.2f}; forgetting {forgetting:.2f}"
    )

# %% [markdown]
# ## Sweeping the spectrum
#
# We solve the ODE at three exponents and four values of $L$, where $L = 1$ is white noise. Each of five
# runs starts from its own drawn teachers and student.

# %% tags=["remove-input"]
run = lab.run(experiments.SPECTRA)
controls = {
    "β": [f"{beta:g}" for beta in run.settings.betas],
    "L": [str(count) for count in run.settings.distinct],
}
lab.slider(
    "hammer",
    lambda beta, distinct: figures.profiles(run, beta, distinct),
    controls,
    run,
    start=[len(labels) - 1 for labels in controls.values()],
    caption="A wide spectrum fills in the left of the hump. The colours are the first head's two "
    "starts, and the dotted curves are the same students at the first value of L. Bands are one "
    "standard deviation over the draws.",
    alt="Forgetting against similarity. As the spectrum widens, the imbalanced start's hump turns into "
    "the balanced start's steady fall. The second task's final error stays small.",
)
lab.judge("B2", "B2b")

# %% [markdown]
# The worry was misplaced, and the hump is lost all the same. The spare unit does stay spare: at every
# spectrum, the [mixed entropy](../specialisation/units.ipynb#a-phase-diagram) $H_m$ is zero from the
# imbalanced start and $\ln 2$ from the balanced one. But only <span data-record="B2b.humps">7</span> of the
# <span data-record="B2b.cells">12</span> cases keep a clear hump, and three of those are white noise. At the widest
# spectrum, the specialised student forgets much as the shared one does. Move $L$ down to see the hump come
# back. On white noise the balanced curve dips at $\gamma = 0$, because drawn weights break the
# [tie](../specialisation/forgetting.ipynb#turn-the-readout) between its two units.

# %% tags=["remove-input"]
lab.show(
    "spectrum_summary",
    figures.summary(run),
    run,
    caption="It is the unrelated task that becomes harmful. This is the specialised student. Panel "
    "(a) is its error when the first task ends, and (c) is at the lowest γ. Bars are one standard "
    "deviation over the draws.",
    alt="The first task's final error, the peak forgetting and the forgetting of an unrelated task, "
    "against the number of distinct eigenvalues.",
)

# %% [markdown]
# The first task is well learnt at every spectrum, so that is not the cause. The student has a spare
# unit, and fails to use it.
#
# ## Why the spare unit goes unused
#
# We found this explanation after the sweep, so it has no verdict. The second task starts with a small
# readout on each unit. If that task is unrelated, the used unit's output is mere noise to it, and two
# things happen at once: the readout shrinks, and the unit turns towards the new teacher. On white noise the
# readout is gone before the unit has turned far, and that is what protects the old task.
#
# A power law speeds up the turning, and not the readout. As on [the plateau](../scaling/plateaus.ipynb#its-length),
# a unit's overlap with a teacher grows faster by the mean squared eigenvalue, $\nu_2$. If that is the
# cause, then a head that is $\nu_2$ times as fast should bring the hump back. And on white noise, one that
# is $\nu_2$ times as slow should remove it.

# %%
import numpy as np

white, wide = np.ones(4096), power_law(beta=1.0, distinct=16, dimension=4096)
nu2 = np.mean(wide**2)


def forgets(similarity, eigenvalues, head_rate):
    heads, inputs = ([1.0, 0.0], [0.07, 0.07]), {"dimension": 4096, "eigenvalues": eigenvalues}
    start = ts.two_task_weights(similarity, *heads, **inputs).overlaps()
    first = ts.solve(start, [200], ts.Training(1.0, 1.0, tasks=[0]))
    second = ts.solve(first.final, [200], ts.Training(1.0, head_rate, tasks=[1]))
    return second.errors[-1, 0] - first.error[-1]


print(f"ν₂ = {nu2:.1f}. Forgetting at   γ = 0   0.4   0.8")
for name, case in {
    "white noise": (white, 1),
    "white noise, slow head": (white, 1 / nu2),
    "power law": (wide, 1),
    "power law, fast head": (wide, nu2),
}.items():
    print(f"{name:<25}", *(f"{forgets(similarity, *case):5.2f}" for similarity in (0, 0.4, 0.8)))

# %% [markdown]
# Both predictions come true. So Maslow's hammer needs a spare unit *and* a head that learns quickly
# beside the features. Inputs with a few strong directions tilt that balance towards the features.
#
# ## Limits
#
# - Both tasks have the same spectrum, and the teachers are alike in every part of it. Real tasks may agree
#   on the strong directions and differ on the weak ones.
# - The student has two units, and each teacher one.
# - In the sweep both layers learn at the same rate, and B2b's verdict depends on that.
#
# ## Exercises
#
# **1.** Let the two teachers agree on the four strongest eigenspaces, and be unrelated on the other four.
# Their weights then have an overlap of a half. Do they behave like teachers with $\gamma = 0.5$?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# No. What counts is the overlap of their fields, which weighs each direction by its variance.
from dataclasses import replace

unrelated = ts.two_task_weights(
    0, [1.0, 0.0], [0.07, 0.07], dimension=dimension, eigenvalues=eigenvalues
)
for name, half in {"strong": slice(dimension // 2), "weak": slice(dimension // 2, None)}.items():
    teacher = unrelated.teacher.copy()
    teacher[1, half] = teacher[0, half]
    start = replace(unrelated, teacher=teacher).overlaps()
    first = ts.solve(start, [200], ts.Training(1.0, 1.0, tasks=[0]))
    second = ts.solve(first.final, [200], ts.Training(1.0, 1.0, tasks=[1]))
    overlap, forgetting = start.covariance[2, 3], second.errors[-1, 0] - first.error[-1]
    print(f"alike on the {name} half: fields overlap by {overlap:.2f}, forgetting {forgetting:.2f}")

# %% [markdown]
# **2.** Change `betas` or `distinct`, and see the result without waiting for the whole sweep.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# With four eigenvalues the hump is still there, and its peak moves to a lower similarity.
small = lab.run(experiments.SMALL_SPECTRA)
lab.show(
    "small_spectra",
    figures.profiles(small, -1, -1),
    small,
    caption="One draw, at the last of the values. By default that is β = 1 and L = 4.",
    alt="Forgetting and the second task's error against similarity, for one small spectrum.",
)
