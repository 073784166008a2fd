"""Whether a model's layers may be bypassed."""

from torch import nn
from torch.nn.modules import module as every_module

from learndyn.models.closures import HOOKS


def is_intercepted(model: nn.Module) -> bool:
    """Whether any module has a hook, or a ``forward`` of its own, that a shortcut would miss."""
    return any(getattr(every_module, f"_global{hooks}") for hooks in HOOKS) or any(
        "forward" in vars(module) or any(getattr(module, hooks) for hooks in HOOKS)
        for module in model.modules()
    )
