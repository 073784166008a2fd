"""A pretrained model, its old task and its new ones: the settings that every experiment shares."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Annotated, Any, Literal, Self

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt, model_validator
from torch import Tensor

from learndyn.base.checks import choose
from learndyn.base.errors import InputError
from learndyn.continual import Task
from learndyn.lab.settings import OnDevice, Repeated
from learndyn.papers.pretrained import networks
from learndyn.papers.pretrained.babble import babble
from learndyn.papers.pretrained.texts import CLASSES, SORTINGS, TEXTS, passages

Tuning = Literal["full", "lora"]
TUNINGS = {"full": "full", "lora": "LoRA"}
_CHARACTERS = 8  # For each token of a passage, which is nearly always enough.


@dataclass(frozen=True)
class Text:
    """A task, and further examples of it on which training decides when to stop."""

    task: Task
    check: Task


class Setup(Repeated, OnDevice):
    """The decoder knows its old text already. The encoder first learns its old task, in full.

    All training is AdamW at a constant rate, with no weight decay and no dropout.

    Attributes:
        dataset: ``babble`` is made-up text, for a tiny transformer with this many ``blocks``.
        old: The name of a text for the decoder, or of a sorting for the encoder.
        new: Each is a point of the sweep, as is each of ``tunings``.
        length: Tokens in a passage.
        examples: Training passages of each task. No step sees one twice.
        checks: Further passages, on which the gain is checked every ``interval`` steps.
        halvings: Further checks within the last interval, which place the gain more exactly.
        tests: Further passages still, on which all is measured.
        old_steps: Steps on the old task, for the encoder and for the tiny decoder.
        rate: The learning rate of full fine-tuning, and ``lora_rate`` that of LoRA.
        gain: A fine-tune stops when the new task's loss has fallen by this many nats. For the
            encoder it counts from the loss of guessing.
        head_scale: A factor on the first weights of the encoder's new head.
    """

    dataset: Literal["texts", "babble"] = "texts"
    model: Literal["decoder", "encoder"] = "decoder"
    blocks: Annotated[int, Field(ge=2, le=24)] = 4
    old: str = "speeches"
    new: tuple[str, ...] = ("scripture", "code")
    tunings: tuple[Tuning, ...] = ("full", "lora")
    length: Annotated[int, Field(ge=4, le=128)] = 32
    batch_size: PositiveInt = 8
    examples: PositiveInt = 400
    checks: Annotated[int, Field(ge=4)] = 16
    interval: PositiveInt = 4
    halvings: Annotated[int, Field(ge=0, le=30)] = 0
    tests: Annotated[int, Field(ge=8)] = 32
    old_steps: PositiveInt = 100
    old_rate: PositiveFloat = 1e-4
    rate: PositiveFloat = 2e-4
    lora_rate: PositiveFloat = 2e-3
    rank: PositiveInt = 8
    gain: PositiveFloat = 0.4
    head_scale: PositiveFloat = 1.0
    runs: PositiveInt = 3

    @model_validator(mode="after")
    def _tasks_exist(self) -> Self:
        for name in (self.old, *self.new):
            choose(f"task of the {self.model}", name, TEXTS if self.is_decoder else SORTINGS)
        if not self.is_decoder and self.old in self.new:
            raise ValueError("the encoder's new tasks must differ from its old one")
        return self

    @property
    def is_decoder(self) -> bool:
        """Whether the tasks are to predict the next token."""
        return self.model == "decoder"

    @property
    def title(self) -> str:
        """The model's name, for a figure."""
        return f"Tiny {self.model}" if self.caveat() else networks.FAMILIES[self.model].title

    def caveat(self) -> str:
        return "The model is a tiny one, trained on the spot." if self.dataset == "babble" else ""

    def only(self, **values: Any) -> Self:
        """Return the settings of one point, with each swept list cut down to the given value."""
        return self.model_copy(update={name: (value,) for name, value in values.items()})

    def rate_of(self, tuning: Tuning) -> float:
        """Return the learning rate of one kind of fine-tune."""
        return self.lora_rate if tuning == "lora" else self.rate

    def passages(self, name: str, count: int) -> tuple[Tensor, Tensor]:
        """Return this seed's first passages of a task, and their targets."""
        x, y = _drawn(self.dataset, self.model, name, count, self.length, self.seed)
        return x.to(self.device), y

    def text(self, name: str) -> Text:
        """Make a task. Its test, check and training passages are all different."""
        sizes = [self.tests, self.checks, self.examples]
        x, y = self.passages(name, sum(sizes))
        test, check, train = zip(x.split(sizes), y.split(sizes), strict=True)
        options = self.objective(name)
        return Text(Task(*train, *test, **options), Task(*check, *check, **options))

    def unseen(self, name: str, examples: int, tests: int) -> Task:
        """Make a task of passages that come after all those that any training here uses."""
        first = self.old_steps * self.batch_size if name == self.old else 0
        sizes = [self.tests + self.checks + max(self.examples, first), examples, tests]
        x, y = self.passages(name, sum(sizes))
        _, train, test = zip(x.split(sizes), y.split(sizes), strict=True)
        return Task(*train, *test, **self.objective(name))

    def objective(self, name: str) -> dict[str, Any]:
        """Return the arguments that tell a ``Task`` or a probe how a task is scored."""
        if self.is_decoder:
            return {"objective": "next-token"}
        first = _first_output(name)
        return {"classes": list(range(first, first + CLASSES[name]))}

    def pass_seconds(self, passages: float) -> float:
        """Estimate the time that one core takes to run the model forward on some passages."""
        per_token = 1e-5 if self.dataset == "babble" else 3e-3 if self.is_decoder else 4e-4
        return passages * self.length * per_token

    def memory(self) -> float:
        return 0 if self.dataset == "babble" else 3e9 if self.is_decoder else 1e9


def _first_output(name: str) -> int:
    return sum(list(CLASSES.values())[: list(CLASSES).index(name)])


@lru_cache(maxsize=8)
def _drawn(
    dataset: str, model: str, name: str, count: int, length: int, seed: int
) -> tuple[Tensor, Tensor]:
    """Return passages and their targets. The classes of a sorting take turns."""
    rng = np.random.default_rng([seed, *name.encode()])
    each = -(-count // CLASSES.get(name, 1))
    if dataset == "babble":
        classes = babble(name, each, length, rng)
    else:
        own = passages(name, _CHARACTERS * length)
        orders = ((rows[i] for i in rng.permutation(len(rows))) for rows in own)
        classes = [np.array(list(islice(_tokens(model, rows, length), each))) for rows in orders]
        if each > (most := min(map(len, classes))):
            raise InputError(
                f"{name} has only {most * len(own):,} passages of that length, and {count:,} are "
                "needed. Lower examples, tests or length."
            )
    x = torch.from_numpy(np.stack(classes, axis=1).reshape(-1, length)[:count])
    if name in TEXTS:
        return x, x
    return x, _first_output(name) + torch.arange(count) % len(classes)


def _tokens(model: str, texts: Iterable[str], length: int) -> Iterator[list[int]]:
    """Cut each text to ``length`` tokens. The few that have fewer are left out."""
    cut = (networks.tokenizer(model)(text, truncation=True, max_length=length) for text in texts)
    return (each.input_ids for each in cut if len(each.input_ids) == length)
