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
# # The move and the old loss
#
# A fine-tune is a move $\Delta = \theta_2 - \theta_1$ in the space of weights. Two earlier chapters say how the old task
# should respond. One finds that [the move's direction matters](../connectivity/lines.ipynb) more than its length. The
# other treats a wide network as [linear in its weights](../kernels/kernel.ipynb).
#
# A pretrained model starts at a good solution and moves only a little, so both ideas should be at their best here.

# %% [markdown] tags=["remove-cell"]
# **To run this notebook**, install the library `learning-dynamics` with its extra `pretrained`: its wheel is on the book's page
# "Installing". The numbers in the prose are from the run whose outputs were saved here, and
# `learndyn run` fills in your own.

# %% mystnb={"code_prompt_show": "Parameters", "code_prompt_hide": "Parameters"} tags=["parameters", "hide-input"]
# Parameters. None keeps the value of the chosen size; `learndyn list pretrained` shows them all.
profile = "cpu"  # The size: quick, cpu or gpu
seed = 0
device = "auto"  # cpu, cuda, or auto for a GPU at the gpu size if there is one
recompute = False  # Ignore stored results
jobs = None  # Worker processes; by default one for each core
scheduler = None  # The address of a Dask scheduler, to compute on its workers
out = None  # A folder for figures and results
overrides = {}  # Any other setting, as {experiment: {setting: value}}
factors = None  # On the learning rate, for the short fine-tunes
durations = None  # Their numbers of steps
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.pretrained import CHAPTER
from learndyn.papers.pretrained.moves import experiments, figures

lab = Lab(CHAPTER, "moves", globals())

# %% [markdown]
# ## Two lines
#
# We fine-tune the decoder, DistilGPT2, and the encoder, MiniLM, twice each, in full, to [the same gain](layers.ipynb#like-with-like). The *plain* run sees only the new task. In the
# *multitask* run, each batch has as many examples of the old task as well. We then walk from $\theta_1$ to each, along
# $\theta_1 + \alpha \Delta$.

# %% tags=["remove-input"]
lines = [lab.run(each) for each in experiments.LINES.values()]
lab.show(
    "lines",
    figures.lines(lines),
    *lines,
    caption="Two ways to the same gain. The decoder learns scripture, and the encoder eras. Bars are "
    "one standard deviation over seeds.",
    alt="The old loss along two lines for each model. It climbs towards the plain fine-tune, and stays "
    "low towards the multitask one.",
)
lab.judge("T5a", "T5b")

# %% [markdown]
# This carries over, though the encoder's plain rise differs widely between seeds. The plain line rises by <span data-record="T5a.plain">0.89</span> in the decoder and by <span data-record="T5b.plain">0.44</span> in the encoder. The multitask line never
# rises above its start. It even dips, since more of the old task's examples still help. So a direction that learns as much and forgets nothing is there, and the old
# examples are enough to find it.
#
# ## Length or curvature?
#
# Expand the old loss along the move, with $g$ its gradient and $H$ its Hessian at $\theta_1$:
#
# $$
# \mathcal L_1(\theta_1 + \alpha \Delta) \approx \mathcal L_1(\theta_1) + \alpha\, g^\top \Delta + \tfrac12 \alpha^2\, \Delta^\top H \Delta .
# $$
#
# At a minimum $g = 0$, and the *curvature along the move*, $\Delta^\top H \Delta$, is all that is left. It is the squared length
# times the sharpness of the move's direction. Neither term needs the Hessian itself: three values of the loss, at
# $\alpha = 0$ and $\pm 0.1$, give both.

# %%
from learndyn.continual import train
from learndyn.papers.pretrained.finetuning import first_model
from learndyn.probes import distance, evaluate, interpolate

tiny = experiments.TINY.cpu
old, new = tiny.text("speeches").task, tiny.text("code").task  # Their made-up stand-ins.
before = first_model(tiny)


def loss_at(alpha, after):
    return evaluate(interpolate(before, after, alpha), old.x_test, objective="next-token").loss


for rate in (0.0003, 0.001, 0.003):
    adam = {"optimizer": "adamw", "learning_rate": rate, "batch_size": 96, "test": "none"}
    after = train(before, [new], **adam).model
    back, here, ahead, end = (loss_at(alpha, after) for alpha in (-0.1, 0, 0.1, 1))
    slope = (ahead - back) / 0.2
    curvature = (ahead - 2 * here + back) / 0.1**2
    print(
        f"length {distance(before, after):.2f}: rise {end - here:.2f}; "
        f"slope {slope:.2f} + half the curvature {curvature / 2:.2f}"
    )

# %% [markdown]
# For the real models we make twelve short fine-tunes each: full and LoRA, at three rates, for two durations. The rates
# are 0.1, 0.3 and 1 times the usual ones. The durations are 2 and 8 steps for the decoder, and 4 and 16 for the encoder.

# %% tags=["remove-input"]
moves = [lab.run(each) for each in experiments.MOVES.values()]
lab.show(
    "predictors",
    figures.predictors(moves),
    *moves,
    caption="Two predictors of forgetting. Each point is one kind of move, as a mean over seeds. "
    "LoRA's length is that of its change to the merged weights.",
    alt="For each model, the rise of the old loss against the move's length, and against its curvature.",
)
lab.judge("T6a", "T6b")

# %% [markdown]
# The curvature ranks the moves a little better than the length in both models, but in the encoder the order depends on the seeds. The length does
# well too, since these moves differ mostly in how far they go. Neither explains the small *falls* of the old loss. Those come from the slope: $\theta_1$ is
# not a minimum of the old task, and the first steps on another text can help it.
#
# ## How far is it linear?
#
# The tangent kernel's picture is that the *logits* $f$, and not the loss, are linear in the weights:
#
# $$
# f(\theta_1 + \Delta) \approx f(\theta_1) + J \Delta ,
# $$
#
# where $J$ is their Jacobian at $\theta_1$. We take $J\Delta$ from the same two small steps, and compare it with the true change of the
# old task's logits. Each example's logits are centred first, since a common shift changes no prediction. An error of 100% is no
# better than predicting no change.

# %% tags=["remove-input"]
lab.show(
    "linearisation",
    figures.linearisation(moves),
    *moves,
    caption="The linearised model's error, for the same moves.",
    alt="For each model, the error grows with the length of the move, for full fine-tuning and for LoRA.",
)
lab.judge("T7a", "T7b")

# %% [markdown]
# At a tenth of the usual rate the encoder is nearly linear, with an error of at most <span data-record="T7b.small">10%</span>. The decoder is not: its error reaches <span data-record="T7a.small">51%</span>
# within eight steps. At the usual rate, the longer moves of both models have errors from about 40% to 80%. So the kernel's picture describes the first few small steps.
# Beyond those it is a rough guide. For the longer moves at the usual rate, it still gives the rise of the old loss to within a factor of about 1.5.
#
# ## Limits
#
# - The lines have five points each, and one pair of tasks for each model. A narrow bump could lie between the points.
# - The linearised model is given the real move. So this tests whether the logits are linear along it, and not whether a kernel could predict the move itself.
# - Twelve moves are few for comparing two correlations, and they share their seeds and their new task.
#
# ## Exercises
#
# **1.** Find two moves of the same length, of which one forgets and the other does not.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Keep the size of each weight's change, and draw its sign at random. In so many dimensions, a random direction is
# nearly orthogonal to the few that matter.
import copy

import torch

scrambled = copy.deepcopy(before)
generator = torch.Generator().manual_seed(0)
with torch.no_grad():
    for weight, end in zip(scrambled.parameters(), after.parameters(), strict=True):
        weight += (end - weight) * (2 * torch.randint(2, weight.shape, generator=generator) - 1)
for name, model in {"fine-tuned": after, "scrambled": scrambled}.items():
    print(f"{name}: length {distance(before, model):.2f}, rise {loss_at(1, model) - here:.2f}")

# %% [markdown]
# **2.** The linearised model's error is measured against the true change. How should it grow with the length of a small move?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# In proportion. The change is of first order in the move, and the error is of second order. So a tenth of the rate gives about a
# tenth of the error, until the move is too long for the expansion.
small = lab.run(experiments.TINY)
for length, error in zip(small.result.length.flat, small.result.error.flat, strict=True):
    print(f"length {length:.3f}: error {error:.1%}")
