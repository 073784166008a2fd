"""A chapter's notebooks, and how their parameters become the settings of its experiments."""

import importlib.util
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import Field, NonNegativeInt, field_validator

from learndyn.base.checks import choose
from learndyn.base.devices import device_name, resolve_device
from learndyn.base.errors import InputError
from learndyn.lab.claims import Claim
from learndyn.lab.experiment import Experiment
from learndyn.lab.limits import require_within_limits
from learndyn.lab.settings import Profile, Settings

_EXTRAS = {"pretrained": ("transformers", "peft")}  # The modules that each brings.
LARGE = "gpu/"  # Before an experiment's name, this means its large run on a page of another size.


def is_unset(value: Any) -> bool:
    """Whether a value is None, in any of the ways in which people write that."""
    return value is None or (isinstance(value, str) and value in ("", "~", "null", "None"))


class Options(Settings):
    """The parameters that every notebook has."""

    profile: Profile = "cpu"
    seed: NonNegativeInt = 0
    device: str = "auto"
    recompute: bool | str = Field(False, union_mode="left_to_right")
    jobs: Annotated[int, Field(ge=1, le=4096)] | None = None
    scheduler: str | None = None
    out: str | None = None
    overrides: dict[str, dict[str, Any]] = Field(default_factory=dict)

    @field_validator("out", mode="before")
    @classmethod
    def _folder_as_typed(cls, value: Any) -> Any:
        """papermill reads the folder 2024 as a number, and no shell expands ``--out=~/runs``."""
        is_name = isinstance(value, str | int | float | Path) and not isinstance(value, bool)
        return os.path.expanduser(str(value)) if is_name else value  # noqa: PTH111

    @field_validator("overrides", mode="before")
    @classmethod
    def _without_empty_tables(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        return {name: table for name, table in value.items() if not is_unset(table)}

    @property
    def named_for_recompute(self) -> list[str]:
        """The experiments that ``recompute`` lists, with commas, in place of true or false."""
        if isinstance(self.recompute, bool):
            return []
        return [name.strip() for name in self.recompute.split(",")]

    def recomputes(self, experiment: str) -> bool:
        """Whether to ignore an experiment's stored result."""
        return self.recompute is True or experiment in self.named_for_recompute

    def chosen_device(self) -> str:
        """Resolve ``device``. On a cluster, a GPU that is asked for by name is the workers'."""
        if self.device == "auto":
            return resolve_device("auto") if self.profile == "gpu" else "cpu"
        return device_name(self.device) if self.scheduler else resolve_device(self.device)


def check_recompute(options: Options, experiments: Collection[str], *, large: bool = True) -> None:
    """Refuse a ``recompute`` that is neither true, false nor a list of these experiments."""
    named = {name.removeprefix(LARGE if large else "") for name in options.named_for_recompute}
    if not named <= set(experiments):
        raise InputError(
            f"Parameter recompute cannot be {options.recompute!r}: it should be true, false, or "
            f"some of {','.join(experiments)}."
        )


@dataclass(frozen=True)
class Plan:
    """A notebook's checked parameters, and each of its experiments' settings by name.

    A large run that ``recompute`` asks for has settings too, under ``gpu/`` and that name.
    """

    options: Options
    settings: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Notebook:
    """One page of a chapter.

    Attributes:
        name: The stem of its files under ``book/<chapter>/``.
        experiments: Those that it runs.
        claims: Those that it judges.
        knobs: Its own parameters. Each sets the field of that name in all of its experiments.
    """

    name: str
    experiments: tuple[Experiment[Any, Any], ...]
    claims: tuple[Claim, ...] = ()
    knobs: tuple[str, ...] = ()

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names in its parameters cell."""
        return (*Options.model_fields, *self.knobs)

    def plan(self, parameters: Mapping[str, Any]) -> Plan:
        """Check parameters and apply them to the presets. None keeps the default or the preset."""
        for name in parameters:
            choose("parameter", name, dict.fromkeys(self.parameters))
        given = {name: value for name, value in parameters.items() if value is not None}
        knobs = {name: given.pop(name) for name in self.knobs if name in given}
        options = Options().changed(**given)
        own = {experiment.name: None for experiment in self.experiments}
        for name in options.overrides:
            choose("experiment", name, own)
        check_recompute(options, own)
        settings = {each.name: _settings(each, options, knobs) for each in self.experiments}
        for each in self.experiments:
            if LARGE + each.name in options.named_for_recompute:
                settings[LARGE + each.name] = _settings(each, options.changed(profile="gpu"), knobs)
        return Plan(options, settings)


def _settings(experiment: Experiment[Any, Any], options: Options, knobs: Mapping[str, Any]) -> Any:
    shared = {**knobs, "seed": options.seed, "device": options.chosen_device()}
    preset = experiment.preset(options.profile)
    changes = {name: shared[name] for name in type(preset).model_fields if name in shared}
    changes |= _overriding(preset, options.overrides.get(experiment.name, {}))
    try:
        changed = preset.changed(**changes)
        if changed != preset:
            here = not options.scheduler and shared["device"] == "cpu"
            require_within_limits(experiment, changed, here=here)
    except InputError as error:
        raise InputError(f"{error} (Experiment {experiment.name}.)") from None
    return changed


def _overriding(preset: Settings, values: Mapping[str, Any]) -> dict[str, Any]:
    """Read overrides. Null is None where a setting can be None, and elsewhere keeps its value."""
    fields = type(preset).model_fields
    changes = {}
    for name, value in values.items():
        if not is_unset(value):
            changes[name] = value
        elif name not in fields or type(None) in get_args(fields[name].annotation):
            changes[name] = None
    return changes


@dataclass(frozen=True, kw_only=True)
class Chapter:
    """One paper's notebooks. The package ``learndyn.papers.<name>`` exports it as ``CHAPTER``.

    ``source`` says what was read of the paper, for the cards of its claims. ``extra`` names the
    optional part of the installation without which it cannot run.
    """

    name: str
    title: str
    notebooks: tuple[Notebook, ...]
    source: str = "the paper"
    extra: str | None = None

    def lacking(self) -> str | None:
        """Say what to install, if the chapter's extra is not here."""
        if self.extra is None or all(map(importlib.util.find_spec, _EXTRAS[self.extra])):
            return None
        return f"{self.name} needs an extra: pip install 'learning-dynamics[{self.extra}]'."

    @property
    def experiments(self) -> dict[str, Experiment[Any, Any]]:
        """Every experiment of the chapter, by name."""
        return {each.name: each for notebook in self.notebooks for each in notebook.experiments}

    @property
    def claims(self) -> list[Claim]:
        """Every claim of the chapter, in the order of their numbers."""
        claims = [claim for notebook in self.notebooks for claim in notebook.claims]
        return sorted(claims, key=lambda claim: claim_order(claim.id))

    def page_of(self, claim: Claim) -> Notebook:
        """Return the notebook that shows a claim."""
        return next(notebook for notebook in self.notebooks if claim in notebook.claims)

    def notebook(self, name: str) -> Notebook:
        """Return one notebook by name."""
        return choose("notebook", name, {notebook.name: notebook for notebook in self.notebooks})


def claim_order(identifier: str) -> str:
    """Return a sort key that puts K2 before K10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(4), identifier)
