"""Similarity and resets, block by block, for fine-tunes that have all gained the same."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from learndyn.base.checks import Array
from learndyn.lab.results import Result
from learndyn.papers.pretrained import networks
from learndyn.papers.pretrained.finetuning import first_model, score, second_model, starting_loss
from learndyn.papers.pretrained.setup import Setup
from learndyn.papers.pretrained.sizes import MODELS, live, stored
from learndyn.probes import cka, record_layers
from learndyn.probes.surgery import reset_tensors

TOP, BOTTOM, ATTENTION, MLP = range(4)
_COMPARED = 32  # Passages, whose tokens are the examples of CKA.


@dataclass(frozen=True)
class Dissection(Result):
    """One fine-tune. Losses are in nats, on the test passages.

    Attributes:
        steps: That it took; NaN if it missed its gain.
        accuracy: (before, after): on the old task. The decoder's is by token.
        rise: Of the old task's loss.
        gain: The fall of the new task's.
        cka: (block,): between θ₁ and θ₂, on the old task.
        stage_cure: (stage,): how far the old loss falls if the embeddings, or one block, are reset.
        part_cure: (part,): the same for the top half, the bottom half, attention and the MLPs.
        part_cost: (part,): how far those resets raise the new task's loss.
    """

    steps: Array
    accuracy: Array
    rise: Array
    gain: Array
    cka: Array
    stage_cure: Array
    part_cure: Array
    part_cost: Array

    def recovered(self, cure: Array) -> Array:
        """Return cures as shares of the rise."""
        return cure / self.rise[..., None]

    @property
    def kept(self) -> Array:
        """The share of the gain that is left after each part's reset."""
        return 1 - self.part_cost / self.gain[..., None]


def dissect(settings: Setup, tuning: str, new: str) -> Dissection:
    """Compare the model before and after a fine-tune, and put its parts back one at a time."""
    settings = settings.only(tunings=tuning, new=new)
    old_task = settings.text(settings.old).task
    new_task = settings.text(new).task
    before = first_model(settings)
    after, steps = second_model(settings, before)
    first, last = (score(model, old_task) for model in (before, after))
    learnt = score(after, new_task).loss

    def cure(model: nn.Module) -> float:
        return last.loss - score(model, old_task).loss

    def outputs(model: nn.Module) -> list[Tensor]:
        """The first token is left out, since a decoder's is far larger than all the others."""
        blocks = networks.block_names(settings.model, model)
        recorded = record_layers(model, old_task.x_test[:_COMPARED], blocks)
        return [tokens[:, 1:].flatten(0, 1) for tokens in recorded.values()]

    parts = networks.parts(settings.model, after).values()
    hybrids = (reset_tensors(after, before, names) for names in parts)
    cures, costs = np.transpose([(cure(m), score(m, new_task).loss - learnt) for m in hybrids])
    stages = networks.stages(settings.model, after)
    return Dissection(
        steps=np.array(steps),
        accuracy=np.array([first.accuracy, last.accuracy]),
        rise=np.array(last.loss - first.loss),
        gain=np.array(starting_loss(before, new_task) - learnt),
        cka=np.array(list(map(cka, outputs(before), outputs(after)))),
        stage_cure=np.array([cure(reset_tensors(after, before, names)) for names in stages]),
        part_cure=cures,
        part_cost=costs,
    )


LAYERS = {
    model: stored(
        "layers",
        dissect,
        Setup,
        lambda s: 21 * s.tests + s.examples,
        model,
        sweep={"tuning": "tunings", "new": "new"},
    )
    for model in MODELS
}
TINY = live("tiny_layers", LAYERS["decoder"], new="code", tunings="full")
