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
# # What the remedies protect
#
# Two remedies for forgetting are in wide use, and they seem to have nothing in common. *Replay* mixes
# old examples into the new task's batches. *Elastic weight consolidation*, EWC, keeps no examples, and
# ties each weight to its old value. Neither is told anything about layers.
#
# If forgetting [happens near the output](layers.ipynb), then whatever prevents it must act there. This
# page checks that prediction, and then looks for a difference between the two.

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
fractions = None  # The shares of each batch that are replayed
strengths = None  # EWC's values of λ
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.anatomy import CHAPTER
from learndyn.papers.anatomy.remedies import experiments, figures, fisher

lab = Lab(CHAPTER, "remedies", globals())

# %% [markdown]
# ## The two methods
#
# With replay, a share $\rho$ of every batch comes from the first task, and goes to that task's head.
# With EWC, the second task's loss becomes
#
# $$
# \mathcal L_2(w) + \frac\lambda2 \sum_i F_i\, (w_i - w_i^{\rm old})^2, \qquad
# F_i = \Big\langle \Big( \frac{\partial \ln p(y \mid x)}{\partial w_i} \Big)^2 \Big\rangle .
# $$
#
# The *Fisher information* $F_i$ is averaged over the first task's images, with labels drawn from the
# network's own prediction. It is large for a weight to which those predictions are sensitive.
#
# A plain gradient step on that penalty, at the learning rate $\eta$, is unstable once $\eta \lambda F_i$ is large, and some $F_i$ are
# huge. So we take the step on $\mathcal L_2$ alone, and then divide $w_i - w_i^{\rm old}$ by
# $1 + \eta \lambda F_i / (1 - \mu)$, where $\mu$ is the momentum. This comes to rest at the same
# weights, and is stable at any $\lambda$.

# %%
from learndyn.continual import EWC, Replay, class_task, train
from learndyn.data import load
from learndyn.nets import ResNet
from learndyn.probes import cka_by_layer

digits, size = load("digits"), {"examples": 100, "tests": 40, "shrink": 2}
old = class_task(digits, ["0", "1", "2", "3", "4"], **size)
new = class_task(digits, ["5", "6", "7", "8", "9"], first_output=5, **size)
sgd = {"batch_size": 25, "momentum": 0.9, "epochs": 3}
start = ResNet(10, width=0.125, blocks=1, channels=1, seed=0).double()
before = train(start, [old], learning_rate=0.03, **sgd).model

methods = {
    "no remedy": "naive",
    "replay": Replay(capacity=500, fraction=0.25),
    "EWC": EWC(strength=30, fisher="sampled", examples=100, implicit=True),
}
for name, method in methods.items():
    run = train(before, [old, new], method, pretrained=True, learning_rate=0.03, **sgd)
    low, high = cka_by_layer(before, run.model, old.x_test, ["stage1", "stage5"]).values()
    first, second = run.accuracy[-1]
    print(f"{name:>9}: tasks {first:.0%} and {second:.0%}; CKA {low:.2f} low, {high:.2f} high")

# %% [markdown]
# ## Stage by stage
#
# Now Split CIFAR-10, with each remedy at several strengths. First comes replay, in the
# [large VGG](layers.ipynb#split-cifar-10). It draws on 5,000 of the first task's images.

# %% tags=["remove-input"]
replay = lab.largest(experiments.REPLAY)
lab.show(
    "replay",
    figures.protection(replay),
    replay,
    caption="Replay steadies the top stages. Bars are one standard deviation over seeds.",
    alt="As the replayed share grows, the first task's accuracy rises, and CKA rises most at the "
    "deepest stage.",
)
lab.judge("A6")

# %% [markdown]
# Replay acts where the prediction says. At $\rho = 0.25$ it raises the top stage's CKA by <span data-record="A6.last">+0.14</span>, and wins back
# <span data-record="A6.gain">20.2</span> points, while the second task changes by only <span data-record="A6.other">−1.4</span>. Most of that comes with the smallest share already. The bottom stage had little to gain, so part of the pattern
# was bound to appear. The [narrow ResNet](layers.ipynb#smaller-networks) agrees.
#
# Next is EWC, in the same VGG.

# %% tags=["remove-input"]
ewc = lab.largest(experiments.CONSOLIDATION)
lab.show(
    "ewc",
    figures.protection(ewc),
    ewc,
    caption="EWC steadies the top stages too. At the greatest strength it holds all five nearly "
    "still. The second task pays at every strength.",
    alt="As EWC's strength grows, the first task's accuracy rises, the second's falls, and CKA "
    "approaches 1 at every stage.",
)
lab.judge("A7")

# %% [markdown]
# At $\lambda = 30$ the top stage's CKA rises by <span data-record="A7.last">+0.12</span>, and the first task gains <span data-record="A7.gain">6.6</span> points. But the second changes by
# <span data-record="A7.other">−6.5</span>, so this is a trade. The seeds gain 3.0, 6.0 and 10.7, so without the third the mean is under our threshold of five. At $\lambda = 1000$ the effect
# is plain in every seed. The card stays with 30, which we had fixed beforehand.
#
# So in this network replay is much the better bargain. In the narrow ResNet, EWC at that strength wins back <span data-record="A7.small.gain">16.3</span> points, against replay's <span data-record="A6.small.gain">13.2</span>.
# In both networks, replay helps while the top stage still changes a good deal. EWC helps as much only when it lets that stage change much less.
#
# ## Under a shift, at the paper's size
#
# We repeat both remedies in the large VGG, under the [shift within CIFAR-100](layers.ipynb#other-tasks), where the two tasks share a head.
# Replay can draw on all 2,500 of the first task's images.

# %% tags=["remove-input"]
shift_replay = lab.largest(experiments.SHIFTED_REPLAY)
lab.show(
    "shift_replay",
    figures.protection(shift_replay),
    shift_replay,
    caption="Replay under a shift. Even a small share brings back most of the first task.",
    alt="The first task's accuracy and the deep stages' CKA rise sharply at the smallest replayed "
    "share, and little more after it.",
)
lab.judge("A6b")

# %% tags=["remove-input"]
shift_ewc = lab.largest(experiments.SHIFTED_CONSOLIDATION)
lab.show(
    "shift_ewc",
    figures.protection(shift_ewc),
    shift_ewc,
    caption="EWC under a shift. The bars are long because the seeds differ widely even without "
    "EWC, and it acts in only one of the three.",
    alt="Accuracy and CKA change little with EWC's strength, and vary widely between seeds.",
)
lab.judge("A7b")

# %% [markdown]
# Replay again steadies the deep stages. At $\rho = 0.25$ it changes the second task by <span data-record="A6b.other">−4.5</span> points, and wins back <span data-record="A6b.gain">14.5</span> on the first.
# **For EWC, the large run gives another answer.** At $\lambda = 30$ it wins back
# <span data-record="A7b.gain">4.1</span> points, against <span data-record="A7b.small.gain">10.3</span> in the narrow ResNet under the same shift. In two of the three seeds, even the greatest strength leaves CKA about as low as without EWC.
#
# ## Which weights does EWC hold?
#
# Every weight has the same $\lambda$, so $F_i$ alone decides which are held. Here is its typical size in each stage.

# %% tags=["remove-input"]
sources = {"Split CIFAR-10": fisher.FISHER, "The shift": fisher.SHIFTED_FISHER}
held = {name: [lab.largest(each), lab.run(each)] for name, each in sources.items()}
lab.show(
    "fisher",
    figures.importance(held),
    *(run for runs in held.values() for run in runs),
    caption="EWC holds the top most loosely. Each line is one seed's network after the first task. "
    "Here F is summed over all labels, in place of drawing one, on the 500 images that EWC uses.",
    alt="On a logarithmic axis, the median Fisher information falls from stage 1 to stage 5, and "
    "further in the VGG's dense layers. Under the shift, two of the VGG's seeds lie far below the third.",
)

# %% [markdown]
# $F$ falls steeply with depth. The few weights of a low stage touch every prediction, while most of the many at the top matter little one by one. So EWC
# grips the stages that forget least, and reaches the top only at a strength that has already fixed the bottom. In the large VGG, a typical weight of the dense layers
# is held over ten thousand times more loosely than one of stage 1.
#
# Panel (b) shows the likely reason why EWC did so little under the shift. After 60 epochs, two of the networks classify their training images with near certainty.
# Any other label is then very unlikely, and the predicted one has a gradient close to zero. Their $F$ is some tens or hundreds of times below the third network's, and one
# drawn label for each image will usually miss most of what is left. The third network still makes some errors, and it is the one in which EWC acts. If you use EWC on a model that fits its data perfectly,
# look at the size of $F$ before you choose $\lambda$.
#
# ## Reuse, or keep apart?
#
# There are two ways to leave an old representation alone. The new task can *reuse* the old features as
# they are, or it can be stored in directions that the old task does not use. The paper tells them apart
# in the last layer. Let the columns of $U$ and $V$ be the top $k$ principal directions of two sets of
# features. Their *subspace similarity*
#
# $$
# S = \frac1k \, \|U^\top V\|^2
# $$
#
# is 1 if they span the same subspace, and 0 if the two are orthogonal; the norm is Frobenius's. We take $k = 4$, which is as many
# directions as five classes need. Unlike CKA, $S$ does notice a rotation of the units. We return to Split CIFAR-10.

# %% tags=["remove-input"]
compared = replay, ewc, lab.run(experiments.REPLAY), lab.run(experiments.CONSOLIDATION)
lab.show(
    "subspaces",
    figures.subspaces(*compared),
    *compared,
    caption="Which directions the tasks use. Each curve compares two sets of last-layer features, "
    "from before the second task or after it. Unrelated subspaces would score about 0.06 among the "
    "narrow ResNet's 64 units, and 0.004 among the large VGG's 1,024.",
    alt="Three subspace similarities against the strength of replay and of EWC.",
)
lab.judge("A8", "A8b", "A9", "A9b")

# %% [markdown]
# With no remedy, the first task's features keep only <span data-record="A8.plain">0.57</span> of their old subspace in the large VGG, and <span data-record="A8.small.plain">0.49</span> in the narrow ResNet.
# The paper's two strategies both appear, but each in one of our two networks.
#
# **Replay keeps the tasks apart in the large VGG.** At $\rho = 0.25$ the similarity of their subspaces falls from <span data-record="A9b.shared">0.91</span> to <span data-record="A9b.replay">0.68</span>, and it falls in every seed. The second task also uses less of
# the first's old directions. That is the paper's direction, though the subspaces are still far from orthogonal. Under the shift, whose tasks share a head, replay does not part them. In the narrow ResNet the similarity stays at <span data-record="A9b.small.replay">0.91</span>, so that run alone would have led us to doubt the paper.
#
# **EWC makes the second task reuse the first's features in the narrow ResNet.** It protects the old subspace, and the second task moves into it. But at $\lambda = 30$ the large VGG keeps *less* of that subspace, <span data-record="A8.helped">0.45</span>, and the second task uses less of it. Its last layer
# lies two dense layers above stage 5, and those are the weights that EWC leaves nearly free. With the stages held, they presumably do more of the second task's learning.
# At $\lambda = 1000$ it keeps about as much as without EWC, and the two tasks move apart, as they do under replay.
#
# ## Where we differ from the paper
#
# - We do not know the paper's strengths, buffer size or $k$. Those here are our choice.
# - Of the paper's three networks, only the VGG has had these remedies at its full size.
# - The stable form of EWC's step is ours. Its Fisher information comes from 500 images.
#
# ## Exercises
#
# **1.** Show that dividing by $1 + \eta \lambda F$ after each step comes to rest at the penalised
# minimum. Take one weight, no momentum, $w^{\rm old} = 0$ and $\mathcal L_2 = \frac12 (w - 1)^2$.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# At rest, w (1 + ηλF) = w − η (w − 1), so w = 1 / (1 + λF) whatever η is. The plain step multiplies
# the distance from there by 1 − η (1 + λF), which is −9.1 here.
rate, stiffness, stable, plain = 0.1, 100.0, 0.0, 0.0
for _ in range(20):
    stable = (stable - rate * (stable - 1)) / (1 + rate * stiffness)
    plain -= rate * (plain - 1 + stiffness * plain)
print(f"minimum {1 / (1 + stiffness):.4f}, stable form {stable:.4f}, plain form {plain:.0e}")

# %% [markdown]
# **2.** How much does a quarter of each batch buy on the digits? Set `fractions` to try less.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# A few points on the first task, at about the same cost to the second. The top stage changes a
# little less. With one seed and so few images, neither difference is firm.
small = lab.run(experiments.DIGITS)
lab.show(
    "digit_replay",
    figures.protection(small),
    small,
    caption="Replay in miniature. One seed, with 60 images of each digit.",
    alt="Accuracy and CKA by stage with and without replay, for a tiny ResNet on digits.",
)
