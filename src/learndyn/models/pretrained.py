"""Models that transformers loads: a hub name, a ``save_pretrained`` folder, or a LoRA adapter.

No code from a checkpoint is run. Only transformers' own classes are built, and tensors read.
"""

import importlib
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn

from learndyn.base.errors import DataError, InputError, LearndynError
from learndyn.base.progress import shows_bars

_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "vocab.json", "vocab.txt")
_AUTO_CLASSES = {  # By an adapter's task_type.
    "CAUSAL_LM": "MODEL_FOR_CAUSAL_LM_MAPPING",
    "SEQ_CLS": "MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING",
}


def library(name: str) -> Any:
    """Import a part of the extra ``pretrained``, or say how to install it."""
    try:
        with warnings.catch_warnings():  # In Jupyter, their progress bars ask for ipywidgets.
            warnings.filterwarnings("ignore", "IProgress not found")
            return importlib.import_module(name)
    except ImportError:
        raise DataError(
            f"Pretrained models need {name}: pip install 'learning-dynamics[pretrained]'."
        ) from None


def is_transformers(model: Any) -> bool:
    """Whether a value is one of transformers' models. This never imports that library."""
    loaded = sys.modules.get("transformers.modeling_utils")
    return loaded is not None and isinstance(model, loaded.PreTrainedModel)


@dataclass(frozen=True)
class Pretrained:
    """A model whose configuration has been read, and whose weights have not.

    Attributes:
        source: The folder or hub name of its weights.
        architecture: Its class in transformers.
        adapter: The folder or hub name of an adapter that is merged into those weights.
    """

    source: str
    config: Any
    architecture: Any
    adapter: str | None = None

    @classmethod
    def open(cls, name: str | Path, *, base: str | Path | None = None) -> "Pretrained":
        """Read a model's configuration. An adapter that names ``base`` goes on that copy."""
        transformers = library("transformers")
        source = _folder_or_name(name)
        with _reading(source):
            if _file(source, "adapter_config.json"):
                return cls._with_adapter(source, base)
            if not _file(source, "config.json"):
                raise DataError(
                    f"{source} has no config.json. Give a hub name, or a folder that "
                    "save_pretrained wrote."
                )
            config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
        if getattr(config, "quantization_config", None):
            raise InputError(f"{source} is quantised. Give the model from before quantisation.")
        named = (config.architectures or ["no class"])[0]
        architecture = getattr(transformers, named, None)
        if getattr(architecture, "config_class", None) is None:
            raise InputError(
                f"{source} names {named} as its architecture, which transformers does not have. "
                "learndyn runs no code from a checkpoint."
            )
        return cls(source, config, architecture)

    @classmethod
    def _with_adapter(cls, source: str, base: str | Path | None) -> "Pretrained":
        peft = library("peft")
        settings = peft.PeftConfig.from_pretrained(source)
        if not isinstance(settings, peft.LoraConfig) or settings.megatron_config:
            raise InputError(f"{source} is not a plain LoRA adapter. Merge it, and save the model.")
        named = settings.base_model_name_or_path or ""
        if (
            base
            and not Path(named or base).is_dir()
            and Path(named or base).name == Path(base).name
        ):
            named = ""  # Such as a folder on the machine that trained the adapter.
        try:
            below = cls.open(named or base or "")
        except DataError as error:
            raise DataError(
                f"The adapter {source} was trained on {named or 'a model that it does not name'}. "
                f"Set base_model_name_or_path in its adapter_config.json to that model. {error}"
            ) from None
        if below.adapter:
            raise InputError(
                f"{source} is an adapter of an adapter. Merge one, and save the model."
            )
        architecture = below.architecture
        if mapping := _AUTO_CLASSES.get(getattr(settings.task_type, "value", settings.task_type)):
            architecture = getattr(library("transformers"), mapping)[type(below.config)]
        for key, weight in peft.load_peft_weights(source, device="cpu").items():
            if key.endswith((".score.weight", ".classifier.weight", ".classifier.out_proj.weight")):
                below.config.num_labels = len(weight)  # An adapter's configuration does not say.
        return cls(below.source, below.config, architecture, source)

    def skeleton(self) -> nn.Module:
        """Build the model with no values, to learn its shapes and its size."""
        with torch.device("meta"), _reading(self.source):
            return self.architecture._from_config(self.config, attn_implementation="eager")

    def load(self) -> nn.Module:
        """Read the weights, as float32, and merge any adapter into them."""
        with _reading(self.source), torch.random.fork_rng([]):
            model, found = self.architecture.from_pretrained(
                self.source,
                config=self.config,
                dtype=torch.float32,
                attn_implementation="eager",  # A configuration may name a kernel to download.
                ignore_mismatched_sizes=True,
                output_loading_info=True,
                trust_remote_code=False,
                weights_only=True,
            )
        absent = {*found["missing_keys"], *(key for key, *_ in found["mismatched_keys"])}
        if self.adapter:
            peft = library("peft")
            with _reading(self.adapter), torch.random.fork_rng([]):
                model = peft.PeftModel.from_pretrained(model, self.adapter, torch_device="cpu")
                saved = peft.load_peft_weights(self.adapter, device="cpu")
                needed = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
                if lacking := needed.keys() - saved.keys():
                    raise DataError(f"{self.adapter} lacks the weight {min(lacking)!r}.")
            absent -= {key.removeprefix("base_model.model.") for key in saved}
            model = merged(model)
        if absent:
            raise DataError(
                f"{self.adapter or self.source} has no weight of the right shape for "
                f"{min(absent)!r}, which would be drawn at random. Save the whole model again."
            )
        return model.eval()

    def tokenizer(self) -> Any:
        """Load the tokenizer that was saved with the model, or return None."""
        return self._companion("AutoTokenizer", _TOKENIZER_FILES)

    def image_processor(self) -> Any:
        """Load the image processor that was saved with the model, or return None."""
        return self._companion("AutoImageProcessor", ("preprocessor_config.json",))

    def _companion(self, loader: str, files: tuple[str, ...]) -> Any:
        for source in filter(None, (self.adapter, self.source)):
            with _reading(source):
                if any(_file(source, name) for name in files):
                    kind = getattr(library("transformers"), loader)
                    return kind.from_pretrained(source, trust_remote_code=False)
        return None


def merged(adapted: Any) -> nn.Module:
    """Fold a PEFT model's adapter into its weights, in place, and return the plain model."""
    config = adapted.get_base_model().config
    model = adapted.merge_and_unload()
    inputs = model.get_input_embeddings()
    outputs = model.get_output_embeddings()
    if outputs is not None and outputs.weight is not inputs.weight:
        config.tie_word_embeddings = False  # The adapter trained its own copy of one of them.
    return model.requires_grad_()


def _folder_or_name(name: str | Path) -> str:
    path = Path(name).expanduser()
    if str(name) and path.is_dir():
        return str(path)
    if path.is_file():
        raise DataError(f"{name} is a file. Give the folder that save_pretrained wrote.")
    if isinstance(name, Path) or name[:1] in "./~" or name.count("/") > 1:
        raise DataError(f"There is no folder {str(name)!r}.")
    return name


def _file(source: str, name: str) -> str | None:
    cached_file = library("transformers.utils").cached_file
    return cached_file(source, name, _raise_exceptions_for_missing_entries=False)


@contextmanager
def quietly(*, bars: bool = False) -> Iterator[None]:
    """Hold back transformers' notices, and its progress bars unless they are wanted."""
    logging = library("transformers.utils.logging")
    verbosity = logging.get_verbosity()
    hides_bars = logging.is_progress_bar_enabled() and not bars
    logging.set_verbosity_error()
    if hides_bars:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if hides_bars:
            logging.enable_progress_bar()


@contextmanager
def _reading(source: str) -> Iterator[None]:
    """Turn transformers' many kinds of failure into one message. A download keeps its bar."""
    try:
        with quietly(bars=shows_bars() and not Path(source).is_dir()):
            yield
    except (LearndynError, MemoryError):
        raise
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise InputError(
                f"{source} needs code of its own, and learndyn runs no code from a checkpoint."
            ) from None
        reason = str(error).strip().partition("\n")[0]
        raise DataError(f"Cannot load {source}: {reason}") from error
