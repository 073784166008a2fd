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
# # Disentangling by imbalance
#
# In the [race](race.ipynb), readouts that are large beside their input weights let a few units take
# a feature for themselves. The paper asks whether the same helps a deep network to *disentangle*:
# to give each factor behind its data, such as a colour or a size, a latent variable of its own.
#
# This is the chapter's longest step from theory to practice, and the paper itself calls its evidence
# preliminary. No equation predicts the outcome, so we rely on repeated runs.

# %% [markdown] tags=["remove-cell"]
# **To run this notebook**, install the library `learning-dynamics`: its wheel is on the book's page
# "Installing". The numbers in the prose are from the run whose outputs were saved here, and
# `learndyn run` fills in your own.

# %% mystnb={"code_prompt_show": "Parameters", "code_prompt_hide": "Parameters"} tags=["parameters", "hide-input"]
# Parameters. None keeps the value of the chosen size; `learndyn list specialisation` shows them all.
profile = "cpu"  # The size: quick, cpu or gpu
seed = 0
device = "auto"  # cpu, cuda, or auto for a GPU at the gpu size if there is one
recompute = False  # Ignore stored results
jobs = None  # Worker processes; by default one for each core
scheduler = None  # The address of a Dask scheduler, to compute on its workers
out = None  # A folder for figures and results
overrides = {}  # Any other setting, as {experiment: {setting: value}}
gains = None  # The values of g
steps = None  # Of Adam, for every autoencoder
runs = None  # How often each is trained

# %% tags=["remove-cell"]
from learndyn.pages.notebook import Lab
from learndyn.papers.specialisation import CHAPTER
from learndyn.papers.specialisation.autoencoders import figures
from learndyn.papers.specialisation.autoencoders.sparse import SPARSE
from learndyn.papers.specialisation.autoencoders.vae import IMBALANCE, VAE, VAE_NARROW

lab = Lab(CHAPTER, "autoencoders", globals())

# %% [markdown]
# ## One gain sets the imbalance
#
# Xavier initialisation with the gain $g$ draws a layer's weights with the variance
# $2g^2 / (n_{\rm in} + n_{\rm out})$. The paper gives the encoder's hidden layers the gain $g$, and
# its output layer $1/g$. Take a unit in the last hidden layer, one of $n$, with $m$ inputs and $k$
# outputs. On average its imbalance is
#
# $$
# \left\langle \,|h_i|^2 - |w_i|^2 \right\rangle = \frac{2k}{n + k}\, \frac1{g^2} - \frac{2m}{m + n}\, g^2 .
# $$
#
# A small gain therefore makes the readouts dominant, as in the race.

# %% tags=["remove-input"]
imbalance = lab.run(IMBALANCE)
lab.show(
    "imbalance",
    figures.imbalance(imbalance),
    imbalance,
    caption="A small gain makes the imbalance positive, and spreads it out. The units of the "
    "encoder's last hidden layer before training; the lines are the formula.",
    alt="Three histograms of imbalance: a wide one at positive values for gain 0.3, and narrower "
    "ones at negative values for gains 1 and 2.",
)
lab.judge("S19")

# %% [markdown]
# ## Measuring disentanglement
#
# The paper uses 3D Shapes, which has 480,000 rendered rooms. So does this page at the `gpu` size. At
# the other sizes we draw a small likeness of it: a square on a floor before a wall, in an image
# 6 pixels wide, with eight hues for each of the three and four sizes for the square.
#
# The DCI scores start from a classifier that predicts each factor from the latents. Its *importances*
# form a matrix, with a row for each latent and a column for each factor. Let $H_i$ be the entropy of
# row $i$ once it is normalised, and $m_i$ the row's share of the total. With $J$ factors, the
# *disentanglement* is
#
# $$
# D = \sum_i m_i \left(1 - \frac{H_i}{\ln J}\right).
# $$
#
# It is 1 if every latent serves a single factor. *Completeness* is the same for the columns, and
# *informativeness* is the classifiers' accuracy. Three codes that need no training set the scale:

# %%
import numpy as np
import torch

from learndyn.data.scenes import draw_scenes
from learndyn.nets.autoencoders import BetaVAE
from learndyn.probes.disentanglement import dci

scenes = draw_scenes(6)
pixels = torch.tensor(scenes.images).flatten(1) / 255
torch.manual_seed(0)
rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 4)))

codes = {
    "the true factors": scenes.factors,
    "the same, rotated": scenes.factors @ rotation,
    "an untrained encoder": BetaVAE((108, 100), latents=16).double()(pixels.double())[0],
}
for name, code in codes.items():
    scores = dci(code, scenes.factors)
    print(f"{name}: D = {scores.disentanglement:.1f}, accuracy {scores.informativeness:.1f}")

# %% [markdown]
# Rotating a perfect code loses no information, and nearly all of its disentanglement. (The accuracy
# slips only because our classifiers, forests of decision trees, split along the axes.) A network has no
# obvious reason to prefer one rotation, which is why a nudge from the initialisation might matter.
#
# ## The β-VAE
#
# A β-VAE encodes an image as a Gaussian, decodes a sample from it, and minimises the reconstruction's
# cross-entropy plus β times the Gaussian's KL divergence from a standard normal. Ours has hidden layers
# of 1000, 400, 200 and 100 ReLUs, a mirrored decoder, 16 latents and β = 1.

# %% tags=["remove-input"]
main = lab.run(VAE)
images = (
    "3D Shapes" if main.settings.scenes == "3dshapes" else "drawn scenes, in place of 3D Shapes"
)
lab.show(
    "vae_scores",
    figures.vae_scores(main),
    main,
    caption=f"The β-VAE against its gain (the paper's Figure 4a and 4b). It is trained on {images}. "
    "Each dot is a run, and the open circles are means with their standard errors.",
    alt="Violin plots of disentanglement, reconstruction loss, completeness and informativeness at "
    "each gain.",
)
lab.judge("S12", "S12b", "S12d")

# %% [markdown]
# The smallest gain gives $D$ = <span data-record="S12.small">0.312</span> and the largest <span data-record="S12.large">0.291</span>. The gap
# has the sign that the paper reports. But it is <span data-record="S12.gap">0.021</span> with a standard error of
# <span data-record="S12.error">0.029</span>, so these runs cannot tell it from zero. Two runs at one gain often differ by
# more than the two means do, and the middle gain has the lowest mean of the three.
#
# The reconstruction losses are close, as the paper's are. But most of ours is the pixels' own entropy, and
# the part above that is larger at the smallest gain than at the largest (<span data-record="S12d.gap">+82%</span>). So these two gains are not compared at equal skill.
#
# A *traversal* shows what one latent does: hold the others fixed, sweep it, and decode.

# %% tags=["remove-input"]
lab.show(
    "traversals",
    figures.traversals(main),
    main,
    caption="Traversals at a small gain and a large one (the paper's Figure 4c). Each is the run with "
    "the median D, and its four most important latents. A disentangled latent would change one "
    "thing along its row, and have one dark cell on the right.",
    alt="Rows of small decoded scenes whose colours change from left to right, beside matrices of "
    "each latent's importance for each factor.",
)

# %% [markdown]
# ## Does it depend on the design?
#
# We repeat the comparison with a narrow network, of 128, 96, 64 and 64 units. It has β = 16,
# and trains for longer.

# %% tags=["remove-input"]
narrow = lab.run(VAE_NARROW)
lab.show(
    "vae_designs",
    figures.vae_designs({"Main design": main, "Narrow design": narrow}),
    main,
    narrow,
    caption="Disentanglement against the gain, in two designs. Each dot is a run.",
    alt="Two panels of violin plots of disentanglement at small and large gains.",
)
lab.judge("S12c")

# %% [markdown]
# Here the gap is <span data-record="S12c.gap">−0.039</span> ± <span data-record="S12c.error">0.035</span>: as uncertain as before,
# and of the other sign. At both gains $D$ is about that of the untrained encoder above, so this design
# hardly disentangles at all. If the gain has an effect at this size, our runs are too few to tell it
# from the luck of the seed.
#
# ## A sparse autoencoder
#
# The paper reports further support from sparse autoencoders, in an appendix that we could not read.
# In our version, each input is a sum of about three out of 64 random directions in 32 dimensions. One
# layer of 128 ReLUs must reconstruct it, with or without a penalty on its activity. A specialised code
# would have few active units, and one unit lined up with each true direction.

# %% tags=["remove-input"]
sparse = lab.run(SPARSE)
lab.show(
    "sparsity",
    figures.sparsity(sparse),
    sparse,
    caption="The sparse autoencoder against its gain, without the penalty and with it. The best "
    "cosine is that between a true direction and the nearest unit's readout, averaged over the "
    "directions. Each dot is a run.",
    alt="Two rows of violin plots: active units, best cosine and missed variance at each gain.",
)
lab.judge("S17")

# %% [markdown]
# With the penalty, the smallest gain leaves fewer units active in every run, which is the direction
# that the paper argues for. The effect is modest, and all the gains find the true directions equally
# well. Without the penalty, most units are active and no gain finds them, the smallest least of all. So the penalty makes this
# code sparse, and the initialisation only adjusts it.
#
# ## Where we differ from the paper
#
# - The published runs use drawn scenes and a few thousand steps. They can show that an effect exists,
#   but not that it is absent on 3D Shapes. `learndyn run specialisation --profile gpu` uses the real
#   data set; we have tested its loader on a small file of the same format, and have not run that size.
# - The paper gives the depth, the loss and the two gains. The widths, the rate, β and the number of
#   steps are our choice. We scale the KL term by the number of pixels over 12,288, so that β = 1 weighs
#   it as it would on 3D Shapes.
# - The main design was the most promising of three in trial runs. The others were the narrow network,
#   and one on more varied scenes (`scenes: varied`). Neither showed a clear effect.
#   The published runs use fresh random draws.
#
# ## Exercises
#
# **1.** At which gain are the units of the last hidden layer balanced on average?

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# Set the formula to zero, with m = 200, n = 100 and k = 16. The answer is below 1, so the
# standard initialisation is input-heavy in a network that narrows.
m, n, k = 200, 100, 16
gain = (k / (n + k) * (m + n) / m) ** 0.25
units = IMBALANCE.evaluate(IMBALANCE.cpu.changed(gains=[gain])).units
print(f"g = {gain:.2f}, where the mean imbalance is {abs(units.mean()):.1f}")

# %% [markdown]
# **2.** The gains $g$ and $1/g$ cancel in a network with one hidden layer. Do they here? Measure the
# size of the untrained encoder's output at each gain, with the biases set to zero.

# %% mystnb={"code_prompt_show": "Solution", "code_prompt_hide": "Solution"} tags=["hide-cell"]
# No. Four layers have the gain g and one has 1/g, so the output scales as g³. A small gain
# changes the overall scale as well as the imbalance, and this experiment cannot tell the two apart.
for gain in (0.3, 1, 2):
    torch.manual_seed(0)
    encoder = BetaVAE((108, 1000, 400, 200, 100), latents=16, gain=gain)
    for layer in (*encoder.trunk[::2], encoder.mean):
        torch.nn.init.zeros_(layer.bias)
    size = encoder(pixels)[0].std().item()
    print(f"g = {gain}: size {size:.2g}, or {size / gain**3:.2f} g³")
