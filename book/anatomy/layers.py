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
# # Where forgetting happens
#
# A network learns to tell five of CIFAR-10's classes apart. It then learns the other five, with a new
# head, and loses much of its first skill. The old head has not been touched, so the damage is somewhere
# in the body. Is it spread evenly?
#
# We call the network $\theta_1$ after the first task and $\theta_2$ after the second, and cut it into
# five *stages*, from the input up. This page examines them in three independent ways: by comparing
# their outputs, by putting them back, and by not letting them move.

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
width = None  # A factor on every layer's channels
new_rate = None  # The learning rate of the second task
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.anatomy import CHAPTER
from learndyn.papers.anatomy.layers import experiments, figures, statistics

lab = Lab(CHAPTER, "layers", globals())

# %% [markdown]
# ## Comparing two representations
#
# Pass $P$ test images through a stage, and write its outputs as the rows of a matrix, with each column
# centred. Call it $X$ at $\theta_1$ and $Y$ at $\theta_2$. We should not compare these entry by entry,
# since a stage that only shuffled or rotated its units would have lost nothing. What matters is which
# images it treats as alike, and that is in the $P \times P$ matrices $XX^\top$ and $YY^\top$. *Centred
# kernel alignment* is the cosine between those two:
#
# $$
# \mathrm{CKA} = \frac{\langle XX^\top, YY^\top \rangle}{\|XX^\top\|\, \|YY^\top\|} .
# $$
#
# It is 1 if the stage arranges the images as it did before, up to a rotation and a scale.
#
# ## Putting stages back
#
# CKA says what changed, and not whether the change did harm. For that we *reset* some of $\theta_2$'s
# stages to $\theta_1$, and test the hybrid on the first task. Here are both measurements on a very
# small ResNet, with digits in place of photographs.

# %%
from learndyn.continual import class_task, train
from learndyn.data import load
from learndyn.nets import ResNet
from learndyn.probes import cka_by_layer, evaluate, reset_layers

digits, size = load("digits"), {"examples": 100, "tests": 40, "shrink": 2}
old = class_task(digits, ["0", "1", "2", "3", "4"], **size)
new = class_task(digits, ["5", "6", "7", "8", "9"], first_output=5, **size)
sgd = {"batch_size": 25, "momentum": 0.9, "epochs": 3}

start = ResNet(10, width=0.125, blocks=1, channels=1, seed=0).double()
before = train(start, [old], learning_rate=0.03, **sgd).model
after = train(before, [new], learning_rate=0.05, **sgd).model


def score(model):
    return evaluate(model, old.x_test, old.y_test, classes=old.classes).accuracy


stages = ["stage1", "stage2", "stage3", "stage4", "stage5"]
print(f"task 1: {score(before):.0%} before, {score(after):.0%} after")
for i, (stage, cka) in enumerate(cka_by_layer(before, after, old.x_test, stages).items()):
    hybrid = reset_layers(after, before, stages[i:])
    print(f"{stage}: CKA {cka:.2f}; reset from here up, {score(hybrid):.0%}")

# %% [markdown]
# ## Split CIFAR-10
#
# The real experiment uses a ResNet with 8 to 64 channels, on images shrunk to 16 pixels. The first task
# is airplane, automobile, bird, cat and deer, with all 25,000 of their images. The second is the other
# five classes, with 5,000.

# %% tags=["remove-input"]
resnet = lab.run(experiments.RESNET)
lab.show(
    "where",
    figures.dissection(resnet),
    resnet,
    caption="Forgetting is concentrated near the output. A ResNet on Split CIFAR-10, before and "
    "after its second task. Bars are one standard deviation over seeds.",
    alt="CKA falls from near 1 at the first stage to much lower at the fifth. Resetting stages from "
    "the top restores accuracy quickly, and resetting them from the bottom does not.",
)
lab.judge("A1", "A2", "A4")

# %% [markdown]
# The two measurements agree. The bottom stages have hardly changed, and the top two alone account for
# <span data-record="A4.share">70%</span> of the drop. Resetting the bottom two makes matters *worse*, since the new top's
# BatchNorm [expects the new bottom](#statistics-or-weights).
#
# ## Not letting stages move
#
# If the lower stages barely change, perhaps they need not train at all. We *freeze* the bottom $k$
# stages, BatchNorm's statistics included, and learn the second task with the rest.

# %% tags=["remove-input"]
frozen = lab.run(experiments.FREEZING)
lab.show(
    "freezing",
    figures.freezing(frozen),
    frozen,
    caption="The second task needs only the top stages. With all five frozen, only its head learns, "
    "and nothing can be forgotten.",
    alt="As more stages are frozen, accuracy on the second task holds up and then falls, while "
    "accuracy on the first task rises.",
)
lab.judge("A3", "A3b")

# %% [markdown]
# Three frozen stages cost the second task <span data-record="A3.three">0.7</span> points, which is within the scatter
# between seeds. So the features that the first task left there are good enough for other classes. But
# freezing them hardly helps the *first* task either. The top stages still move, and they were the ones
# doing the harm.
#
# ## Other networks
#
# The paper finds the same in a VGG, which has no shortcuts and no BatchNorm, and in a DenseNet. We run
# a narrow version of each. We also run the VGG once at the paper's size: 32 pixels, all the images, and
# 30 epochs on each task.

# %% tags=["remove-input"]
networks = {
    "Narrow VGG": lab.run(experiments.VGG),
    "Narrow DenseNet": lab.run(experiments.DENSENET),
    "Paper's VGG": lab.run(experiments.PAPER_VGG),
}
lab.show(
    "networks",
    figures.dissections(networks),
    *networks.values(),
    caption="Three more networks on Split CIFAR-10. A reset from the top includes the VGG's two "
    "dense layers, and one from the bottom never does. So its two curves need not meet.",
    alt="For each network, CKA by stage above, and accuracy against the number of stages reset below.",
)
lab.judge("A1b", "A1c", "A1d")

# %% [markdown]
# All three forget. And in all three, as the top row shows, the deep stages change most. The large VGG is
# a single run, which is too few for a verdict.

# %% tags=["remove-input"]
lab.judge("A2b", "A2c", "A2d", "A2e")

# %% [markdown]
# The resets, in the bottom row, are less reliable.

# %% tags=["remove-input"]
lab.judge("A4b", "A4c", "A4d")

# %% [markdown]
# In the narrow VGG the top two stages recover only <span data-record="A4b.share">28%</span> of the drop. Size looks like the
# reason, since at the paper's size they recover <span data-record="A4d.share">77%</span>, though that is a single run.
#
# In the narrow DenseNet, a partial reset from either end does more harm than none. A hybrid asks stages
# that never trained together to work together, and nothing guarantees that they can. So a reset that
# succeeds locates the damage, and one that fails says little. Here the cause can be found.
#
# ## Statistics or weights?
#
# The ResNet and the DenseNet have BatchNorm, whose running statistics follow the second task's images with no help from a
# gradient. They could be doing the forgetting, and they could be what spoils a hybrid. So we measure them afresh: with
# $\theta_1$'s weights on the second task's images, and with $\theta_2$'s weights, or a hybrid's, on the first task's.

# %% tags=["remove-input"]
apart = lab.run(statistics.STATISTICS)
lab.show(
    "separation",
    figures.separation(apart),
    apart,
    caption="BatchNorm's statistics, taken apart from the weights. On the left, dots are seeds, "
    "and each drop is from θ₁ with its statistics also measured afresh. On the "
    "right, every hybrid has its statistics measured on 5,000 of the first task's images.",
    alt="For the ResNet and the DenseNet, bars of the drop from the statistics alone, the weights alone "
    "and both, beside accuracy against the number of stages reset.",
)
lab.judge("A26", "A26b", "A26c")

# %% [markdown]
# On this pair of tasks it is the weights that forget. The statistics alone cost <span data-record="A26.statistics">0.9 and 1.9</span> points in the two networks,
# and the weights alone <span data-record="A26.weights">18.8 and 16.3</span>. But the statistics do spoil the DenseNet's hybrids. Once they are measured afresh, its top two
# stages recover a little under half of the drop, which is nearer to the paper's picture.
#
# ## Other tasks
#
# New classes are one way for a task to change. Another is a *shift*, where the question stays and the
# inputs move. Here one head sorts CIFAR-100's images into five broad kinds. The first task shows it
# dolphins, apples, lamps, maples and bicycles; the second, whales, oranges, televisions, willows and
# motorcycles. We also split CIFAR-10 in two more ways, at random.

# %% tags=["remove-input"]
tasks = {"CIFAR-100 shift": lab.run(experiments.SHIFTED)}
tasks |= {f"Random split {i}": lab.run(each) for i, each in enumerate(experiments.SPLITS, 1)}
lab.show(
    "tasks",
    figures.dissections(tasks),
    *tasks.values(),
    caption="The ResNet on three more pairs of tasks. Under the shift both tasks share the head, "
    "which is never reset.",
    alt="For each pair of tasks, CKA by stage above, and accuracy against the number of stages reset "
    "below.",
)
lab.judge("A5a", "A5d", "A5b", "A5c", "A25")

# %% [markdown]
# Both random splits meet all three criteria. Under the shift, the deep stages again change most, and the
# lower ones can again be frozen. But resetting the top two recovers only <span data-record="A5c.share">10%</span> of the drop.
# We have not tested whether the cause is our choice of classes or our narrow network.
#
# ## Where we differ from the paper
#
# - Apart from the one VGG, our networks are narrow, see 16-pixel images, and train for a few epochs.
#   The second task's high learning rate stands in for the paper's many more steps. The `gpu` size has
#   the paper's networks and epochs, and we have not run it.
# - The learning rates, the DenseNet's depth and the details of each protocol are our choice. The
#   classes of the shift are from our memory of the paper, and we could not confirm them.
# - A reset restores BatchNorm's running statistics with the weights.
#
# ## Exercises
#
# **1.** Show that CKA cannot see a change that destroys the network's accuracy.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Reverse the order of the last stage's channels. The images are arranged exactly as they were,
# but the head now reads the wrong units.
from learndyn.probes import cka, record_layers

features = record_layers(before, old.x_test, "pool")["pool"]
for name, z in {"as they are": features, "reversed": features.flip(1)}.items():
    accuracy = evaluate(before.head, z, old.y_test, classes=old.classes).accuracy
    print(f"{name}: CKA {cka(features, z):.2f}, accuracy {accuracy:.0%}")

# %% [markdown]
# **2.** Reset every weight, but leave BatchNorm's running statistics as the second task left them. How
# much comes back?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Far from all of it. The statistics are part of the network, though no gradient moves them.
import copy

hybrid = copy.deepcopy(after)
hybrid.load_state_dict(dict(before.named_parameters()), strict=False)
print(f"weights alone: {score(hybrid):.0%}; with their statistics: {score(before):.0%}")

# %% [markdown]
# **3.** The figures above use the ResNet on CIFAR-10. Do the digits show the same pattern, when the
# whole study is run on them?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Yes. CKA falls from the bottom stage to the top, and resetting the top two recovers more than
# resetting the bottom two.
small = lab.run(experiments.DIGITS)
lab.show(
    "digit_layers",
    figures.dissection(small),
    small,
    caption="The same study in miniature. One seed, with 60 images of each digit.",
    alt="CKA by stage, and accuracy against the number of stages reset, for a tiny ResNet on digits.",
)
