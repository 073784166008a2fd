"""Frozen, checked settings: the complete description of one run of an experiment."""

import re
from typing import Annotated, Any, Literal, Self, get_args, get_origin

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from learndyn.base.checks import choose
from learndyn.base.errors import InputError

Profile = Literal["quick", "cpu", "gpu"]
PROFILES: tuple[Profile, ...] = ("quick", "cpu", "gpu")
BLOCK_SIZE = 1_000_000


class Settings(BaseModel):
    """Base of every experiment's settings. Sequences are tuples, and may not be empty.

    Values are read as people type them on a command line or in YAML:

    >>> class Descent(Settings):
    ...     rate: float = 0.1
    ...     widths: tuple[PositiveInt, ...] = (2,)
    >>> Descent().changed(rate="1e-3", widths="[4, 8]")
    Descent(rate=0.001, widths=(4, 8))
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _read_as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        origin = get_origin(annotation)
        if hasattr(value, "tolist"):
            value = value.tolist()
        if origin in (tuple, dict) and isinstance(value, str):
            try:
                value = yaml.load(value, yaml.BaseLoader)  # Scalars stay text, for pydantic.
            except yaml.YAMLError:
                raise ValueError("write a list as [1, 2], and a table as {name: 1}") from None
        if int in (kinds := _leaves(annotation)) and str not in kinds:
            value = _with_powers_read(value)
        items = list(value) if isinstance(value, list | tuple | range) else [value]
        takes_bool = bool in (annotation, *get_args(annotation))
        if not takes_bool and any(isinstance(item, bool) for item in items):
            raise ValueError("true and false are not accepted here")
        if origin is tuple and not items:
            raise ValueError("the list needs at least one value")
        return items if origin is tuple else value

    def changed(self, **changes: Any) -> Self:
        """Return a copy with some values replaced, or refuse them by name."""
        for name in changes:
            choose("parameter", name, type(self).model_fields)
        try:
            return self.model_validate(dict(self) | changes)
        except ValidationError as error:
            first = error.errors()[0]
            reason = first["msg"].removeprefix("Value error, ").rstrip(".")
            if not first["loc"]:
                raise InputError(f"These parameters do not go together: {reason}.") from None
            name = str(first["loc"][0])
            reason = reason.replace("Input should", "it should")
            raise InputError(f"Parameter {name} cannot be {first['input']!r}: {reason}.") from None

    def require_data(self) -> None:
        """Refuse settings that ask for more than their data set has. This must load no data."""

    def memory(self) -> float:
        """Estimate the least memory, in bytes, that the largest point needs."""
        return 0.0

    def datasets(self) -> tuple[str, ...]:
        """Name the data sets that a run reads: the values of the fields named ``*dataset``."""
        return tuple(value for name, value in self if name.endswith("dataset"))

    def seeds(self) -> range:
        """List the seeds that a run uses; a deterministic experiment has none."""
        return range(0)

    def caveat(self) -> str:
        """Return a sentence that every figure of such a run must carry, if there is one."""
        return ""

    def sample(self) -> str:
        """Say what a run averages over. Override it if one seed stands for many draws."""
        count = len(self.seeds())
        return {0: "", 1: "1 seed"}.get(count, f"{count:,} seeds")


def _leaves(annotation: Any) -> set[Any]:
    """Collect the plain types within a type such as ``tuple[PositiveInt, ...] | None``."""
    inner = get_args(annotation)
    if get_origin(annotation) is Annotated:
        inner = inner[:1]
    return {leaf for each in inner for leaf in _leaves(each)} if inner else {annotation}


def _with_powers_read(value: Any) -> Any:
    """Turn "1e3" into 1000. pydantic takes neither that text, nor a large float, for an int."""
    if isinstance(value, list | tuple):
        return [_with_powers_read(item) for item in value]
    if isinstance(value, str) and re.fullmatch(r"\d+\.?\d*e\+?\d{1,2}", value, re.I):
        value = float(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def block_of_seeds(seed: int, count: int) -> range:
    """List the first ``count`` seeds of block ``seed``. No two blocks share one.

    >>> block_of_seeds(0, 3), block_of_seeds(2, 3)
    (range(0, 3), range(2000000, 2000003))
    """
    if count > BLOCK_SIZE:
        raise InputError(f"A block has {BLOCK_SIZE:,} seeds, and {count:,} were asked for.")
    return range(seed * BLOCK_SIZE, seed * BLOCK_SIZE + count)


class Seeded(Settings):
    """Settings of an experiment that draws random numbers from one seed."""

    seed: NonNegativeInt = 0

    def seeds(self) -> range:
        return range(self.seed, self.seed + 1)


class Repeated(Seeded):
    """Settings of an experiment that is repeated, which gives its result an axis of ``runs``.

    Seed s stands for the block of seeds from s × 1,000,000 on, so that two values of ``seed`` share
    no run, whatever ``runs`` is. Each point of the sweep sees its own seed in ``seed``, and
    ``runs`` = 1.
    """

    runs: PositiveInt = 1

    def seeds(self) -> range:
        return block_of_seeds(self.seed, self.runs)


class OnDevice(Settings):
    """Settings of an experiment that computes with torch. Sentinels set ``dtype`` to float64."""

    device: str = "cpu"
    dtype: Literal["float32", "float64"] = "float32"
