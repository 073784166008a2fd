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
from learndyn.papers.anatomy.drawing import by_network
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
# The inner product sums over all the entries, and the norm is the Frobenius norm that goes with it. CKA is 1 if the stage arranges the images as it did before, up to a rotation and a scale.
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
# The real experiment uses a VGG of the paper's size, which we call the *large* one. Each of its five stages is two
# convolutions and a pooling, with 16 to 128 channels, and two dense layers lie between them and the head. It has no shortcuts
# and no BatchNorm. The first task is airplane, automobile, bird, cat and deer, and the second is the other five classes.
# Each has 25,000 images of 32 pixels, and gets 30 epochs.

# %% tags=["remove-input"]
vgg = lab.largest(experiments.VGG)
lab.show(
    "where",
    figures.dissection(vgg),
    vgg,
    caption="Forgetting is concentrated near the output. A VGG on Split CIFAR-10, before and "
    "after its second task. A reset from the top includes the two dense layers, and one from the "
    "bottom never does. Bars are one standard deviation over seeds.",
    alt="CKA falls from the first stage to the fifth. Resetting stages from the top restores "
    "accuracy quickly, and resetting them from the bottom does so only once it reaches the fourth.",
)
lab.judge("A1b", "A2b", "A4b")

# %% [markdown]
# The two measurements agree. The bottom stages have changed least, and resetting the bottom two brings back almost nothing.
# The top two account for <span data-record="A4b.share">68%</span> of the drop. From either end, the largest step comes with stage 4. The dense layers go back with the top, but they are not what
# forgets: with all five stages reset from the bottom, the dense layers of $\theta_2$ serve the first task as well as those of $\theta_1$ did.
#
# ## Not letting stages move
#
# If the lower stages change so little, perhaps they need not train at all. We *freeze* the bottom $k$
# stages, and learn the second task with the rest.

# %% tags=["remove-input"]
frozen = lab.largest(experiments.FREEZING)
lab.show(
    "freezing",
    figures.freezing(frozen),
    frozen,
    caption="The second task needs the top stages most. With all five frozen, only the VGG's dense "
    "layers and the new head learn, and little is forgotten.",
    alt="As more stages are frozen, accuracy on the second task falls, slowly at first and then "
    "faster, while accuracy on the first task rises.",
)
lab.judge("A3", "A3b")

# %% [markdown]
# As the paper argues, the top matters most: each stage costs more to freeze than the one below it. But the lower stages are not free. Three of them cost the second task
# <span data-record="A3.three">6.3</span> points, where all five cost <span data-record="A3.five">21.1</span>. Our limit for "little", set before these runs, is three points, and only the bottom stage stays within it.
#
# **The smaller run gives another answer.** In the narrow ResNet, [below](#smaller-networks), three stages cost only <span data-record="A3.small.three">0.7</span> points. Its second task has a fifth of
# the images and less than a third of the epochs, and so may have less to teach them.
#
# Freezing the lower stages does little for the *first* task. The top stages still move, and they were the ones doing the harm.
#
# ## A network with shortcuts
#
# The paper also finds the forgetting near the top of a ResNet. Our *large* one begins with a single convolution, and each later stage is two residual blocks, with 32 to 256 channels.
# It has the VGG's tasks and epochs, at three times the learning rate. No dense layer lies between its stages and its head.
#
# It also has BatchNorm. Where a card says that the running statistics are *redone*, we have measured them afresh on the first task's images.

# %% tags=["remove-input"]
resnet = lab.largest(experiments.RESNET)
lab.show(
    "resnet",
    figures.dissection(resnet),
    resnet,
    caption="The same study in a ResNet. Here too, the top two stages do most of the forgetting.",
    alt="CKA falls from the first stage to the fifth. Resetting two stages from the top restores "
    "most of the accuracy, and resetting two from the bottom restores none.",
)
lab.judge("A1", "A2", "A4")

# %% [markdown]
# The damage is more local still. The top two stages account for <span data-record="A4.share">89%</span> of the drop, and the last alone for more than half. Resetting
# the bottom two again brings back nothing. Redoing the statistics hardly helps, so it is the weights that have forgotten.
#
# The curve from the top has a dip: in every seed, resetting three stages does a little worse than resetting two. A hybrid asks stages
# that never trained together to work together, and nothing guarantees that they can.
#
# ## A densely connected network
#
# The paper's third network is a DenseNet. Our *large* one also begins with a single convolution. Each later stage is a block of six layers, and each layer reads all the
# channels before it in the block and adds 12 more. It has BatchNorm, and trains as the ResNet does.

# %% tags=["remove-input"]
densenet = lab.largest(experiments.DENSENET)
lab.show(
    "densenet",
    figures.dissection(densenet),
    densenet,
    caption="The same study in a DenseNet. The top stages again do most of the forgetting, but the "
    "resets vary more from seed to seed.",
    alt="CKA falls from the first stage to the fifth. Resetting stages from the top restores "
    "accuracy steadily, and resetting up to three from the bottom restores none.",
)
lab.judge("A1c", "A2c", "A4c")

# %% [markdown]
# The top two stages recover <span data-record="A4c.share">56%</span> of the drop. That is less than in the other networks, and one of the three seeds alone would
# miss the criterion. [Below](#statistics-or-weights) we find that BatchNorm's statistics hold these hybrids back.
#
# So the three large networks agree on where the change lies. At the other end, their first stage hardly moves.

# %% tags=["remove-input"]
lab.judge("A2e")

# %% [markdown]
# ## Smaller networks
#
# One seed of the large ResNet or DenseNet takes a core for hours. A *narrow* network takes minutes: it has a fraction of the channels, and trains on images
# shrunk to 16 pixels, for a few epochs, with 5,000 images in the second task. What does that economy cost?

# %% tags=["remove-input"]
narrow = [lab.run(each) for each in (experiments.VGG, experiments.RESNET, experiments.DENSENET)]
lab.show(
    "networks",
    figures.dissections(by_network(*narrow)),
    *narrow,
    caption="Three narrow networks on Split CIFAR-10. CKA falls with depth in all of them, but "
    "only in the ResNet do the top two stages recover most of the drop. The VGG's dense layers "
    "are reset only from the top, so its two curves end apart.",
    alt="For each network, CKA by stage above, and accuracy against the number of stages reset below.",
)

# %% [markdown]
# All three forget. And in all three, as the top row shows, the deep stages change most. The resets, in the bottom row, are less reliable.
#
# **The narrow VGG gives another answer.** Its top two stages recover only <span data-record="A4b.small.share">28%</span> of the drop,
# against the large one's <span data-record="A4b.share">68%</span>. From the narrow run alone, we would have doubted the paper wrongly.
# It also learns its second task at three times the rate, so width may not be the cause.
#
# In the narrow ResNet the top two recover <span data-record="A4.small.share">70%</span>, so its verdict is the large one's. But resetting its bottom two makes matters *worse*, as in the narrow VGG.
#
# **The narrow DenseNet gives another answer too.** There a partial reset from either end does more harm than none. So a reset that
# succeeds locates the damage, and one that fails says little. In the networks with BatchNorm, there is one cause of failure that we can remove.
#
# ## Statistics or weights?
#
# BatchNorm's running statistics follow the second task's images with no help from a
# gradient. They could be doing the forgetting, and they could be what spoils a hybrid. So we redo them: with
# $\theta_1$'s weights on the second task's images, and with $\theta_2$'s weights, or a hybrid's, on the first task's. We do so in the large ResNet and DenseNet.

# %% tags=["remove-input"]
apart = lab.largest(statistics.STATISTICS)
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
# On this pair of tasks it is the weights that forget. The statistics alone cost <span data-record="A26.statistics">1.5 and 1.8</span> points in the two networks,
# and the weights alone <span data-record="A26.weights">21.4 and 26.7</span>. The narrow networks agree.
#
# But the statistics do spoil the DenseNet's hybrids. Once they are measured afresh, the top two stages recover <span data-record="A26c.share">95% and 87%</span> of the drop in the ResNet
# and the DenseNet, and the dips in both networks' curves are gone. In the narrow ones the top two recover <span data-record="A26c.small.share">72% and 44%</span>, so even the narrow DenseNet's top reset then helps.
#
# ## Other tasks
#
# New classes are one way for a task to change. Another is a *shift*, where the question stays and the
# inputs move. Here one head sorts CIFAR-100's images into five broad kinds. The first task shows it
# dolphins, apples, lamps, maples and bicycles; the second, whales, oranges, televisions, willows and
# motorcycles. Each task has 2,500 images, on which the large VGG trains for 60 epochs.

# %% tags=["remove-input"]
shifts = by_network(lab.largest(experiments.SHIFTED), lab.run(experiments.SHIFTED))
lab.show(
    "shift",
    figures.dissections(shifts),
    *shifts.values(),
    caption="A shift within CIFAR-100. The reset from the top does little in either network. Both tasks "
    "share the head, which is never reset.",
    alt="For each network, CKA falls with the stage. Resetting two or three stages from the top "
    "brings back little accuracy.",
)
lab.judge("A5a", "A5d", "A5c", "A5b")

# %% [markdown]
# Under the shift, the deep stages again change most. But the harm is no longer confined to them. Resetting the top two recovers
# only <span data-record="A5c.share">9%</span> of the drop, as it recovers <span data-record="A5c.small.share">10%</span> in the narrow ResNet, so size does not explain this miss. In the large VGG a reset
# from the bottom does at least as well as one from the top.
#
# Freezing again costs more in the large run: three stages take <span data-record="A5b.three">5.1</span> points from the second task, against <span data-record="A5b.small.three">1.1</span> in the
# narrow ResNet. Neither miss counts against the paper, since the classes and the learning rate are our guess.
#
# Finally, the first five classes of CIFAR-10 might be a lucky choice. So we split it in two more ways, at random.

# %% tags=["remove-input"]
splits = {f"Random split {i}": lab.largest(each) for i, each in enumerate(experiments.SPLITS, 1)}
lab.show(
    "tasks",
    figures.dissections(splits),
    *splits.values(),
    caption="The VGG on two more splits of CIFAR-10. Both meet all three criteria.",
    alt="For each split, CKA by stage above, and accuracy against the number of stages reset below.",
)
lab.judge("A25")

# %% [markdown]
# The choice of classes changes how much is forgotten: the drops are <span data-record="A25.drop">32.9 and 22.0</span> points. It does not change where. The top two stages recover
# <span data-record="A25.share">51% and 68%</span> of them, much as they recover <span data-record="A25.small.share">51% and 71%</span> in the narrow ResNet.
#
# ## The large VGG on another processor
#
# A long run amplifies rounding, so the same seed ends elsewhere on other hardware. We trained the large VGG's first seed on a
# second kind of processor too, with torch's own convolutions in place of [Winograd's](../guide/speed/anatomy.md#precision), and measured CKA on
# 2,000 images in place of 5,000. One run is too few for a verdict, but it meets all three criteria.

# %% tags=["remove-input"]
lab.judge("A1d", "A2d", "A4d")

# %% [markdown]
# ## Training in bfloat16
#
# Where the hardware allows, the `gpu` size trains in [bfloat16](../guide/speed/anatomy.md#precision). That format keeps 8 significant bits of
# each number, where float32 keeps 24. The weights and every measurement stay in float32, but each step is far coarser. Could that change a finding?
# We repeated the large VGG's study in bfloat16, from the same seeds.

# %% tags=["remove-input"]
precisions = {"In float32": vgg, "In bfloat16": lab.largest(experiments.VGG_BFLOAT16)}
lab.show(
    "precision",
    figures.dissections(precisions),
    *precisions.values(),
    caption="The VGG at two precisions, each on a different kind of processor. Both the similarities "
    "and the resets agree closely.",
    alt="For each precision, CKA falls with the stage, and resetting from the top brings back more "
    "accuracy than resetting from the bottom.",
)
lab.judge("A27")

# %% [markdown]
# The findings are the same. In float32 and in bfloat16, the first task drops by <span data-record="A27.drop">22.3 and 21.4</span> points, stage 5's CKA is <span data-record="A27.last">0.71 and 0.72</span>,
# and the top two stages recover <span data-record="A27.share">68% and 68%</span> of the drop. Each of these differs more from seed to seed than between the precisions.
#
# **The smaller run is less clear.** The narrow VGG's top two stages recover <span data-record="A27.small.share">28% and 34%</span> at the two precisions, a little short of the limit in A4b. One pair of seeds
# just reaches that limit in bfloat16, and so those trials disagree. Its stage 5 also ends with a lower CKA in bfloat16, which was emulated in that run: <span data-record="A27.small.last">0.53 and 0.37</span>. The large run has no such gap.
#
# This check covers no network with BatchNorm. The only other results that were trained in bfloat16 are the large VGG's on the two random splits.
# To repeat the check on hardware that has the format, run the `gpu` size with `vgg.precision` set to `full`, or both runs will use bfloat16.
#
# ## Where we differ from the paper
#
# - In narrow runs, the second task's high learning rate stands in for the paper's many more steps.
# - Our large runs of freezing, of the shift and of the random splits are of the VGG alone, and the smaller runs on those cards are of the
#   narrow ResNet. So they differ in kind as well as in size.
# - The learning rates, the DenseNet's depth and the details of each protocol are our choice. The
#   classes of the shift are from our memory of the paper, and we could not confirm them.
# - A reset restores BatchNorm's running statistics with the weights, and a frozen stage keeps them.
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
# Far from all of it. The statistics are part of the network, though no gradient moves them. These
# ones describe other weights, so they do more harm than the second task's images alone would.
import copy

hybrid = copy.deepcopy(after)
hybrid.load_state_dict(dict(before.named_parameters()), strict=False)
print(f"With θ₂'s statistics: {score(hybrid):.0%}; with their own: {score(before):.0%}")

# %% [markdown]
# **3.** The figures above use photographs. Do the digits show the same pattern, when the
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
