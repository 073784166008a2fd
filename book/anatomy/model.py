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
# # A model with frozen features
#
# The lower stages [hardly move](layers.ipynb) during a second task. Take that to its limit, and let
# nothing learn but the last layer. What is left can be solved exactly, and it says which property of
# two tasks allows one to harm the other.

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
degrees = None  # The angles by which the new task's features are turned
shifts = None  # The distances, in pixels, by which digits are moved
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.anatomy import CHAPTER
from learndyn.papers.anatomy.model import figures, mixup
from learndyn.papers.anatomy.model.rotation import ROTATION
from learndyn.papers.anatomy.model.shifted import SHIFTS

lab = Lab(CHAPTER, "model", globals())

# %% [markdown]
# ## One step
#
# Let the rows of $G_1$ be the features of the old task's test images, and those of $G_2$ the features of
# the new task's $P$ training images. The logits are $f_1 = G_1 W$ and $f_2 = G_2 W$. With one-hot labels
# $Y$, the gradient of the new task's mean cross-entropy in its logits is
# $D = (\mathrm{softmax}(f_2) - Y) / P$. A step at the learning rate $\eta$ changes $W$ by $-\eta\, G_2^\top D$, and so
#
# $$
# \Delta f_1 = -\eta\, \Theta D, \qquad \Theta = G_1 G_2^\top .
# $$
#
# The new task's errors reach the old task only through $\Theta$, the *overlap kernel*. Its entry for an
# old image and a new one is the dot product of their features. By the Cauchy–Schwarz inequality, logit
# $k$ of the old image $x$ moves by at most
#
# $$
# |\Delta f_1(x, k)| \le \eta\, \|\Theta(x, \cdot)\|\, \|D(\cdot, k)\| .
# $$
#
# So overlap is *necessary* for forgetting. It is not sufficient, since $D$ is small if the new task is
# solved already, and the change may even help. Steps add up, so over a whole run
# $f_1(t) = c\, f_1(0) + \Theta A$ for some matrix $A$. The factor $c$ is 1 unless there is weight decay.

# %%
import numpy as np

from learndyn.theory.frozen import rotate_features, train_readout

rng = np.random.default_rng(0)
old, new = rng.normal(size=(2, 200, 10))  # Both tasks use the same ten features,
old_labels, new_labels = old[:, 0] > 0, new[:, 1] > new[:, 0]  # and they disagree.
readout = train_readout(old, old, old_labels, np.zeros((10, 2)), steps=100).readout

for angle in (0, 60, 80, 90):
    g1, g2, w = rotate_features(old, new, readout, np.radians(angle))
    run = train_readout(g1, g2, new_labels, w, steps=300)
    accuracy = np.mean(run.old_logits.argmax(axis=1) == old_labels)
    overlap, moved = np.linalg.norm(g1 @ g2.T), np.linalg.norm(run.readout - w)
    print(f"{angle:2}°: ‖Θ‖ = {overlap:3.0f}, ‖ΔW‖ = {moved:4.1f}, old accuracy {accuracy:.0%}")

# %% [markdown]
# `rotate_features` gives the feature space a second, unused half, and turns the new task into it by the
# angle $\varphi$:
#
# $$
# G_1 \to (G_1,\; 0), \qquad G_2 \to (\cos\varphi\; G_2,\; \sin\varphi\; G_2) .
# $$
#
# This multiplies $\Theta$ by $\cos\varphi$. It leaves $G_2 G_2^\top$ alone, so the new task is exactly
# as easy as it was.
#
# ## Two heads
#
# With a head $h_i$ for each task, something below the heads must learn, or nothing could be forgotten. Put a
# shared layer $M$ there, so that $f_i = G_i M h_i$. The same algebra gives
#
# $$
# \Delta f_1 = -\eta\, \Theta D\, h_2^\top h_1 .
# $$
#
# Now there are two ways to be safe: orthogonal features, or orthogonal heads. If a ReLU follows $M$, let
# $B_1$ and $B_2$ mark which of its units are active for each image. Then, until a unit changes sign,
#
# $$
# \Delta f_1 = -\eta\, \big[ \big( \Theta\, ((D h_2^\top) \circ B_2) \big) \circ B_1 \big]\, h_1 ,
# $$
#
# where $\circ$ multiplies entry by entry. We check each formula against autograd, with the one
# [further down](#intermediate-similarity).

# %% tags=["remove-input"]
lab.judge("A15")

# %% [markdown]
# ## Turning real features
#
# We train a VGG of the paper's size on all 10,000 automobiles and airplanes, and freeze all but its head. That same head then
# learns cats against horses, from features that we have turned by $\varphi$. An image's *margin* is its
# right logit less its wrong one.

# %% tags=["remove-input"]
turned = lab.largest(ROTATION)
lab.slider(
    "rotation",
    lambda index: figures.rotation(turned, index),
    {"angle": [f"{angle:g}°" for angle in turned.settings.degrees]},
    turned,
    caption="Turn the new task away, and the old one is spared. Panel (a) has 200 images of the "
    "first seed; one on the diagonal is unaffected. In panel (b), “padded” is the rotation of "
    "the formula, and “paired” turns within the features' own space. They nearly coincide. The "
    "vertical line marks the slider's angle.",
    alt="A scatter of old test images' margins before and after the second task, which collapses onto "
    "the diagonal as the angle reaches 90 degrees.",
)
lab.record("new_loss", turned.result.new_loss[0, :, 0, -1].mean(), ".2f")
lab.judge("A16", "A17")

# %% [markdown]
# At 0° the new task flattens the old margins almost to nothing, though most keep their sign.
# These features serve the new task poorly: at every angle its loss ends at <span data-record="new_loss">0.64</span>, where
# a guess has $\ln 2 = 0.69$. At 90° the readout still moves a long way. Yet no old logit
# changes by more than rounding. So the distance that weights travel says nothing, by itself, about
# forgetting. The [connectivity chapter](../connectivity/lines.ipynb) finds the same in networks that learn
# their features.
#
# ## Intermediate similarity
#
# Rotation changes only the overlap, and the old logits then move steadily less. The old accuracy is safe from about 30°. Between real tasks two things
# change together. A task that is nearly the old one has a large $\Theta$, but a small $D$. A very
# different one has a large $D$, but a small $\Theta$. The product can peak in between.
#
# The smallest example is ours. A linear model with two weights starts at zero, and its target is the model with weights $(a, b)$. It learns from the
# single input $(1, 0)$. It ends at $(a, 0)$. On the next input, $(\cos\varphi, \sin\varphi)$, it is
# wrong by $b \sin\varphi$. It corrects that by moving along the new input, which changes its first
# weight by $b \sin\varphi \cos\varphi$. So the first task's squared error becomes
#
# $$
# b^2 \sin^2\varphi\, \cos^2\varphi ,
# $$
#
# which is largest at 45°.
#
# To look for this peak on CIFAR-10, the paper blends two tasks by *mixup*. In our version, each image of the second task
# is $(1 - \lambda)\, x_1 + \lambda\, x_2$, for an image $x_1$ of an old class and an image $x_2$ of a new
# one, and its label is mixed likewise. At $\lambda = 0$ the second task is those old classes again, with a new head.
# The drop is measured on them. The network is the [large VGG](layers.ipynb#split-cifar-10). Each task has 2,500 images of a class, which is half of what CIFAR-10 has, so that
# the second task's images are all unseen.
#
# We also run the frozen-feature model on that network's features. It keeps the old head, gives each image the label of its larger part, and is scored on
# the two mixed classes alone. Below the drops we plot the [overlap](semantics.ipynb#the-papers-resolution) of the two tasks' features, which is $\|\Theta\|^2$ scaled to lie between 0 and 1.

# %% tags=["remove-input"]
paths = {
    "Four old classes": mixup.MIXUP,
    "Two": mixup.TWO_CLASS_MIXUP,
    "Two, and others": mixup.OTHER_MIXUP,
}
large = {name: lab.largest(path) for name, path in paths.items()}
lab.show(
    "large_mixup",
    figures.mixups(large),
    *large.values(),
    caption="Forgetting along three mixup paths, in a VGG. On the left, deer and dogs turn into airplanes and "
    "automobiles. In the other two, ships and trucks turn into cats and horses; on the right, "
    "the first task also has a class of other things. Bars are one standard deviation over seeds.",
    alt="The drop against the mixing share, for the network and the frozen-feature model, above the "
    "features' overlap. The network's drop levels off on the left, and rises to the end in the other two.",
)
lab.judge("A14a", "A14c")

# %% [markdown]
# None of our paths has a clear peak in the network's drop. From two old classes, the drop rises all the way to the far end. From four, it rises until $\lambda = 0.4$ and then
# levels off. That point leads the far end by <span data-record="A14a.lead">1.7</span> points, which is less than the seeds differ by. At $\lambda = 0$ the drop is
# negative, since the second task is then more practice at the classes that we score.
#
# The overlaps suggest why the middle path has no peak. A network that knows only two classes puts all images along nearly the same direction, so the
# overlap stays near 1, and the path never reaches a dissimilar task. The frozen-feature model forgets next to nothing there, so it does not account for the network's drop.
# The class of other things brings the overlap down. The model then peaks at $\lambda = 0.75$, as the paper predicts, though most of that lead comes from one seed.
# Its step at $\lambda = \frac12$ is where its labels change over.
#
# The [narrow ResNet](layers.ipynb#smaller-networks) has BatchNorm, and shows how that could mislead.

# %% tags=["remove-input"]
narrow = {name: lab.run(path) for name, path in paths.items()}
lab.show(
    "mixup",
    figures.mixups(narrow),
    *narrow.values(),
    caption="The same paths in the narrow ResNet. The blue drops are with BatchNorm's statistics "
    "measured afresh on the first task.",
    alt="The drop against the mixing share, for the network, the network with its statistics redone "
    "and the frozen-feature model, above the features' overlap.",
)

# %% [markdown]
# On the four-class path its drop is largest just inside the near end, by <span data-record="A14a.small.stored">1.7</span> points. But that belongs to the running statistics, as in
# the [puzzle](semantics.ipynb). Once they are redone, the drop is largest at the far end of all three paths. The frozen-feature model
# has a slight peak on the four-class path, of <span data-record="A14a.small.frozen">3.1</span> points, which it lacks in the large VGG.
#
# A path that reaches a truly separate task should show the peak. So here is one of our own. Digits lie
# at the left of a wide canvas, and the second task is other images of the same digits, moved to the right. An MLP learns
# both with one head. At 28 pixels, the two tasks share no input at all.

# %% tags=["remove-input"]
shifted = lab.run(SHIFTS)
lab.show(
    "shifts",
    figures.shifts(shifted),
    shifted,
    caption="Forgetting peaks at intermediate similarity. Panel (a) is the formula above. The others "
    "are an MLP on MNIST, with one standard deviation over seeds.",
    alt="Two humps, one from the formula and one from shifted digits, and a feature overlap that "
    "falls steadily with the shift.",
)
lab.judge("A14b")

# %% [markdown]
# Here the peak is unmistakable. At 8 pixels the first task loses <span data-record="A14b.middle">56.5</span> points, and at
# either end it loses nothing. So the paper's curve exists, when the path runs all the way from one task to
# a separate one. Mixup between CIFAR-10's classes may simply never get that far. The last
# layer's overlap does not tell the two cases apart, though: it ends near a half for the digits, and
# as low or lower on two of the three mixup paths.
#
# ## Where we differ from the paper
#
# - We know that the paper interpolates between data sets, but not the details. The three mixup designs are our
#   own, so A14a and A14c are claims of ours. The designs were not tuned to show a peak.
# - The shifted digits are an analogue, and no replication.
# - As we recall it, the paper rotates in planes that pair the old features' largest singular directions
#   with their smallest. That is the paired form. The padded one is ours, and is exact.
# - The formulas for a whole run and for a ReLU layer are our derivations.
#
# ## Exercises
#
# **1.** Orthogonal features protect the old logits from the gradient. Do they protect them from weight
# decay? Does it matter?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Decay multiplies every old logit by the same c. That lowers the confidence, and changes no decision.
g1, g2, w = rotate_features(old, new, readout, np.pi / 2)
run = train_readout(g1, g2, new_labels, w, steps=300, weight_decay=0.01)
accuracy = np.mean(run.old_logits.argmax(axis=1) == old_labels)
print(f"c = {run.scale:.2f}, old accuracy {accuracy:.0%}")

# %% [markdown]
# **2.** Orthogonal heads protect a linear shared layer. Find two such heads that fail to protect a ReLU
# one.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# The two units' changes cancel in the old head only if both are active for the same images.
from learndyn.theory.frozen import shared_layer_step

layer = rng.normal(size=(10, 2))
options = {"old_head": [[1, 0], [1, 0]], "new_head": [[1, 0], [-1, 0]], "learning_rate": 0.1}
for activation in ("linear", "relu"):
    change = shared_layer_step(old, new, new_labels, layer, activation=activation, **options)
    print(f"{activation}: the old logits move by up to {np.abs(change).max():.2f}")
