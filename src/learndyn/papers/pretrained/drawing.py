"""What the chapter's figures share."""

import itertools

from learndyn.base.style import BLUE, ORANGE
from learndyn.papers.pretrained.setup import TUNINGS, Setup

TUNING_COLOURS = {"full": BLUE, "lora": ORANGE}
RISE = "rise of the old loss (nats)"


def fine_tunes(settings: Setup, joint: str = "\n") -> list[str]:
    """Label each fine-tune, in the order of a result's flattened axes."""
    pairs = itertools.product(settings.tunings, settings.new)
    return [f"{TUNINGS[tuning]}{joint}{new}" for tuning, new in pairs]
