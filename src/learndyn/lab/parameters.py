"""Parameters from the command line and from YAML, checked and dealt out to the notebooks."""

from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from learndyn.base.checks import choose
from learndyn.base.errors import InputError
from learndyn.lab.chapter import LARGE, Chapter, Notebook, Options, check_recompute, is_unset

_LARGEST_FILE = 1_000_000  # Bytes.


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text, for the settings to read, and refuses a repeated name.

    YAML's own rules would take 010 for 8, and 1e-3 for a word.
    """

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        names = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in names[:index]:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is set twice", key.start_mark)
        return super().construct_mapping(node, deep)


def read_parameters(file: Path | None, pairs: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """Join a file's parameters with NAME VALUE pairs, which win. Dotted names go to overrides."""
    parameters: dict[str, Any] = {"overrides": {}}
    for name, value in [*(_read_file(file).items() if file else ()), *pairs]:
        value = None if is_unset(value) else value
        experiment, dot, setting = name.partition(".")
        if dot:
            name = "overrides"
            value = {experiment: {setting: value}}
        if name != "overrides":
            parameters[name] = value
        elif value is not None:
            for experiment, changes in Options().changed(overrides=value).overrides.items():
                parameters[name].setdefault(experiment, {}).update(changes)
    return parameters


def check_names(chapters: Sequence[Chapter], parameters: Mapping[str, Any]) -> None:
    """Refuse a parameter or an experiment that none of the chapters has."""
    notebooks = [notebook for chapter in chapters for notebook in chapter.notebooks]
    known = {name: None for notebook in notebooks for name in notebook.parameters}
    for name in parameters:
        choose("parameter", name, known)
    experiments = {name: None for chapter in chapters for name in chapter.experiments}
    for name in parameters["overrides"]:
        choose("experiment", name, experiments)
    check_recompute(_recomputing(parameters), experiments)


def share_of(notebook: Notebook, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the parameters that concern one notebook."""
    own = {experiment.name for experiment in notebook.experiments}
    share = {name: value for name, value in parameters.items() if name in notebook.parameters}
    share["overrides"] = {k: value for k, value in parameters["overrides"].items() if k in own}
    if named := _recomputing(parameters).named_for_recompute:
        mine = [name for name in named if name.removeprefix(LARGE) in own]
        share["recompute"] = ",".join(mine) or False
    return share


def _recomputing(parameters: Mapping[str, Any]) -> Options:
    return Options().changed(recompute=parameters.get("recompute") or False)


def _read_file(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise InputError(f"The parameter file {file} does not exist.")
    if file.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{file} is over 1 MB, which is too large for a parameter file.")
    try:
        with file.open("rb") as stream:
            content = yaml.load(stream, _TextLoader)
    except yaml.reader.ReaderError:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.YAMLError as error:
        cause = " ".join(str(error).split())
        if "\N{NO-BREAK SPACE}".encode() in file.read_bytes():
            cause += ". The file has a non-breaking space, which YAML does not take for a space."
        raise InputError(f"Cannot read the parameters: {cause}") from None
    if content and not isinstance(content, dict):
        raise InputError(f"{file} must have one `name: value` on each line.")
    return content or {}
