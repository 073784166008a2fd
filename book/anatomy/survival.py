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
# leaves more room between the baseline and the trained network. We probe the [large VGG](layers.ipynb#split-cifar-10), with all
# 25,000 of the first task's images.

# %% tags=["remove-input"]
probes = lab.largest(experiments.PROBES)
lab.show(
    "probes",
    figures.probes(probes),
    probes,
    caption="A probe finds what the network forgot. Split CIFAR-10. Dots in (a) are "
    "seeds; error bars in (b) are one standard deviation.",
    alt="After the second task the network's own accuracy falls far, and the probe's hardly at all. "
    "The probe's weights move from the fifth stage to earlier ones.",
)
lab.judge("A23", "A23b", "A24")

# %% [markdown]
# The network loses <span data-record="A23.own">22.3</span> points, and the probe <span data-record="A23.probe">0.1</span>. It ends at <span data-record="A23.after">80.3</span>, far above the
# <span data-record="A23.untrained">66.9</span> that an untrained network gives. So what was forgotten is still there to be read, as the paper says.
# The probe has only to look lower down. Its weight lay mostly on stage 5, and is now spread almost evenly over the features, of which stage 3 has the most.
#
# **The smaller run gives another answer.** In the [narrow ResNet](layers.ipynb#smaller-networks), a probe fitted to 5,000 images loses
# <span data-record="A23.small.probe">4.3</span> points, which is about a third of its lead over an untrained network. That run differs in its kind of network and in its data, as
# well as in its width, so we cannot say which of these matters.
#
# ## Retraining
#
# A probe is only linear. A stronger test keeps $\theta_2$'s bottom $k$ stages, puts the rest back to
# $\theta_1$, and retrains that rest on the first task for three epochs, at a third of the rate. Retraining can help any network,
# so the control is the same procedure with $\theta_1$'s own bottom stages.

# %% tags=["remove-input"]
retrained = lab.largest(experiments.RETRAINING)
lab.show(
    "retraining",
    figures.retraining(retrained),
    retrained,
    caption="The lower stages still serve the first task. With five stages kept, only the VGG's "
    "dense layers and its head are retrained.",
    alt="Accuracy after retraining stays near the control's when up to three stages are kept from "
    "the second task, and falls below it when more are.",
)
lab.judge("A21", "A21b", "A22", "A22b")

# %% [markdown]
# On $\theta_2$'s bottom three stages, retraining reaches <span data-record="A21.retrained">78.0</span>, which is nearly the <span data-record="A21.before">79.0</span> that
# $\theta_1$ had. That is the paper's picture. The control gains too, to <span data-record="A21b.control">80.3</span>, so the
# second task has cost those stages a little: <span data-record="A21b.gap">2.3</span> points, or <span data-record="A21b.small.gap">3.1</span> in the narrow ResNet.
#
# Could the second task even have *helped* the first? Retrained whole, $\theta_2$ reaches <span data-record="A22.retrained">80.0</span>, and so passes $\theta_1$ in every seed, as the paper finds. (The narrow ResNet
# stays well below its own $\theta_1$.) The verdict waits for new seeds, since these were run before the criterion took its present form.
# Our control gives a reason for caution: the same retraining takes $\theta_1$ itself to <span data-record="A22b.control">80.9</span>. So with our retraining, three further
# epochs at a lower rate are enough to explain the gain.
#
# ## Three ways to keep more
#
# The first two of these are tried in the large VGG, and the third in the narrow ResNet.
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
# This remedy needs no old data. Its price is memory: the top two stages and the dense layers, which are copied with them, hold 95% of the VGG's weights.
#
# **How the copies start matters in the large run.** Fresh ones learn the second task nearly as well, but on average they leave the first *worse* off than no remedy does. In two seeds it ends
# about where it would have, and in the third far lower. The first task's own top is intact, so the harm must lie in the three shared stages, which a random top has pulled
# further from what the old one can read. In the narrow ResNet fresh copies still recover <span data-record="A20.small.fresh">60%</span> of the drop, against <span data-record="A20.small.copied">70%</span>.
#
# ### The head first
#
# A new head starts at random, so the first gradients that it sends into the body are large and say
# little. *Headfirst* training lets the head learn alone for some epochs, before the body is released.

# %% tags=["remove-input"]
headfirst = lab.largest(experiments.HEADFIRST)
lab.show(
    "headfirst",
    figures.headfirst(headfirst),
    headfirst,
    caption="Training the head first saves a little of the first task. Every run then trains the "
    "whole network for the same number of epochs. Bars are one standard deviation over seeds.",
    alt="Both tasks' accuracy, and the distance that the weights moved, against the number of epochs "
    "for the head alone.",
)
lab.judge("A19")

# %% [markdown]
# It helps a little. With five such epochs the first task changes by <span data-record="A19.old">+2.0</span> points, and the second by <span data-record="A19.new">−0.7</span>, though
# in one seed the first task loses. Shorter is better here: one epoch or two gain four to five points in every seed, which is about a fifth of the drop.
# The gain does not come from staying nearer to $\theta_1$. The weights, with the new head among them, end slightly further away.
#
# The narrow ResNet gains about as much from five epochs, <span data-record="A19.small.old">+1.9</span> points, but there the trials disagree.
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
# We find the same. Over an eightfold range of widths, the share that is lost stays the same. Having room does not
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
