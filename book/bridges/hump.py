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
# # One hump, three models
#
# Two of our papers arrive at the same odd curve, by different roads. The
# [anatomy chapter](../anatomy/index.md) argues from frozen features that forgetting is worst at
# intermediate similarity. The [specialisation chapter](../specialisation/forgetting.ipynb) finds that
# hump in a teacher-student model, but only if the student left a unit idle on the first task.
#
# The anatomy paper reports the hump on CIFAR-10 too. We found it on
# [shifted digits](../anatomy/model.ipynb#intermediate-similarity), but not clearly on our own mixup
# paths. Perhaps ordinary training does not specialise those networks. If we force one to specialise, does the hump appear?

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
readouts = None  # Starts of the first head, each as (norm, share of the units)
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.bridges import CHAPTER
from learndyn.papers.bridges.hump import experiments, figures

lab = Lab(CHAPTER, "hump", globals())

# %% [markdown]
# ## Making a network specialise
#
# In the theory, a unit with a large readout wins the [race](../specialisation/race.ipynb) to learn the
# task. So we give the first task's head one of two starts, each with random signs.
#
# | Start | Each class's readout | Its twin in the theory |
# |---|---|---|
# | imbalanced | has norm 2, on an eighth of the units | $h = (1, 0)$ |
# | balanced | has norm 0.1, on all of them | $h = (0.007, 0.007)$ |
#
# The head then trains like any other layer, so it is free to undo our choice. To see whether it does,
# let a unit's *work* be the spread of its activity over the images, times the spread of its readout over
# the classes. If $H$ is the entropy of the $K$ units' shares of the work, then $e^H / K$ is the effective
# share of the units that are working.

# %%
from learndyn.continual import class_task, train
from learndyn.data import load
from learndyn.nets import MLP
from learndyn.papers.bridges.readouts import set_readout, working_share

task = class_task(load("digits"), ["0", "1", "2", "3"], shrink=2)
sgd = {"learning_rate": 0.02, "batch_size": 32, "momentum": 0.9, "epochs": 3}

for name, readout in {"imbalanced": (2.0, 1 / 8), "balanced": (0.1, 1.0)}.items():
    model = MLP((196, 64, 4), seed=0).double()
    set_readout(model.head, task.classes, readout, seed=0)
    run = train(model, [task], **sgd)
    working = working_share(run.model.head, task.classes, run.model[:-1](task.x_test.double()))
    print(f"{name:>10}: accuracy {run.average_accuracy:.0%}, working units {working:.0%}")

# %% [markdown]
# ## The three models
#
# The real network is the anatomy chapter's ResNet, on its four-class mixup path. It first learns deer,
# dogs, ships and trucks. Its second task blends deer and dogs with a share $\lambda$ of airplanes and
# automobiles, so we call $1 - \lambda$ the similarity. The *drop* is the fall in accuracy on deer and dogs.
# We measure it with BatchNorm's statistics *redone*: taken afresh from the first task's images. The
# frozen-feature model takes that same network's last layer, and trains only the old head, on the label
# of each blend's larger part. The third model is the ODE for two erf units, whose
# similarity $\gamma$ is the overlap between the two tasks' teachers.

# %% tags=["remove-input"]
teachers, networks = lab.run(experiments.TEACHERS), lab.run(experiments.NETWORKS)
lab.show(
    "three_models",
    figures.three_models(teachers, networks),
    teachers,
    networks,
    caption="Only the teacher-student model has a clear hump. Forgetting against similarity, from "
    "each start of the first head. The ResNet's BatchNorm statistics are redone on the first task. "
    "Bars are one standard deviation over seeds.",
    alt="Three panels of forgetting against similarity. In the teacher-student model the imbalanced "
    "start gives a hump. Frozen features give a step and the ResNet a decline, from either start.",
)
lab.judge("B1", "B1b", "B1c")

# %% [markdown]
# No hump appears in the ResNet. The start does leave a mark on it: <span data-record="B1.few">62%</span> of the units
# work where <span data-record="B1.many">86%</span> did. But its two curves lie on top of each other, and both are highest
# for the least similar task. Frozen features give a step, where the new classes begin to decide the
# labels. From the imbalanced start they have a slight peak at its top, which leads by <span data-record="B1b.frozen">2.4</span> points, which is short of the
# criterion. The anatomy chapter found a slightly higher one, from an ordinary start.
#
# Perhaps the average hides something. We can look at the networks one by one, and at the drop as a user
# would see it, with BatchNorm's statistics left alone.

# %% tags=["remove-input"]
lab.show(
    "by_network",
    figures.by_network(networks),
    networks,
    caption="Two more views of the ResNet. Panel (a) leaves BatchNorm's statistics as training left "
    "them. In panel (b), with them redone, a network above the line has its largest drop inside the "
    "path.",
    alt="The drop against similarity with stored statistics, and each network's hump against its "
    "share of working units.",
)

# %% [markdown]
# Neither view rescues the idea. With stored statistics the slope reverses, as it did in
# [the anatomy chapter](../anatomy/model.ipynb#intermediate-similarity), and the one interior peak
# follows the *balanced* start. Network by network, the most specialised are the furthest from a hump.
#
# So specialisation, by this measure, does not predict the profile of the real network. The theory has some
# defence. We asked for an eighth of the units, and training spread the task over most of them, so the
# ResNet may have lacked the idle units that the hump needs. The working share does not count those. And [the next page](spectra.ipynb) finds that even
# an idle unit may go unused, if the inputs have a wide power-law spectrum and the head learns no faster
# than the features.
#
# ## Limits
#
# - Only the last layer is made to specialise. The stages below it are shared by both tasks whatever the
#   head does.
# - The imbalanced start is also the larger, as it is in the theory. This experiment cannot tell the two
#   apart.
# - The three similarities are different quantities, and only their order can be compared.
#
# ## Exercise
#
# In the theory, is it the size of the first head that gives the hump, or its unevenness? Try a head that
# is large and balanced.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Its unevenness. With equal readouts both units learn the first task, and none is left to spare.
from learndyn.theory import teacher_student as ts

for head in ([1.0, 0.0], [0.7, 0.7]):
    profile = []
    for similarity in (0, 0.4, 0.8):
        start = ts.two_task_overlaps(similarity, head, [0.07, 0.07])
        first = ts.solve(start, [200], ts.Training(1.0, 1.0, tasks=[0]))
        second = ts.solve(first.final, [200], ts.Training(1.0, 1.0, tasks=[1]))
        profile.append(f"{second.errors[-1, 0] - first.errors[-1, 0]:.2f}")
    print(f"head {head}: forgetting at γ = 0, 0.4 and 0.8 is", ", ".join(profile))
