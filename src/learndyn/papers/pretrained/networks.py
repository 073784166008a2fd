"""The two pretrained models, their tiny stand-ins, and the names of their parts."""

import copy
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import nn

from learndyn.base.errors import DataError
from learndyn.models.pretrained import Pretrained, library, quietly
from learndyn.nets.parts import seeded
from learndyn.papers.pretrained.babble import WORDS
from learndyn.papers.pretrained.texts import CLASSES

OUTPUTS = sum(CLASSES.values())  # The encoder has a head for each sorting, side by side.
HEAD = "classifier"
HEAD_DEVIATION = 0.02  # Of a new head's weights, as in transformers.


@dataclass(frozen=True)
class Family:
    """One kind of transformer.

    Attributes:
        hub: The real model's name on Hugging Face, pinned to ``revision``.
        blocks: The path of its list of blocks.
        last: The layer between the last block and the output, which counts with that block.
        attention: Matches the names of the attention layers' weights, as ``mlp`` does the MLPs'.
        linear: The layers to which LoRA adds an adapter.
        options: Changes to its configuration. Dropout is off.
        tiny: The configuration of its stand-in.
    """

    title: str
    hub: str
    revision: str
    architecture: str
    blocks: str
    last: str
    attention: str
    mlp: str
    linear: tuple[str, ...]
    options: dict[str, Any]
    tiny: dict[str, Any]


FAMILIES = {
    "decoder": Family(
        title="DistilGPT2",
        hub="distilbert/distilgpt2",
        revision="2290a62682d06624634c1f46a6ad5be0f47f38aa",
        architecture="GPT2LMHeadModel",
        blocks="transformer.h",
        last="transformer.ln_f",
        attention=r"\.attn\.",
        mlp=r"\.mlp\.",
        linear=("c_attn", "c_proj", "c_fc"),
        options={"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0, "use_cache": False},
        tiny={"n_embd": 16, "n_head": 2, "n_positions": 128},
    ),
    "encoder": Family(
        title="MiniLM",
        hub="sentence-transformers/all-MiniLM-L6-v2",
        revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        architecture="BertForSequenceClassification",
        blocks="bert.encoder.layer",
        last="bert.pooler",
        attention=r"\.attention\.(self|output\.dense)",
        mlp=r"\d\.(intermediate|output)\.dense",
        linear=("query", "key", "value", "output.dense", "intermediate.dense"),
        options={
            "hidden_dropout_prob": 0.0,
            "attention_probs_dropout_prob": 0.0,
            "num_labels": OUTPUTS,
        },
        tiny={"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 64},
    ),
}
_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


def _folder(kind: str) -> str:
    family = FAMILIES[kind]
    hub = library("huggingface_hub")
    try:
        return hub.snapshot_download(family.hub, revision=family.revision, allow_patterns=_FILES)
    except OSError as error:
        reason = str(error).partition("\n")[0]
        raise DataError(f"Cannot get {family.hub} from Hugging Face: {reason}") from error


@cache
def tokenizer(kind: str) -> Any:
    """Load a real model's tokenizer."""
    return Pretrained.open(_folder(kind)).tokenizer()


def downloaded(kind: str) -> nn.Module:
    """Load a real model. The encoder's head is still to be drawn."""
    family = FAMILIES[kind]
    architecture = getattr(library("transformers"), family.architecture)
    with quietly(), seeded(0):
        return architecture.from_pretrained(_folder(kind), dtype=torch.float32, **family.options)


@torch.no_grad()
def tiny(kind: str, blocks: int) -> nn.Module:
    """Build an untrained stand-in, whose weights do not depend on transformers' version."""
    family = FAMILIES[kind]
    architecture = getattr(library("transformers"), family.architecture)
    sizes = {"vocab_size": WORDS, "num_hidden_layers": blocks}
    tokens = {"bos_token_id": None, "eos_token_id": None}
    with quietly(), seeded(0):
        model = architecture(
            architecture.config_class(**family.options | family.tiny | sizes | tokens)
        )
    rng = np.random.default_rng(0)
    for _, weight in sorted(model.named_parameters()):
        if weight.ndim == 2:
            weight.copy_(torch.from_numpy(rng.normal(0, 0.1, weight.shape)))
    return model.eval()


def with_lora(kind: str, model: nn.Module, rank: int, seed: int) -> nn.Module:
    """Return a copy in which only adapters on the blocks' linear layers train, and any head."""
    peft = library("peft")
    config = peft.LoraConfig(
        r=rank,
        lora_alpha=2 * rank,
        target_modules=list(FAMILIES[kind].linear),
        fan_in_fan_out=kind == "decoder",
    )
    with seeded(seed):
        adapted = peft.get_peft_model(copy.deepcopy(model), config)
    if kind == "encoder":
        adapted.get_base_model().get_submodule(HEAD).requires_grad_()
    return adapted


def block_names(kind: str, model: nn.Module) -> list[str]:
    """Name a model's blocks, from the bottom up."""
    path = FAMILIES[kind].blocks
    return [f"{path}.{name}" for name, _ in model.get_submodule(path).named_children()]


def body(model: nn.Module) -> dict[str, nn.Parameter]:
    """Return all the weights but the encoder's heads."""
    return {name: p for name, p in model.named_parameters() if not name.startswith(HEAD)}


def stages(kind: str, model: nn.Module) -> list[list[str]]:
    """Name the weights of the embeddings, and then those of each block."""
    names = list(body(model))
    found = [[n for n in names if n.startswith(f"{b}.")] for b in block_names(kind, model)]
    found[-1] += [name for name in names if name.startswith(FAMILIES[kind].last)]
    return [[name for name in names if not any(name in stage for stage in found)], *found]


def parts(kind: str, model: nn.Module) -> dict[str, list[str]]:
    """Name the weights of each half of the blocks, and of each kind of layer."""
    family = FAMILIES[kind]
    _, *blocks = stages(kind, model)
    half = len(blocks) // 2
    return {
        "top": [name for block in blocks[half:] for name in block],
        "bottom": [name for block in blocks[:half] for name in block],
        "attention": [name for name in body(model) if re.search(family.attention, name)],
        "mlp": [name for name in body(model) if re.search(family.mlp, name)],
    }
