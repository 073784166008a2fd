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
# # Getting it back
#
# In a convolutional network, [most of what seems forgotten is still there](../anatomy/survival.ipynb). If the same is true of a
# transformer, a fine-tune that forgot need not be thrown away. This page tries two kinds of cure: a short reminder of the
# old task, and repairs that only edit the change of weights. It ends with the chapter's findings in one table.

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
reminder_steps = None  # Steps on the old task
gain = None  # Nats by which each fine-tune lowers the new task's loss
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.pretrained import CHAPTER
from learndyn.papers.pretrained.repairs import experiments, figures

lab = Lab(CHAPTER, "repairs", globals())

# %% [markdown]
# ## A reminder
#
# We give each [fine-tune](layers.ipynb#like-with-like) four steps on the old task, at a quarter of the rate, with all its weights free. That is 32
# passages for the decoder, DistilGPT2, and 64 for the encoder, MiniLM. Those steps would also help a model that had forgotten nothing. So $\theta_1$
# gets the same reminder, and we measure the old loss above *its* loss.

# %% tags=["remove-input"]
reminders = [lab.run(each) for each in experiments.REMINDERS.values()]
lab.show(
    "reminders",
    figures.reminders(reminders),
    *reminders,
    caption="Four steps on the old task. Dots are seeds.",
    alt="For each fine-tune of both models, the old loss's excess and the new task's gain, before and "
    "after the reminder.",
)
lab.judge("T12a", "T12b")

# %% [markdown]
# In the decoder, four steps undo <span data-record="T12a.recovered">77%, 84%, 96% and 91%</span> of the harm. So little of what it forgot was hard to get back. The cure has a price, since only <span data-record="T12a.kept">69%, 84%, 39% and 78%</span> of the gain is kept.
# In the encoder they undo about half, and once just under our threshold. Its last fine-tune had forgotten nothing, so that share means nothing.
#
# ## Repairs without training
#
# The simplest repair keeps a share $\alpha$ of the whole change. If the rise is mostly quadratic in the move and the gain is
# concave, half the move costs a quarter of the rise, and keeps more than half of the gain.
#
# A better one should keep the change where the new task needs it, and remove it where the old task does. Take a linear layer
# $y = Wx$, and let $G_1$ and $G_2$ be the means of $xx^\top$ on the two tasks. We want a change $\Delta'$ that acts like $\Delta$ on
# new inputs, and like nothing on old ones. So we minimise
#
# $$
# \langle \|(\Delta' - \Delta)\, x\|^2 \rangle_{\rm new} + \lambda\, \langle \|\Delta' x\|^2 \rangle_{\rm old} ,
# $$
#
# where the brackets are means over each task's inputs, and $\lambda$ sets the old task's weight. This gives the *input-weighted* repair, $\Delta' = \Delta\, G_2 (G_2 + \lambda G_1)^{-1}$. If the tasks use orthogonal inputs it
# loses nothing, and if they use the same ones it is one $\alpha$ again. [`diagnose`](../guide/diagnose.md) tries both, and calls one $\alpha$ `interpolate`. It also tries
# a reset of some layers, an $\alpha$ that varies with depth, and an $\alpha$ for each weight, set by that weight's Fisher information on the two tasks.

# %%
import learndyn
from learndyn.continual import train
from learndyn.papers.pretrained.finetuning import first_model

tiny = experiments.TINY.cpu
old, new = tiny.text("speeches").task, tiny.text("code").task  # Their made-up stand-ins.
before = first_model(tiny)
adam = {"optimizer": "adamw", "batch_size": 96, "test": "none"}
after = train(before, [new], learning_rate=0.002, **adam).model

report = learndyn.diagnose(before, after, old, new, progress=False)
for repair in sorted(report.repairs, key=lambda repair: repair.kind):
    print(
        f"{repair.kind:>14}: recovers {repair.recovered.value:.0%}, keeps {repair.kept.value:.0%}"
    )

# %% [markdown]
# We diagnose each real model's first full fine-tune: the decoder's on scripture, and the encoder's on eras. Each kind of repair
# has its setting chosen on some passages, and is scored on others. No model has trained on either.

# %% tags=["remove-input"]
repaired = [lab.run(each) for each in experiments.REPAIRS.values()]
lab.show(
    "repairs",
    figures.repairs(repaired),
    *repaired,
    caption="The best repair of each kind. The decoder's shares are of a change in loss, and the "
    "encoder's of one in accuracy. Dots are seeds. A repair's score is the smaller of its two shares in "
    "each seed, averaged.",
    alt="For five kinds of repair in each model, bars of the share of the old task that is recovered "
    "and of the new gain that is kept.",
)
lab.judge("T13a", "T13b")

# %% [markdown]
# In the decoder, one $\alpha$ already scores <span data-record="T13a.scaled">0.89</span>, and the input-weighted repair is level with it. By the formula it needs tasks whose inputs differ, and scripture and speeches, both
# English prose, may not differ enough. In the encoder it scores <span data-record="T13b.weighted">0.63</span> against <span data-record="T13b.scaled">0.47</span>, and an $\alpha$ that varies with depth does better still. The encoder's repairs vary widely between seeds, and
# are chosen for their mean accuracy on both tasks, which is not the score that we judge. Its one $\alpha$ keeps all the gain, so a smaller one might close the gap. No repair wins everywhere, so let `diagnose` choose.
#
# | Repair | What it needs, beside a few tests to choose its setting |
# |---|---|
# | A reset, one $\alpha$, or $\alpha$ by depth | Nothing but the two checkpoints |
# | Fisher-weighted | A backward pass for each of a few examples, and memory for two more copies of the weights |
# | Input-weighted | One forward pass over each task, and a linear solve for each layer |
# | A reminder | Old examples, and the memory of full fine-tuning |
#
# ## Exercises
#
# **1.** Check the formula at its two extremes, for one layer with two inputs.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# With orthogonal inputs, the change is kept along the new one and removed along the old. With equal ones, it is halved.
import numpy as np

change = np.array([[1.0, 1.0]])
for name, (g1, g2) in {"orthogonal": ([1, 0], [0, 1]), "equal": ([1, 1], [1, 1])}.items():
    print(name, change @ np.diag(g2) @ np.linalg.inv(np.diag(g2) + np.diag(g1)))

# %% [markdown]
# **2.** A reminder is a fine-tune too. What does it make the tiny model forget?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# The new task. The made-up languages disagree about which word follows which, so the reminder gives back a part of the gain.
small = lab.run(experiments.TINY)
lab.show(
    "tiny_reminder",
    figures.reminders([small]),
    small,
    caption="A reminder in miniature. One seed.",
    alt="The old loss's excess and the new task's gain, before and after a reminder, in a tiny transformer.",
)

# %% tags=["remove-cell"]
lab.record_verdicts()

# %% [markdown]
# ## What carries over
#
# Each verdict is on the finding as this table states it. The models have 82 and 23 million weights, and each fine-tune is a few dozen steps at most. They are small, and we claim nothing about larger ones.
#
# | Finding | DistilGPT2 | MiniLM | What to do |
# |---|---|---|---|
# | The top blocks' outputs change most (T1) | <span data-record="T1a.verdict">holds</span> | <span data-record="T1b.verdict">holds</span> | Expect it, and read no blame into it. |
# | Resetting the top restores the most (T2) | <span data-record="T2a.verdict">does not hold</span> | <span data-record="T2b.verdict">does not hold</span> | Try the bottom blocks first. |
# | CKA ranks the harm (T3) | <span data-record="T3a.verdict">does not hold</span> | <span data-record="T3b.verdict">does not hold</span> | Locate harm with resets. |
# | MLPs do more harm than attention (T4) | <span data-record="T4a.verdict">holds</span> | <span data-record="T4b.verdict">does not hold</span> | Test both kinds. |
# | A low line leads to the multitask fine-tune (T5) | <span data-record="T5a.verdict">holds</span> | <span data-record="T5b.verdict">holds</span> | If you have old data, mix them in. |
# | Curvature predicts forgetting better than length (T6) | <span data-record="T6a.verdict">holds</span> | <span data-record="T6b.verdict">inconclusive</span> | It gains little here. Measure the old loss itself. |
# | Small steps are linear (T7) | <span data-record="T7a.verdict">does not hold</span> | <span data-record="T7b.verdict">holds</span> | Do not trust a kernel at usual rates. |
# | Intermediate similarity is worst (T8) | <span data-record="T8.verdict">holds</span> | not tested | Do not assume that a more similar text is safer. |
# | A larger head moves the body less (T9a) | no new head | <span data-record="T9a.verdict">inconclusive</span> | Little changes above the default. |
# | A head that moves it less forgets less (T9b) | no new head | <span data-record="T9b.verdict">holds</span> | Do not start a head smaller than the default. |
# | The spectrum is a power law (T10) | <span data-record="T10a.verdict">does not hold</span> | <span data-record="T10b.verdict">does not hold</span> | Do not extrapolate from one exponent. |
# | The spectrum predicts a probe's curve (T11) | <span data-record="T11a.verdict">holds</span> | <span data-record="T11b.verdict">holds</span> | [Predict it](../guide/spectrum.md) before you train. |
# | A few old examples bring most back (T12) | <span data-record="T12a.verdict">holds</span> | <span data-record="T12b.verdict">does not hold</span> | Try a reminder, and check the new task after it. |
# | The input-weighted repair beats one $\alpha$ (T13) | <span data-record="T13a.verdict">inconclusive</span> | <span data-record="T13b.verdict">holds</span> | Start with one $\alpha$, and let [`diagnose`](../guide/diagnose.md) try the rest. |
