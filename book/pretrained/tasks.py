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
# # The task, the head and the features
#
# The solvable models make three predictions about what you bring to a fine-tune. Forgetting should be worst for
# [a new task of intermediate similarity](../specialisation/forgetting.ipynb). The [start of a new head](../specialisation/race.ipynb)
# should decide how much the body has to move. And the [spectrum of the features](../scaling/linear.ipynb) should set the pace
# at which a linear head learns.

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
head_scales = None  # Factors on the new head's first weights
runs = None  # Seeds

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.pretrained import CHAPTER
from learndyn.papers.pretrained.tasks import experiments, figures, spectrum

lab = Lab(CHAPTER, "tasks", globals())

# %% [markdown]
# ## A ladder of texts
#
# DistilGPT2's old text is the State of the Union addresses of 1990 to 2016. Its new texts move away from those in five
# steps: the old text itself, the speeches of 1946 to 1965, the written messages of 1820 to 1860, scripture, and
# Python code. With $p_i$ and $q_i$ the frequencies of token $i$ in two texts, we measure their *overlap* as
#
# $$
# \sum_i \sqrt{p_i\, q_i} ,
# $$
#
# which is 1 if they use the same words equally often, and 0 if they share none. A distant text has more to teach, so a fixed
# number of steps would confuse similarity with the amount learnt. Every fine-tune stops at a gain of 0.15 nats.

# %% tags=["remove-input"]
ladder = lab.run(experiments.LADDER)
lab.show(
    "ladder",
    figures.ladder(ladder),
    ladder,
    caption="Forgetting along the ladder. Both curves are on test passages, with one standard deviation "
    "over seeds.",
    alt="The rise of the old loss and the gain on the new text, for five texts in order of their overlap "
    "with the old one.",
)
lab.judge("T8")

# %% [markdown]
# The criterion is met: scripture does more harm than code, which is less like the speeches. The three nearer texts do none, and more of the same speeches help.
#
# But the peak is noisy, as its error bar shows. The first check, after two steps, often finds so small a gain already passed. We then keep only a part of that move, which forgets almost nothing. Scripture went
# further in two of our seeds, and code in one, and those three runs are the whole of the rise. The two on scripture also gained more on the test passages, 0.26 against about 0.16 for code, so the peak is partly the amount learnt.
#
# Three fresh seeds have their peak at scripture too, and it also does the more harm [at a larger gain](layers.ipynb#like-with-like). Still, the peak is one text, and
# overlap in words is not all that sets it apart.
#
# ## The new head's scale
#
# A classifier's logits are its head times its features. With a large head, a small change of the features is enough to
# solve the new task, and the body can stay near where it was. With a small head the body has to do more, unless the head grows first.
# We multiply MiniLM's new head by a factor, from transformers' default deviation of 0.02, and fine-tune in full on the eras.

# %% tags=["remove-input"]
heads = lab.run(experiments.HEADS)
lab.show(
    "heads",
    figures.heads(heads),
    heads,
    caption="The same gain from four sizes of head. Bars are one standard deviation over seeds.",
    alt="Steps, the body's distance and the rise of the old loss, against the scale of the new head.",
)
lab.judge("T9a", "T9b")

# %% [markdown]
# A head that is too small is costly. At 0.3 times the default, the body moves furthest and the old loss rises about twice as much. From the default upwards the distance hardly changes, and its order
# depends on the seeds. Forgetting is lowest at three times the default, but the seeds differ by as much as those three scales do.
#
# ## The spectrum and a probe
#
# Now freeze the body, and train only a linear head. Let the features' covariance have eigenvalues $\lambda_l$, and let a share $s_l$
# of the labels' variance lie along eigenvector $l$. With a small step size $\eta$, each direction is learnt at its own rate, and
# after $t$ steps the squared error has fallen to the fraction
#
# $$
# s_0 + \sum_l s_l\, e^{-2 \eta \lambda_l t} ,
# $$
#
# where $s_0$ is the share that no linear head explains. `analyse_spectrum` adds the noise of SGD to this, on the assumption that the
# features are Gaussian. Here it is on a tiny, untrained encoder.

# %%
import numpy as np

from learndyn.papers.pretrained.finetuning import pretrained
from learndyn.probes import record_layers
from learndyn.theory import analyse_spectrum

tiny = spectrum.SPECTRA["encoder"].quick
ids, labels = tiny.passages("books", 600)  # Their made-up stand-ins.
top = "bert.encoder.layer.3"
x = record_layers(pretrained(tiny), ids, top)[top].mean(dim=1).numpy()
y = np.eye(6)[labels]
report = analyse_spectrum(x, y, steps=[30, 300, 3000])

x, y = x - x.mean(axis=0), y - y.mean(axis=0)
head = np.zeros((16, 6))
predicted = dict(zip(report.steps, report.error, strict=True))
for step, row in enumerate(np.random.default_rng(0).integers(len(x), size=3000), 1):
    head += report.step_size * np.outer(x[row], y[row] - x[row] @ head)
    if step in predicted:
        error = np.square(x @ head - y).sum() / np.square(y).sum()
        print(f"{step:4} steps: predicted {predicted[step]:.2f}, measured {error:.2f}")

# %% [markdown]
# For the real models, a passage's features are the mean of its last hidden states, with no fine-tuning. The labels say which
# of six parts of the Bible it is from. There are 1,500 passages.

# %% tags=["remove-input"]
spectra = [lab.run(each) for each in spectrum.SPECTRA.values()]
lab.show(
    "spectra",
    figures.spectra(spectra),
    *spectra,
    caption="From the spectrum to the learning curve. In panel (b), lines are the prediction, which has "
    "no fitted parameter, and points are SGD.",
    alt="The hundred largest eigenvalues of each model's features on logarithmic axes, and the predicted "
    "and measured error of a linear probe against its steps.",
)
lab.judge("T10a", "T10b", "T11a", "T11b")

# %% [markdown]
# Neither spectrum is one power law over its first hundred ranks. Fit $\lambda_l \propto l^{-a}$ to each half of that logarithmic axis, ranks 1 to 10 and 10 to 100. The decoder's $a$ is <span data-record="T10a.halves">1.80 and 1.39</span>, and the encoder's is <span data-record="T10b.halves">0.55 and 0.78</span>.
# So a single exponent would mislead, though the encoder misses our threshold only narrowly.
#
# The learning curve needs no exponent, though. From the measured spectrum and the labels' shares, the theory predicts it to within <span data-record="T11a.gap">1.1%</span> for the decoder and <span data-record="T11b.gap">0.3%</span> for the encoder, although
# these features are not Gaussian and the labels are real. The decoder's probe is the slower. Nearly half of its features' variance lies in one direction, which limits the step size for all the others.
#
# ## Limits
#
# - The ladder is one old text and five new ones, in one model. Overlap in words is a crude measure, and two samples of one text fall short of 1. The first rung shares the old text's sample, and so scores exactly 1.
# - The theory of the head's scale is for gradient descent. Adam gives every weight steps of about the same size, whatever the head is.
# - The probe's error is on the passages that it learns from. The curve says how fast it fits them, and not how well it generalises.
#
# ## Exercises
#
# **1.** Run the ladder on the tiny model, whose made-up texts lie on a straight path from one language to another. Is there a peak?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# A low one, in the middle. The nearest texts help the old task, and the farthest gives its gain after so small a move that little is lost.
small = lab.run(experiments.TINY)
lab.show(
    "tiny_ladder",
    figures.ladder(small),
    small,
    caption="A ladder of made-up languages, under the names of the real texts. One seed.",
    alt="The rise and the gain for five made-up texts, in a tiny transformer.",
)

# %% [markdown]
# **2.** Shuffle the labels. The spectrum is unchanged, so is the predicted curve?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# No. The spectrum sets each direction's rate, but the labels decide how much there is to learn along it. Shuffled labels have
# almost none of their variance in the features.
shuffled = analyse_spectrum(x, np.random.default_rng(0).permutation(y), steps=[3000])
print(f"the error can fall to {report.floor:.2f}, or with shuffled labels to {shuffled.floor:.2f}")
