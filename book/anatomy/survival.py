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
# # What survives
#
# "Forgetting" suggests that something was erased. But a test of accuracy asks more than whether the
# knowledge is there. It also asks whether the old head can still read it, and a head that has stood
# still while the features moved under it may fail for that reason alone.
#
# This page looks for the first task inside a network that has forgotten it. It then tries three cheap
# ways to keep more.

# %% [markdown] tags=["remove-cell"]
# **To run this notebook**, install the library `learning-dynamics`: its wheel is on the book's page
# "Installing". The numbers in the prose are from the run whose outputs were saved here, and
# `learndyn run` fills in your own.

# %% mystnb={"code_prompt_show": "Parameters", "code_prompt_hide": "Parameters"} tags=["parameters", "hide-input"]
# Parameters. None keeps the value of the chosen size; `learndyn list anatomy` shows them all.
profile = "cpu"  # The size: quick, cpu or gpu
seed = 0
device = "auto"  # cpu, cuda, or auto for a GPU at the gpu size if there is one
recompute = False  # Ignore stored results
jobs = None  # Worker processes; by default one for each core
scheduler = None  # The address of a Dask scheduler, to compute on its workers
out = None  # A folder for figures and results
overrides = {}  # Any other setting, as {experiment: {setting: value}}
kept_examples = None  # Images of each old class for the probe and for retraining
widths = None  # Factors on every layer's channels
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.anatomy import CHAPTER
from learndyn.papers.anatomy.survival import experiments, figures

lab = Lab(CHAPTER, "survival", globals())

# %% [markdown]
# ## A linear probe
#
# A *probe* is a new linear classifier, fitted to a network's inner activity while the network stays as
# it is. Ours reads all five stages at once, each pooled to at most 4 × 4. With those features
# standardised in the $P$ rows of $X$, and the centred one-hot labels in $Y$, it is the ridge regression
#
# $$
# W = \Big( \frac{X^\top X}{P} + 0.3\, I \Big)^{-1} \frac{X^\top Y}{P} .
# $$
#
# Even random features let a probe beat chance by far. So an untrained network is the baseline to keep
# in mind.

# %%
from learndyn.continual import class_task, train
from learndyn.data import load
from learndyn.nets import ResNet
from learndyn.probes import evaluate, linear_probe

digits, size = load("digits"), {"examples": 100, "tests": 40, "shrink": 2}
old = class_task(digits, ["0", "1", "2", "3", "4"], **size)
new = class_task(digits, ["5", "6", "7", "8", "9"], first_output=5, **size)
sgd = {"batch_size": 25, "momentum": 0.9, "epochs": 3}
start = ResNet(10, width=0.125, blocks=1, channels=1, seed=0).double()
before = train(start, [old], learning_rate=0.03, **sgd).model
after = train(before, [new], learning_rate=0.05, **sgd).model

stages = ["stage1", "stage2", "stage3", "stage4", "stage5"]
data = old.x_train, old.y_train, old.x_test, old.y_test
for name, model in {"untrained": start, "after task 1": before, "after task 2": after}.items():
    own = evaluate(model, old.x_test, old.y_test, classes=old.classes).accuracy
    print(
        f"{name:>12}: own head {own:.0%}, probe {linear_probe(model, *data, stages).accuracy:.0%}"
    )

# %% [markdown]
# Digits are too easy for this to tell us much, since the untrained network already suffices. CIFAR-10
# leaves more room between the baseline and the trained network.

# %% tags=["remove-input"]
probes = lab.run(experiments.PROBES)
lab.show(
    "probes",
    figures.probes(probes),
    probes,
    caption="A probe finds most of what the network forgot. The ResNet on Split CIFAR-10, with the "
    "probe fitted to 5,000 images. Dots in (a) are seeds; error bars in (b) are one standard deviation.",
    alt="After the second task the network's own accuracy falls far, and the probe's only a little. "
    "The probe's weights move from the fifth stage to earlier ones.",
)
lab.judge("A23", "A23b", "A24")

# %% [markdown]
# The network loses <span data-record="A23.own">19.8</span> points, and the probe only <span data-record="A23.probe">4.3</span>. So most of what
# was forgotten is still there to be read. But measure that against the right floor. A probe of an untrained
# network already gets <span data-record="A23.untrained">60.3</span>, so the probe has lost about a third of what training on
# the first task had added. It also has to look lower down to find the rest. The paper's probe loses only
# about a point, and it has far wider stages to read than ours.
#
# ## Retraining
#
# A probe is only linear. A stronger test keeps $\theta_2$'s bottom $k$ stages, puts the rest back to
# $\theta_1$, and retrains that rest on the first task for three epochs. Retraining can help any network,
# so the control is the same procedure with $\theta_1$'s own bottom stages.

# %% tags=["remove-input"]
retrained = lab.run(experiments.RETRAINING)
lab.show(
    "retraining",
    figures.retraining(retrained),
    retrained,
    caption="The lower stages still serve the first task. With five stages kept, only the head is "
    "retrained.",
    alt="Accuracy after retraining stays near the control's when up to two stages are kept from "
    "the second task, and falls below it when more are.",
)
lab.judge("A21", "A21b", "A22")

# %% [markdown]
# On $\theta_2$'s bottom three stages, retraining reaches <span data-record="A21.retrained">70.8</span>, which is nearly what
# $\theta_1$ had. That is the paper's picture. The control gains too, to <span data-record="A21b.control">73.9</span>, so the
# second task has cost those stages a little: <span data-record="A21b.gap">3.1</span> points, which is about our limit.
#
# We see no sign that the second task *helped* the first. Retrained whole, $\theta_2$ reaches only
# <span data-record="A22.retrained">67.8</span>. Our second task has a fifth as many images as the first, and the retraining is
# short, so this size gives that effect little chance.
#
# ## Three ways to keep more
#
# ### A top for each task
#
# If the top stages do the forgetting, each task can have its own. When the second task's copies start
# from the first task's, its training is exactly as before. The first task then runs on $\theta_2$'s
# bottom and $\theta_1$'s top, which is the [reset](layers.ipynb#putting-stages-back) over again. We
# also try copies that start afresh.

# %% tags=["remove-input"]
lab.judge("A20")

# %% [markdown]
# Fresh copies do a little worse on both tasks. This remedy needs no old data. Its price is memory: the top
# two stages hold most of the network's weights.
#
# ### The head first
#
# A new head starts at random, so the first gradients that it sends into the body are large and say
# little. *Headfirst* training lets the head learn alone for some epochs, before the body is released.

# %% tags=["remove-input"]
headfirst = lab.run(experiments.HEADFIRST)
lab.show(
    "headfirst",
    figures.headfirst(headfirst),
    headfirst,
    caption="Training the head first. Every run then trains the whole network for the same nine "
    "epochs.",
    alt="Both tasks' accuracy, and the distance that the weights moved, against the number of epochs "
    "for the head alone.",
)
lab.judge("A19")

# %% [markdown]
# With five such epochs the first task changes by <span data-record="A19.old">+1.9</span> points, and the second by <span data-record="A19.new">−1.5</span>. Both numbers
# are smaller than the scatter between seeds, and the weights move as far as they did. One epoch seems
# to help more, and two not at all. With three seeds at
# this size, we cannot say whether it helps.
#
# ### A wider network
#
# A wider network has room for both tasks, so one might expect it to forget less. The paper finds that
# it hardly does.

# %% tags=["remove-input"]
wide = lab.run(experiments.WIDTHS)
lab.show(
    "widths",
    figures.widths(wide),
    wide,
    caption="Forgetting against width. At ×4 the ResNet has the paper's numbers of channels.",
    alt="The first task's accuracy before and after the second, and the share lost, at four widths.",
)
lab.judge("A18")

# %% [markdown]
# So do we. Over an eightfold range of widths, the share that is lost stays the same. Having room does not
# make SGD use it: nothing in the second task's loss asks it to spare the units that the first task needs.
#
# ## Where we differ from the paper
#
# - The probe's form, its ridge and the length of the retraining are our choice.
# - If *every* stage were put back before retraining, nothing of $\theta_2$ would remain. So for A22 we
#   retrain $\theta_2$ as it stands.
#
# ## Exercises
#
# **1.** A probe of all the stages might owe everything to the first, which is little more than the
# pixels. Probe the last stage alone.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# It does not. The last stage alone still gives most of the first task, and more than an untrained
# network's does. But it has lost part of what the first task had added.
for name, model in {"untrained": start, "after task 1": before, "after task 2": after}.items():
    print(f"{name:>12}: {linear_probe(model, *data, 'stage5').accuracy:.0%}")

# %% [markdown]
# **2.** On the digits, does the probe move to earlier stages too?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Yes. Before the second task the probe leans most on stage 5, and after it on stage 4.
small = lab.run(experiments.DIGITS)
lab.show(
    "digit_probes",
    figures.probes(small),
    small,
    caption="Probes in miniature. One seed, with 60 images of each digit.",
    alt="A tiny ResNet's own accuracy and a probe's, and the probe's weights by stage, on digits.",
)
