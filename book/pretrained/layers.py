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
# # Where a transformer forgets
#
# In a convolutional network trained from scratch, [the top stages do the forgetting](../anatomy/layers.ipynb): they
# change most, and putting them back restores most of the old task. If that holds for a pretrained transformer, you
# should protect its top blocks. Yet a common remedy does the opposite, and holds the bottom ones still.
#
# This page makes the same two measurements on a decoder and an encoder, after full fine-tuning and after low-rank adaptation (LoRA). That holds the weights still, and
# learns a change of rank 8 to each linear layer of the blocks.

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
gain = None  # Nats by which each fine-tune lowers the new task's loss
rank = None  # Of LoRA's adapters
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.pretrained import CHAPTER
from learndyn.papers.pretrained.layers import experiments, figures

lab = Lab(CHAPTER, "layers", globals())

# %% [markdown]
# ## The two measurements
#
# Call the model $\theta_1$ before the fine-tune, and $\theta_2$ after it. What it forgot is the *rise*
# $\mathcal L_1(\theta_2) - \mathcal L_1(\theta_1)$ of its loss on the old task.
#
# [Centred kernel alignment](../anatomy/layers.ipynb#comparing-two-representations) (CKA) compares a block's outputs at $\theta_1$ and $\theta_2$, on the same old text. It is 1 if they are
# unchanged, up to a rotation and a scale. A *reset* puts some of $\theta_2$'s weights
# back to $\theta_1$, which gives a hybrid $\theta_r$. The share of the rise that it undoes is
#
# $$
# \frac{\mathcal L_1(\theta_2) - \mathcal L_1(\theta_r)}{\mathcal L_1(\theta_2) - \mathcal L_1(\theta_1)} .
# $$
#
# Here are both on a tiny GPT-2, which learns one made-up language and then another. The same calls take a
# [real model](../guide/api/models.md).

# %%
from learndyn.continual import train
from learndyn.papers.pretrained.finetuning import first_model
from learndyn.probes import cka_by_layer, evaluate, reset_layers

tiny = experiments.TINY.cpu
old, new = tiny.text("speeches").task, tiny.text("code").task  # Their made-up stand-ins.
before = first_model(tiny)
adam = {"optimizer": "adamw", "batch_size": 96, "test": "none"}
after = train(before, [new], learning_rate=0.002, **adam).model


def loss(model):
    return evaluate(model, old.x_test, objective="next-token").loss


rise = loss(after) - loss(before)
print(f"the old loss rises by {rise:.2f}")
blocks = [f"transformer.h.{number}" for number in range(4)]
for block, cka in cka_by_layer(before, after, old.x_test, blocks).items():
    undone = (loss(after) - loss(reset_layers(after, before, block))) / rise
    print(f"{block}: CKA {cka:.2f}; its reset undoes {undone:.0%}")

# %% [markdown]
# ## Like with like
#
# A fine-tune that learns more tends to forget more. So a fair comparison of two fine-tunes needs the same *gain*, the fall
# in the new task's loss. We train with AdamW, check the gain on held-out passages every few steps, and stop when it is passed. We then move the weights back along those last steps, to where it is just met.
#
# DistilGPT2's old task is to predict modern speeches, and its new one scripture or Python code, with a gain of 0.4 nats a
# token. MiniLM first learns to tell which part of the Bible a passage is from. Under a new head, it then learns the era of a
# speech or the module of some code, until it is 0.25 nats better than guessing. The table gives means over seeds, on test
# passages. The decoder's accuracy is by token.

# %% tags=["remove-input"]
from IPython.display import HTML

studies = [lab.run(each) for each in experiments.LAYERS.values()]
HTML(figures.overview(studies))

# %% [markdown]
# The decoder forgets in all four, and for about the same gain LoRA's rise is about half of full fine-tuning's. In the encoder LoRA
# gives no such protection on the eras. But on the modules it forgets nothing, so that fine-tune's *shares* mean nothing.
# The cards below list the four fine-tunes in this table's order.
#
# ## Block by block

# %% tags=["remove-input"]
from learndyn.papers.pretrained.drawing import fine_tunes

cases = {
    f"{run.settings.title}, {name}": (run, index)
    for run in studies
    for index, name in enumerate(fine_tunes(run.settings, ", "))
}
lab.slider(
    "blocks",
    lambda place: figures.by_block(*list(cases.values())[place]),
    {"fine-tune": list(cases)},
    *studies,
    caption="What changed, and what did the harm. CKA is over the tokens of 32 old passages, with one "
    "standard deviation over seeds. In panel (b), dots are seeds. The first stage is the embeddings, "
    "which in the decoder are its output layer too, and which LoRA leaves alone.",
    alt="For the chosen fine-tune, CKA by block, beside the part of the old loss's rise that is undone "
    "by resetting each stage alone.",
)
lab.judge("T1a", "T1b", "T3a", "T3b")

# %% [markdown]
# The first half of the old finding carries over: in every fine-tune, the higher the block, the more its output has changed. But in the decoder
# that order is nearly the *reverse* of the harm's, with rank correlations of <span data-record="T3a.correlation">−0.60, −1.00, −0.94 and −1.00</span>. The bottom three blocks have a CKA near 1, and
# one of them always has the most useful reset. The last block's output has changed most, and its reset does almost nothing. Where the encoder forgot much, a reset at the bottom is the most useful too.
#
# There is no paradox. A block's output carries the changes of all the blocks below it, so CKA can fall with depth even if the upper blocks
# only pass those changes on. It says where a change has become visible, and not where it was made.
#
# ## Top or bottom?
#
# We now reset three blocks at once. Any reset also gives up some of the new task, so we measure that too.

# %% tags=["remove-input"]
lab.show(
    "halves",
    figures.resets(studies, {"top half": experiments.TOP, "bottom half": experiments.BOTTOM}),
    *studies,
    caption="The bottom half does more of the harm. Each half is three of the six blocks, and neither has the embeddings. "
    "A good reset has a tall bar above and a short one below. Dots are seeds, and dotted lines "
    "mark the mean rise and the mean gain.",
    alt="For each fine-tune of both models, bars of the old loss's rise that is undone, and of the new "
    "gain that is lost, by resetting the top half or the bottom half.",
)
lab.judge("T2a", "T2b")

# %% [markdown]
# The second half of the old finding does not carry over. In the decoder, the bottom half undoes <span data-record="T2a.bottom">89%, 91%, 109% and 92%</span> of the rise, and the top
# half only <span data-record="T2a.top">39%, 30%, 33% and 39%</span>. That is not simply because the bottom did all the learning. After full fine-tuning, its reset keeps about
# 70% of the gain, which is only a little less than the top's keeps. With LoRA on scripture it keeps only about half.
#
# In the encoder the two halves are level on the modules, and the bottom wins on the eras. But after full fine-tuning that lead comes mostly from one seed, and with LoRA the bottom's reset
# gives up about as large a share of the gain as it undoes of the rise.
#
# So in these two transformers the bottom is the half to reset. The tiny model above agrees, which suggests that a long pretraining is not
# the cause. The decoder's tasks share a head, and [under a shared head](../anatomy/layers.ipynb#other-tasks) the top reset did little for the VGG either.
# We have not tested whether the cause is that, the architecture, the text or the optimiser.
#
# ## Attention or MLP?
#
# A transformer can be cut the other way too. Each block has an attention layer, which moves information between tokens,
# and an MLP, which works on each token alone.

# %% tags=["remove-input"]
lab.show(
    "kinds",
    figures.resets(studies, {"attention": experiments.ATTENTION, "MLPs": experiments.MLP}),
    *studies,
    caption="Resetting one kind of layer in every block. Dots are seeds.",
    alt="For each fine-tune of both models, bars of the rise that is undone, and of the gain that is "
    "lost, by resetting all attention layers or all MLPs.",
)
lab.judge("T4a", "T4b")

# %% [markdown]
# In the decoder the MLPs do more of the harm, and after full fine-tuning they do most of it. They also hold two thirds of a block's weights, so a larger
# share was to be expected. The encoder agrees after full fine-tuning, but with LoRA on the eras its attention does more.
#
# ## Limits
#
# - The fine-tunes are a few dozen steps long. A long one may forget in other places.
# - The encoder's old task is hard, with passages this short, and it learns it for only 100 steps. Its forgetting differs severalfold between seeds.
# - The gain is matched on a few hundred held-out tokens, or 96 passages. On the test passages it is therefore only near its target.
# - A reset makes a hybrid whose parts never trained together. It shows where a change can be undone, and not what would have happened had that part been frozen.
#
# ## Exercises
#
# **1.** Freeze the tiny model's bottom half during the fine-tune, and then its top half. Is the smaller rise a fair argument for either?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Not by itself. The two also differ in what they learn, so compare each rise with its own gain. Here a frozen bottom
# still wins: it keeps most of the gain, for a small part of the rise.
from learndyn.continual import train_frozen


def new_loss(model):
    return evaluate(model, new.x_test, objective="next-token").loss


for name, frozen in {"bottom": blocks[:2], "top": blocks[2:]}.items():
    held = train_frozen(before, new, frozen, optimizer="adamw", batch_size=96, learning_rate=0.002)
    gained = new_loss(before) - new_loss(held)
    print(f"{name} frozen: rise {loss(held) - loss(before):.2f}, gain {gained:.2f}")

# %% [markdown]
# **2.** Must the shares that the single resets undo add up to 100%? Run the whole study on the tiny model.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# No. They would if the loss were linear in the change of the weights. Where it curves upwards, taking out any one part
# removes more than that part's share.
small = lab.run(experiments.TINY)
lab.show(
    "tiny_blocks",
    figures.by_block(small, 0),
    small,
    caption="The same study in miniature. One seed.",
    alt="CKA by block, and the rise undone by each single reset, for a tiny transformer.",
)
print(f"they add up to {small.result.recovered(small.result.stage_cure).sum():.0%}")
