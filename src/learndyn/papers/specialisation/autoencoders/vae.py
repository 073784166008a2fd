"""The β-VAE against its initialisation gain: the imbalance that it sets, and what is learnt."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from scipy.special import entr

from learndyn.base.checks import Array, require_memory
from learndyn.data.scenes import Scenes, draw_scenes
from learndyn.data.shapes3d import load_shapes3d
from learndyn.lab.experiment import Experiment
from learndyn.lab.results import Result
from learndyn.lab.settings import OnDevice, Repeated
from learndyn.lab.tolerance import Tolerance
from learndyn.nets.autoencoders import BetaVAE
from learndyn.papers.specialisation.optimise import build, data_generator, descend
from learndyn.probes.disentanglement import dci

SHAPES3D_PIXELS = 64 * 64 * 3
_TRAVERSED_LATENTS = 4
_TRAVERSAL_STEPS = 7


class VAESettings(Repeated, OnDevice):
    """The KL term has the weight β × pixels / 12,288, so β means the same at every image size.

    The ``plain`` scenes are 6 pixels wide. The ``varied`` ones are 12, with shapes and tilts too.
    """

    gains: tuple[PositiveFloat, ...] = (0.3, 1.0, 2.0)
    scenes: Literal["plain", "varied", "3dshapes"] = "plain"
    widths: tuple[PositiveInt, ...] = (1000, 400, 200, 100)
    latents: Annotated[int, Field(ge=_TRAVERSED_LATENTS)] = 16
    beta: NonNegativeFloat = 1.0
    learning_rate: PositiveFloat = 1e-4
    batch_size: PositiveInt = 64
    steps: PositiveInt = 4000
    scored_scenes: Annotated[int, Field(ge=50)] = 2000

    def datasets(self) -> tuple[str, ...]:
        return (self.scenes,) if self.scenes == "3dshapes" else ()  # The others are drawn.

    @property
    def weights(self) -> int:
        """Roughly how many weights the autoencoder has."""
        pixels = {"plain": 108, "varied": 432, "3dshapes": SHAPES3D_PIXELS}[self.scenes]
        return 2 * sum(a * b for a, b in zip((pixels, *self.widths), self.widths, strict=False))

    def memory(self) -> float:
        return 32 * self.weights


@dataclass(frozen=True)
class Disentangling(Result):
    """One trained β-VAE. Losses are in nats for each image.

    ``floor`` is the pixels' own entropy, below which ``reconstruction`` cannot go. ``traversals``
    (latents, steps, 3, height, width) vary the most important latents one at a time; ``traversed``
    lists those latents.
    """

    disentanglement: Array
    completeness: Array
    informativeness: Array
    importance: Array
    reconstruction: Array
    floor: Array
    divergence: Array
    traversed: Array
    traversals: Array


@lru_cache(maxsize=1)
def load_scenes(name: str) -> Scenes:
    """Return the scenes that ``VAESettings.scenes`` names."""
    if name == "3dshapes":
        return load_shapes3d()
    if name == "varied":
        return draw_scenes(12, ("square", "disc", "diamond"), (-0.4, -0.2, 0.0, 0.2, 0.4))
    return draw_scenes(6)


def train_vae(settings: VAESettings, gain: float) -> Disentangling:
    require_memory(settings.memory(), "The autoencoder", "Lower widths.")
    scenes = load_scenes(settings.scenes)
    generator = data_generator(settings.seed, settings)
    images = torch.from_numpy(scenes.images).to(settings.device)
    pixels = scenes.images[0].size
    sizes = (pixels, *settings.widths)
    dtype = getattr(torch, settings.dtype)
    model = build(lambda: BetaVAE(sizes, settings.latents, gain=gain), settings.seed, settings)

    def loss() -> torch.Tensor:
        chosen = torch.randint(
            len(images), (settings.batch_size,), generator=generator, device=settings.device
        )
        mismatch, divergence = model.losses(images[chosen].flatten(1).to(dtype) / 255, generator)
        return mismatch + settings.beta * pixels / SHAPES3D_PIXELS * divergence

    adam = torch.optim.Adam(model.parameters(), settings.learning_rate, fused=True)
    descend(adam, loss, settings.steps)

    scored = np.random.default_rng(settings.seed).permutation(len(images))[: settings.scored_scenes]
    batch = images[scored].flatten(1).to(dtype) / 255
    with torch.no_grad():
        codes, _ = model(batch)
        reconstruction, divergence = model.losses(batch, generator)
        scores = dci(codes, scenes.factors[scored], seed=settings.seed)
        traversed = np.argsort(-scores.importance.sum(axis=1), kind="stable")[:_TRAVERSED_LATENTS]
        traversals = torch.stack([_traverse(model, codes, latent) for latent in traversed])
    shades = scenes.images[scored] / 255
    return Disentangling(
        np.array(scores.disentanglement),
        np.array(scores.completeness),
        np.array(scores.informativeness),
        scores.importance,
        reconstruction.cpu().numpy(),
        (entr(shades) + entr(1 - shades)).sum() / len(scored),
        divergence.cpu().numpy(),
        traversed,
        traversals.unflatten(2, scenes.images.shape[1:]).cpu().numpy(),
    )


def _traverse(model: BetaVAE, codes: torch.Tensor, latent: int) -> torch.Tensor:
    """Decode the first scene's code, with one latent swept over the range that it takes."""
    swept = codes[0].repeat(_TRAVERSAL_STEPS, 1)
    low, high = codes[:, latent].aminmax()
    swept[:, latent] = torch.linspace(low, high, _TRAVERSAL_STEPS, device=codes.device)
    return (255 * torch.sigmoid(model.decoder(swept))).round().byte()


_QUICK = VAESettings(widths=(64, 32), learning_rate=3e-3, steps=200, scored_scenes=200, runs=2)
_TINY = _QUICK.changed(gains=0.3, steps=30, scored_scenes=60, runs=1, dtype="float64")

VAE = Experiment(
    name="vae",
    compute=train_vae,
    quick=_QUICK,
    cpu=VAESettings(runs=8),
    gpu=VAESettings(scenes="3dshapes", gains=(0.3, 0.5, 1, 2, 3), steps=100_000, runs=12),
    sweep={"gain": "gains"},
    seconds=lambda s: 1 + s.steps * (2e-3 + (7e-9 * s.weights if s.device == "cpu" else 0)),
    sentinel=_TINY,
    tolerance=Tolerance(1e-5, 1e-7),
)

_NARROW = VAESettings(
    gains=(0.3, 2.0), widths=(128, 96, 64, 64), beta=16, learning_rate=5e-4, steps=10_000, runs=6
)

VAE_NARROW = replace(
    VAE,
    name="vae_narrow",
    quick=_QUICK.changed(gains=_NARROW.gains, beta=_NARROW.beta, steps=100),
    cpu=_NARROW,
    gpu=_NARROW.changed(runs=24),
    sentinel=_TINY.changed(beta=_NARROW.beta),
    full_size=None,  # At every size it is narrower than the paper's network.
)


class ImbalanceSettings(Repeated):
    """The encoder's last hidden layer, of ``units``, between ``inputs`` and the latents' means."""

    gains: tuple[PositiveFloat, ...] = (0.3, 1.0, 2.0)
    inputs: PositiveInt = 200
    units: PositiveInt = 100
    latents: PositiveInt = 16
    runs: PositiveInt = 5

    def memory(self) -> float:
        return 32 * (self.inputs + self.latents) * self.units


@dataclass(frozen=True)
class Imbalance(Result):
    """Each unit's |h|² − |w|² before training, and its expectation."""

    units: Array
    expected: Array


def initial_imbalance(settings: ImbalanceSettings, gain: float) -> Imbalance:
    inputs = settings.inputs
    units = settings.units
    latents = settings.latents
    require_memory(settings.memory(), "The layers", "Lower inputs or units.")
    model = build(lambda: BetaVAE((inputs, units), latents, gain=gain), settings.seed, OnDevice())
    weights = {name: weight.double().numpy() for name, weight in model.state_dict().items()}
    imbalance = (weights["mean.weight"] ** 2).sum(0) - (weights["trunk.0.weight"] ** 2).sum(1)
    expected = 2 * latents / (units + latents) / gain**2 - 2 * inputs / (inputs + units) * gain**2
    return Imbalance(imbalance, np.array(expected))


IMBALANCE = Experiment(
    name="imbalance",
    compute=initial_imbalance,
    quick=ImbalanceSettings(),
    cpu=ImbalanceSettings(runs=50),
    gpu=ImbalanceSettings(runs=50),
    sweep={"gain": "gains"},
    seconds=lambda _: 0.01,
    tolerance=Tolerance(1e-4, 1e-5),
)
