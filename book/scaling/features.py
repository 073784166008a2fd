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
# # A power law in size
#
# Time is one resource that can run out, and the size of the model is another. Here a linear student
# may train only some of its weights. That gives a second scaling law, with a different exponent. We
# test it on Gaussian inputs and on photographs, and then turn the theory on any data you like.

# %% [markdown] tags=["remove-cell"]
# **To run this notebook**, install the library `learning-dynamics`: its wheel is on the book's page
# "Installing". The numbers in the prose are from the run whose outputs were saved here, and
# `learndyn run` fills in your own.

# %% mystnb={"code_prompt_show": "Parameters", "code_prompt_hide": "Parameters"} tags=["parameters", "hide-input"]
# Parameters. None keeps the value of the chosen size; `learndyn list scaling` shows them all.
profile = "cpu"  # The size: quick, cpu or gpu
seed = 0
device = "auto"  # cpu, cuda, or auto for a GPU at the gpu size if there is one
recompute = False  # Ignore stored results
jobs = None  # Worker processes; by default one for each core
scheduler = None  # The address of a Dask scheduler, to compute on its workers
out = None  # A folder for figures and results
overrides = {}  # Any other setting, as {experiment: {setting: value}}
beta = None  # The spectrum's exponent, for SGD
betas = None  # Its values where exponents are fitted
dataset = None  # The images: cifar10, cifar100, mnist, fashion-mnist or digits
learning_rate = None
draws = None  # Teachers simulated

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.scaling import CHAPTER
from learndyn.papers.scaling.features import experiments, figures

lab = Lab(CHAPTER, "features", globals())

# %% [markdown]
# ## Frozen directions
#
# Take $L = N$, train the weights of the first $N_l$ eigen-directions, and freeze the rest. In [the
# sum of exponentials](linear.ipynb), the frozen terms never decay. They leave a floor:
#
# $$
# \langle \varepsilon_\infty \rangle = \frac{1+\sigma^2}{2N} \sum_{l > N_l} \lambda_l
# \;\approx\; \frac{A}{\beta} \big(N_l + \tfrac12\big)^{-\beta} - \varepsilon_{\rm off} .
# $$
#
# Here $A = (1+\sigma^2)\lambda_+ / 2N$, and $\varepsilon_{\rm off}$ is [the offset from the spectrum's
# end](linear.ipynb#why-measured-exponents-are-too-large).
#
# The exponent in size is $\beta$, and the exponent in time was $\beta/(1+\beta)$. These are one law
# seen twice. The error is always the variance of the directions not yet learnt. Size limits their
# number directly, and time limits it to $t^{1/(1+\beta)}$.
#
# A real model does not know the eigenbasis. If its $N_l$ trained inputs are arbitrary directions,
# they are correlated with the frozen ones, and can partly stand in for them. What is left is the
# variance that they cannot predict. With $\Sigma$ in blocks, 1 for trained and 2 for frozen, the
# sum above becomes
#
# $$
# \operatorname{tr}\big( \Sigma_{22} - \Sigma_{21} \Sigma_{11}^{-1} \Sigma_{12} \big) .
# $$

# %% tags=["remove-input"]
run = lab.run(experiments.FLOORS)
lab.show(
    "floors",
    figures.floors(run),
    run,
    caption="The floor is a power of the model's size. Points are the exact floors, solid lines "
    "the law with its offset, and dotted lines the pure power. (b) In a random basis the floor is "
    "higher than the same solid lines, but about as steep. The bands span "
    f"{run.settings.rotations} other random bases.",
    alt="Final error against the number of trained inputs for three β. In the eigenbasis the "
    "points lie on the law. In a random basis they lie above it, roughly in parallel.",
)
lab.judge("P5", "P6b", "P6a")

# %% [markdown]
# The mean over bases has about the same exponent, which is how we read the paper's claim.
# One basis by itself need not. A few random
# directions may or may not catch the top eigenvectors, so the exponent of a single basis has a
# standard deviation of <span data-record="P6b.spread">0.03, 0.05 and 0.10</span> at the three values of $\beta$.
#
# ## On photographs
#
# The theory assumed Gaussian inputs, but a linear student at a small learning rate sees only their
# covariance. So it should hold for real images, if we give it their measured spectrum. The paper
# uses the first colour channel of CIFAR-5M, a set of generated images that imitate CIFAR-10. **We
# use CIFAR-10 itself**, and sample its 50,000 training images with replacement. They are centred,
# scaled to a mean variance of 1 and rotated to their eigenbasis. The labels come from random linear
# teachers.

# %% tags=["remove-input"]
gaussians, images = lab.run(experiments.GAUSSIANS), lab.run(experiments.IMAGES)
lab.show(
    "frozen",
    figures.frozen(gaussians, images),
    gaussians,
    images,
    caption="Each size follows the common curve down to its own floor (the paper's Figure 3). "
    "Lines are the small-η theory. "
    f"Points are SGD at η = {images.settings.learning_rate:g}, as the mean "
    f"and standard error of {images.settings.draws} teachers. They share one stream of inputs in "
    f"(a), and are divided among {images.settings.streams} in (b).",
    alt="Two panels of learning curves that fall together and then flatten, lower for more "
    "trained inputs. The points of SGD lie on the lines, for Gaussian inputs and for images.",
)
lab.judge("P5b", "P7a", "P7c")

# %% [markdown]
# SGD ends slightly above each floor. The frozen part of the teacher acts as noise on the labels,
# and keeps the trained weights jittering.
#
# So the theory works on images. Do they also obey the simple law $N_l^{-\beta}$?

# %% tags=["remove-input"]
lab.show(
    "image_spectrum",
    figures.image_spectrum(images),
    images,
    caption="A power-law spectrum does not guarantee a power-law error. (a) The first hundred "
    "eigenvalues follow a power, and the later ones fall short of it and then end. (b) The floor "
    "is the sum of the later ones, and so falls faster than the law from the start.",
    alt="Left, a spectrum that is straight on logarithmic axes and then drops. Right, the final "
    "error curving away below a straight line.",
)
lab.judge("P7b")

# %% [markdown]
# They do not. The floor's exponent is <span data-record="P7b.exponent">0.49</span>, where the spectrum's is
# <span data-record="P7b.beta">0.31</span>. With so small a $\beta$, much of the pure law's error would lie in
# directions that a 32 × 32 image does not have. Nor is $\beta$ one number: on the first 300 ranks
# it is <span data-record="P7c.further">0.41</span>. Predict from the measured spectrum, and treat $\beta$ as a
# summary.
#
# ## Your own data
#
# `analyse_spectrum` does that for any data matrix, and so does the command [`learndyn spectrum
# FILE`](../guide/spectrum.md). Here it predicts learning on handwritten digits, which are far from
# Gaussian. The loop below is plain SGD, to check it.

# %%
import numpy as np

from learndyn.base import style
from learndyn.data import load
from learndyn.theory import analyse_spectrum

data = load("digits").x_train  # Put your own array here, with one example in each row.
report = analyse_spectrum(data)

x = data.reshape(len(data), -1) - data.mean(axis=0).ravel()
random = np.random.default_rng(0)
gap = random.standard_normal((32, x.shape[1]))  # Student minus teacher, for 32 teachers.
steps, errors = [0, 3, 10, 30, 100, 300, 1000, 3000, 10_000], []
for step in range(steps[-1] + 1):
    if step in steps:
        errors.append(np.mean((x @ gap.T) ** 2))
    example = x[random.integers(len(x), size=len(gap))]
    gap -= report.step_size * np.vecdot(example, gap)[:, None] * example

figure = report.figure()
figure.axes[1].plot(steps[1:], errors[1:] / errors[0], "o", color=style.BLACK, mfc="white")
print(report)

# %% tags=["remove-input"]
lab.show(
    "own_data",
    figure,
    caption="A learning curve predicted from the data alone. The line in (b) uses nothing but the "
    "eigenvalues in (a). The points are the loop above.",
    alt="Left, the digits' spectrum, which bends, with a straight fit. Right, the predicted "
    "learning curve with the points of SGD on it.",
)

# %% [markdown]
# ## Where we differ from the paper
#
# - CIFAR-10 stands in for CIFAR-5M. Its images are reused, so the error is measured on the
#   distribution that the student trains on.
# - The paper's main text does not say on which ranks it fits $\beta$. We chose 1 to 100.
# - Its treatment of a covariance that is not diagonal is in an appendix that we have not seen. The
#   random rotation is our reading.
#
# ## Exercises
#
# **1.** Suppose that a step costs $N_l$ operations, and that you have a fixed budget $B = N_l\, t$.
# How should the best size grow with the budget, and how does the error fall?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# There is no use in directions that time does not reach, so N_l ~ t^(1/(1+β)). Then N_l grows as
# B^(1/(2+β)), and the error falls as B^(-β/(2+β)). At β = 1 both exponents are 1/3.
from learndyn.theory.scaling import fit_power_law, linear_error, power_law

eigenvalues, budgets = power_law(1, 20_000), np.geomspace(1, 1000, 10)
sizes = np.unique(np.geomspace(5, 500, 60).astype(int))
table = np.array(
    [
        linear_error(
            eigenvalues, budgets / size, learning_rate=0.1, trainable_inputs=size, dynamics="flow"
        )
        for size in sizes
    ]
)
print(f"best size:   {-fit_power_law(budgets, sizes[table.argmin(axis=0)]).exponent:.2f}")
print(f"least error: {fit_power_law(budgets, table.min(axis=0)).exponent:.2f}")

# %% [markdown]
# **2.** Treat the frozen inputs as label noise, and find by what factor SGD stays above the floor.
# Set the derivative of each trained $d_l$ to zero.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Each trained d_l settles at η ε / N, so ε = floor + η v ε / 2, where v is the trained inputs'
# share of the variance. The factor is 1 / (1 − η v / 2).
from learndyn.theory.scaling import frozen_error

eigenvalues = power_law(1, 256)
(end,) = linear_error(eigenvalues, [1e4], learning_rate=0.05, trainable_inputs=8)
print(f"predicted {1 / (1 - 0.05 * eigenvalues[:8].sum() / 256 / 2):.4f}")
print(f"solved    {end / frozen_error(eigenvalues, 8):.4f}")
