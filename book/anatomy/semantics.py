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
# # A puzzle about similarity
#
# Which does more harm to an old task: a new one that resembles it, or one that does not? One can argue
# either way. A similar task wants the same features, and so has no reason to destroy them. But it also
# *uses* the same features, and so is the only kind that can.
#
# CIFAR-10 falls into animals and objects, which makes the question easy to ask. The paper asks it in
# two ways, and gets two opposite answers.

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
new_epochs = None  # Of the second task
new_rate = None  # Its learning rate
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.anatomy import CHAPTER
from learndyn.papers.anatomy.drawing import by_network
from learndyn.papers.anatomy.semantics import experiments, figures

lab = Lab(CHAPTER, "semantics", globals())

# %% [markdown]
# ## Two setups
#
# In both, the second task has a new head, and is either two animals (cat, horse) or two objects
# (airplane, automobile).
#
# | The first task | Its classes | The paper finds |
# |---|---|---|
# | Objects only | ship, truck | The *similar* task does less harm. |
# | Both kinds | ship, truck, deer, dog | The classes that are *similar* to the new ones suffer more. |
#
# We train the [large VGG](layers.ipynb#split-cifar-10) on all 5,000 images of each class, for 30 epochs a task. Each group is scored with
# all of the first task's classes competing.

# %% tags=["remove-input"]
vgg = lab.largest(experiments.VARIANTS["VGG"])
lab.show(
    "puzzle",
    figures.puzzle(vgg),
    vgg,
    caption="The puzzle, in a VGG. Bars are the mean drop in accuracy on the first task's classes, "
    "and dots are seeds.",
    alt="Two bar charts of the drop after new animals and after new objects, for a network that knew "
    "objects and for one that knew both kinds.",
)
lab.record("overlaps", vgg.result.overlap[0, 0].mean(axis=0), ".2f")
lab.judge("A10b", "A11c")

# %% [markdown]
# The first answer reproduces. On the left, the dissimilar task does nearly twice the harm of the similar one.
#
# The second reproduces in part. On the right, new objects harm the old objects far more than the old animals, in every seed. But after new animals the seeds disagree
# on which group suffers more, and on average it is the objects again. They may simply be the more fragile group, and
# [other classes](#does-it-generalise) will bear that out.
#
# ## The paper's resolution
#
# What counts is not whether *we* find two tasks similar, but whether the network does. Let the rows of
# $G_1$ and $G_2$ be its last-layer features for the two tasks' images, at $\theta_1$. Their *overlap* is
#
# $$
# \frac{\|G_1 G_2^\top\|^2}{\|G_1 G_1^\top\|\, \|G_2 G_2^\top\|}
# $$
#
# in the Frobenius norm. It is 1 if both tasks use the same directions to the same degree, and 0 if they use orthogonal
# ones. A network that has only seen ships and trucks has had no reason to give animals directions of
# their own. To it, a cat is an odd kind of truck. A network that knows both kinds keeps them apart.
#
# Here is that effect in a small MLP. It learns 0 against 1, alone or beside a third class that pools
# four other digits. We then show it 4s and 5s, which it has never seen.

# %%
from learndyn.continual import class_task, train
from learndyn.data import load
from learndyn.nets import MLP
from learndyn.probes import feature_overlap, record_layers

digits, size = load("digits"), {"examples": 200, "tests": 80, "shrink": 2}
sgd = {"learning_rate": 0.02, "batch_size": 20, "momentum": 0.9, "epochs": 10}
start = MLP((196, 32, 32, 3), seed=0).double()
old, new = (class_task(digits, classes, **size) for classes in (["0", "1"], ["4", "5"]))

features = {}
for name, classes in {"two classes": ["0", "1"], "with others": ["0", "1", "2+3+6+7"]}.items():
    model = train(start, [class_task(digits, classes, **size)], **sgd).model
    g1, g2 = (record_layers(model, task.x_test, "stage2")["stage2"] for task in (old, new))
    features[name] = g1
    print(f"{name}: overlap {feature_overlap(g1, g2):.2f}")

# %% [markdown]
# The paper proposes that forgetting is worst at *intermediate* overlap. On that account the first setup spans the
# range from high to intermediate, and the second from intermediate to low. Our measure gives this only weak support. In the large VGG's first setup it hardly separates
# the two second tasks, at <span data-record="overlaps">0.97 and 0.99</span>, though one does nearly twice the harm.
#
# The [next page](model.ipynb) tests the whole curve. But one prediction can be tested now. Give the first setup a third class of
# other things (birds, deer, dogs and frogs together), and it should set the new animals apart, and
# forget less. Beside the VGG we put the [narrow ResNet](layers.ipynb#smaller-networks), which has 750 images of each class.

# %% tags=["remove-input"]
resnet = lab.run(experiments.SEMANTICS)
networks = by_network(vgg, resnet)
lab.show(
    "other_class",
    figures.other_class(networks),
    *networks.values(),
    caption="A class of other things. The first task is still scored on ships against trucks.",
    alt="Bars of feature overlap and of the drop, with and without the third class, in two networks.",
)
lab.judge("A13c", "A13d", "A13", "A13b")

# %% [markdown]
# It does both, in both networks, but not in proportion. In the VGG the overlap falls from <span data-record="A13c.overlap">0.97</span> to <span data-record="A13c.other_overlap">0.34</span>, and the drop only from
# <span data-record="A13d.drop">22.8</span> points to <span data-record="A13d.other_drop">20.4</span>; in one seed it rises. In the ResNet the overlap falls less, and the drop goes from <span data-record="A13b.drop">16.7</span> to
# <span data-record="A13b.other_drop">7.7</span>. The third class also adds training data, which may help by itself.
#
# ## How much is BatchNorm?
#
# The narrow ResNet gives both of the paper's answers, and the second more cleanly than the VGG.

# %% tags=["remove-input"]
lab.show(
    "puzzle_resnet",
    figures.puzzle(resnet),
    resnet,
    caption="The puzzle, in a ResNet. On the right, each second task harms its own kind, and nearly "
    "spares the other.",
    alt="The same two bar charts. With both kinds known, the old animals drop most after new animals, "
    "and the old objects after new objects.",
)
lab.judge("A10", "A11a")

# %% [markdown]
# But the ResNet has BatchNorm, which the VGG lacks.
# BatchNorm keeps a running mean and variance of each channel, and uses them at test time. After the
# second task they describe *its* images, as the changed weights see them. To find what part they play, we make two hybrids. One has $\theta_1$'s
# weights, with $\theta_2$'s statistics swapped in. The other has $\theta_2$'s weights, with its statistics *redone*: measured afresh, as their mean over shuffled
# batches of the first task.

# %% tags=["remove-input"]
lab.show(
    "statistics",
    figures.statistics(resnet),
    resnet,
    caption="The second setup, taken apart. Panel (a) repeats the result above. In panel (c) the "
    "statistics are redone both before the second task and after it.",
    alt="Three bar charts of the drop on old animals and old objects: as trained, with the "
    "statistics swapped, and with them redone.",
)
lab.judge("A11b")

# %% [markdown]
# With the statistics redone, the second setup's pattern is gone: the
# weights harm both groups about equally, and if anything harm the *dissimilar* group more. And $\theta_2$'s statistics carry the pattern into $\theta_1$, though they reflect the changed weights as well as
# the new images. So in this network, "a new task harms its own kind" acts through BatchNorm's running statistics. The first setup is different:
# its gap is still <span data-record="A10.redone">6.2</span> points when the statistics are redone.
#
# ## Does it generalise?
#
# One choice of classes can be lucky, so we give the large VGG two more. In CIFAR-10, the old objects become airplanes and trucks, and the old animals birds and horses; the
# second tasks are deer and dogs, or automobiles and ships. In CIFAR-100, which has 500 images of each class, they are buses and tractors, and leopards and elephants; then wolves and camels, or pickup trucks and streetcars.

# %% tags=["remove-input"]
others = {name: lab.largest(experiments.VARIANTS[name]) for name in ("other classes", "CIFAR-100")}
lab.show(
    "other_data",
    figures.variants(others),
    *others.values(),
    caption="Each choice of classes gives one of the two answers. The paper's pattern is a taller "
    "left bar in the top row; and in the bottom row, each second task harming its own kind.",
    alt="Four bar charts. With other classes of CIFAR-10, new animals do the more harm, and the old "
    "animals suffer more after either task. On CIFAR-100, new objects do the more harm to old "
    "objects, and each task harms its own kind.",
)
lab.judge("A12c", "A12d")

# %% [markdown]
# With the other classes of CIFAR-10, the first answer is as clear as before. But in the second setup it is now the old *animals* that lose more after either task. So on CIFAR-10, which group is the more
# fragile depends on its classes, and that outweighs the similarity.
#
# On CIFAR-100 the second answer appears, on average, and the first *reverses* in every seed: a network that knows buses and tractors is harmed about twice as much by more vehicles as by animals. The paper's account
# allows this, since it goes by the network's similarity and not by ours. And these classes are our choice, so neither miss counts against it.
#
# We also repeat both setups in a narrow VGG and in a narrow DenseNet, and give the narrow ResNet those same two choices of classes.

# %% tags=["remove-input"]
variants = {name: lab.run(each) for name, each in experiments.VARIANTS.items()}
lab.show(
    "variants",
    figures.variants(variants),
    *variants.values(),
    caption="The puzzle in four narrow variants. The last two columns are of the ResNet.",
    alt="Eight bar charts of the drop after new animals and new objects.",
)
lab.judge("A12", "A12b")

# %% [markdown]
# The first answer is clear in the narrow VGG and the DenseNet. In the ResNet, with either further choice of classes, the gap is within the noise.
# The second answer recurs, on average, in every network that has BatchNorm. The narrow VGG *reverses* it after new animals, in every seed, as the ResNet's weights tended to do alone.
#
# **So the large VGG gives other answers.** The narrow runs alone would suggest that the second answer needs BatchNorm's statistics, and that with them it holds for any classes. The large VGG has no BatchNorm, and
# gives that answer on one of our three choices of classes.
#
# ## Where we differ from the paper
#
# - Only the VGG has been run at the paper's size, with three seeds. The length and the rates of its training are our choice.
# - We know the paper's signs and not its numbers, so the criteria ask for the signs.
# - The second setup's new classes, the pooled class's members and both further sets of classes are our
#   choice.
# - Taking BatchNorm's statistics apart from the weights is our addition.
#
# ## Exercises
#
# **1.** Why does a network that knows two classes see every task as alike? Count the directions that its
# features use.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Two directions hold nearly everything, one for each class. Any other image has to land in that
# plane too, unless a further class has opened a further direction.
import torch

power = torch.linalg.svdvals(features["two classes"]) ** 2
print("shares of the first four directions:", *(f"{s:.0%}" for s in power[:4] / power.sum()))

# %% [markdown]
# **2.** Run the first setup on digits, where CIFAR-10's labels stand for the digits of the same number.
# "Animals" and "objects" then mean nothing. Do the two second tasks do equal harm?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# No. Any two tasks differ in the harm that they do, which is why A12 asks for the same sign again
# with other classes.
small = lab.run(experiments.DIGITS)
lab.show(
    "digit_semantics",
    figures.puzzle(small),
    small,
    caption="A control with no meaning. The first task is 8 against 9, the “animals” are 3 and 7, "
    "and the “objects” 0 and 1. One seed.",
    alt="Two bars: the drop on the first pair of digits after each of two other pairs.",
)
