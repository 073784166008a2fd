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
# # Forgetting at infinite width
#
# The [anatomy chapter](../anatomy/index.md) freezes a network's features by decree, and finds that a new
# task reaches the old one only through an overlap kernel. The [kernels chapter](../kernels/index.md) has a
# network whose features freeze by themselves: an infinitely wide one that trains without noise. Its kernel
# is the neural tangent kernel (NTK).
#
# So the NTK should predict forgetting, with nothing to fit. How wide must a network be for that to work?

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
widths = None  # Of the hidden layers
degrees = None  # The angles by which the second task is turned
depth = None  # Hidden layers
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.bridges import CHAPTER
from learndyn.papers.bridges.tangent import experiments, figures

lab = Lab(CHAPTER, "tangent", globals())

# %% [markdown]
# ## The prediction
#
# Take the kernels chapter's network: ReLU, no biases, and one output $f$. It takes full-batch steps on
# the squared loss $\frac12 \sum (f - y)^2$. Write $\Theta$ for its NTK, which that chapter calls $H$. A
# step on the second task $(X_2, Y_2)$ changes the output for *any* input $x$ by
#
# $$
# \Delta f(x) = -\eta\, \Theta(x, X_2)\, \big( f(X_2) - Y_2 \big) .
# $$
#
# That is the frozen-feature model's $-\eta \Theta D$, with the gradients $\nabla_w f$ as its features, and
# the errors $f(X_2) - Y_2$ as $D$. If
# training runs to convergence, the steps add up to
#
# $$
# f_2(x) - f_1(x) = \Theta(x, X_2)\, \Theta(X_2, X_2)^{-1} r, \qquad r = Y_2 - f_1(X_2) ,
# $$
#
# where $f_1$ is the function after the first task. The last factor is how wrong the network is about the
# new task, and the first is how closely $x$ resembles it. Here is that formula, for a network that starts
# from $f = 0$. The task is to tell even digits from odd ones, upright and then turned. The second
# task has images of its own, so at 0° it is more data for the first, and helps.

# %%
import numpy as np

from learndyn.continual import rotated_tasks
from learndyn.data import load
from learndyn.theory import ntk


def prepared(images, labels, rows):
    x = np.asarray(images[rows], dtype=float).reshape(-1, 784)
    x -= x.mean(axis=0)
    return x / x.std(), 1 - 2 * (np.asarray(labels[rows]) % 2)


def learn(f, x, y):
    options = {"depth": 2, "activation": "relu"}
    weights = np.linalg.solve(ntk(x, **options), y - f(x))
    return lambda z: f(z) + ntk(z, x, **options) @ weights


digits = load("digits")
x_test, y_test = prepared(digits.x_test, digits.y_test, slice(None))
first = learn(lambda z: 0, *prepared(digits.x_train, digits.y_train, slice(300)))
print(f"after task 1: accuracy {np.mean(first(x_test) * y_test > 0):.0%}")
for angle in (0, 30, 60, 90, 180):
    turned = rotated_tasks(digits, 2, degrees=angle)[1]
    second = learn(first, *prepared(turned.x_train, turned.y_train, slice(300, 600)))
    print(f"then {angle:3}°: accuracy {np.mean(second(x_test) * y_test > 0):.0%}")

# %% [markdown]
# ## Against a real network
#
# A finite network starts from a random function, and trains for a finite time. To be fair to the theory
# we give it both: it starts from that network's own first outputs, and takes the same steps. What is left
# to differ is the kernel. First, one small network that trains as this page runs.

# %% tags=["remove-input"]
small = lab.run(experiments.SMALL_TANGENT)
lab.show(
    "tangent_angles",
    figures.by_angle(small),
    small,
    caption="A small network follows its NTK only roughly. The network has two hidden layers, and "
    "sees 32 of the embedded digits in each task.",
    alt="The rise in the first task's error against the angle of the second, as a line for the NTK "
    "and points for a network.",
)

# %% [markdown]
# Now a sweep of the width on MNIST, with 128 images and 500 steps for each task. The mean forgetting could
# come out right by luck, so we also compare the two image by image. The *mismatch* is the distance between
# the real and the predicted changes in the 1,000 test outputs, over the length of the predicted change.

# %% tags=["remove-input"]
run = lab.run(experiments.TANGENT)
lab.show(
    "tangent_widths",
    figures.by_width(run),
    run,
    caption="The prediction improves with width. Solid lines are the NTK and points are networks, "
    "with one standard deviation over seeds, and colours are the angle. The solid lines are not "
    "flat because each width has its own random starts.",
    alt="Forgetting against width at three angles, with the NTK's prediction, and a mismatch that "
    "falls as a power of the width.",
)
lab.judge("B4b", "B4")
real, predicted = run.result.forgetting[-1].mean(axis=0).T
lab.record("real", real, ".3f")
lab.record("predicted", predicted, ".3f")

# %% [markdown]
# The networks approach the prediction, and slowly. The mismatch falls at every step, as the power
# <span data-record="B4b.slope">−0.40</span> of the width. That is near the $-1/2$ at which a random network's kernel settles on
# its mean.
#
# The mean forgetting is mispredicted at the smallest angle. At the largest width, the networks forget
# <span data-record="real">0.047, 0.213 and 0.188</span> at the three angles, and the NTK predicts <span data-record="predicted">0.029, 0.197 and 0.183</span>. The last two
# are within 10%. The first is off by about as much as the second in absolute terms, but there is little forgetting to
# predict, so its relative error is large.
#
# In this sweep the prediction errs on one side. At every width and angle the networks forget *more* on average than the theory says,
# and the narrowest forget twice as much or more. The NTK accounts for the harm that comes through shared
# features. A finite network also changes its features, and draws a kernel that differs from the mean.
# We have not measured how much of the excess is due to each.
#
# ## Limits
#
# - The training sets are small. With more images or more steps the kernel has further to move, and a
#   network must be wider to stay near its limit.
# - The network is in the parameterisation that has this limit, and its learning rate is small. The
#   connectivity chapter's networks are neither, and this page says nothing about them.
#
# ## Exercise
#
# In this limit, is the multitask solution joined to the first task's by a line of low loss?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Always. The outputs are linear in the weights, so two solutions that fit task 1's training set fit
# it at every point between them. And the loss is convex, so no line has a barrier, even on test
# images.
x1, y1 = prepared(digits.x_train, digits.y_train, slice(300))
x2, y2 = prepared(turned.x_train, turned.y_train, slice(300, 600))
joint = learn(first, np.vstack([x1, x2]), np.concatenate([y1, y2]))
for name, end in {"continual": second, "multitask": joint}.items():
    a, b = first(x1), end(x1)
    losses = (np.mean((a + alpha * (b - a) - y1) ** 2) for alpha in (0, 0.5, 1))
    print(f"task 1's training loss towards the {name} solution:", *(f"{v:.2f}" for v in losses))
