"""Typed results with named arrays, and the one file format that holds them."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np

from learndyn.base.checks import Array
from learndyn.base.errors import DataError, InputError
from learndyn.base.files import write_atomically

FORMAT_VERSION = 1
_HEADER = "header.json"
_SENTINEL = "sentinel."
_LARGE = 1 << 26  # Bytes. So many are a network's weights, which compress slowly and hardly at all.


@dataclass(frozen=True)
class Result:
    """Base of an experiment's result: a frozen dataclass whose fields are all arrays.

    A sweep stacks its points' results, so every field gains the sweep's axes in front, and
    ``result[i, j]`` is the result of one point again.

    >>> @dataclass(frozen=True)
    ... class Curve(Result):
    ...     loss: Array
    >>> points = [Curve(np.full(5, value)) for value in range(6)]
    >>> Curve.stack(points, (2, 3))[1, 2].loss
    array([5, 5, 5, 5, 5])
    """

    def arrays(self) -> dict[str, Array]:
        """Return the fields by name."""
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    def __getitem__(self, index: Any) -> Self:
        return type(self)(**{name: array[index] for name, array in self.arrays().items()})

    def mean(self, axis: int | tuple[int, ...]) -> Self:
        """Average every field over leading axes, such as that of the runs."""
        return type(self)(**{name: array.mean(axis) for name, array in self.arrays().items()})

    @classmethod
    def stack(cls, results: Sequence[Self], shape: tuple[int, ...]) -> Self:
        """Join the results of a sweep's points along leading axes of the given shape."""
        stacked = {}
        for field in fields(cls):
            parts = [np.asarray(getattr(result, field.name)) for result in results]
            if len({part.shape for part in parts}) > 1:
                raise InputError(f"{cls.__name__}.{field.name} must have one shape at all points.")
            stacked[field.name] = np.stack(parts).reshape(shape + parts[0].shape)
        return cls(**stacked)


@dataclass(frozen=True)
class ResultFile:
    """A result on disk: an ``.npz`` archive of plain arrays, with a JSON header and no pickle."""

    header: Mapping[str, Any]
    arrays: Mapping[str, Array]
    sentinel: Mapping[str, Array]

    def save(self, path: Path) -> None:
        """Write the file atomically."""
        write_atomically(path, self.encoded())

    def encoded(self) -> bytes:
        """Return the file's content."""
        members: dict[str, Any] = dict(self.arrays)
        members |= {_SENTINEL + name: array for name, array in self.sentinel.items()}
        members[_HEADER] = json.dumps({**self.header, "format": FORMAT_VERSION})
        buffer = io.BytesIO()
        is_large = sum(array.nbytes for array in map(np.asarray, self.arrays.values())) > _LARGE
        save = np.savez if is_large else np.savez_compressed
        save(buffer, allow_pickle=False, **members)
        return buffer.getvalue()


def read_result(path: str | Path) -> ResultFile:
    """Open a result file, whether from the book or from a run of your own."""
    try:
        with Path(path).open("rb") as file:
            members = dict(np.lib.npyio.NpzFile(file))
        header = json.loads(str(members.pop(_HEADER)))
        version = header["format"]
    except OSError as error:
        raise DataError(f"Cannot read the result file {path}: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, NotImplementedError):
        raise DataError(
            f"{path} is cut short, corrupt or not a result file. Restore it, or recompute it."
        ) from None
    if version != FORMAT_VERSION:
        raise DataError(
            f"{path} has format version {version!r}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade learning-dynamics to open it."
        )
    sentinel = {
        name.removeprefix(_SENTINEL): members.pop(name)
        for name in list(members)
        if name.startswith(_SENTINEL)
    }
    return ResultFile(header, members, sentinel)
