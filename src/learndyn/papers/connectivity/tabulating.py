"""What the chapter's HTML tables share."""

from collections.abc import Iterable, Mapping

from learndyn.base.checks import Array
from learndyn.base.spread import deviation

_SYMBOLS: Mapping[str, str] = {
    "learning_rate": "rate",
    "strength": "λ",
    "position": "ρ",
    "line_rate": "η",
    "batch_size": "batch",
    "line_batch_size": "search's batch",
}


def setting(name: str) -> str:
    """Return what the pages call a setting."""
    return _SYMBOLS.get(name, name)


def with_spread(values: Array) -> str:
    """Return the mean over seeds in bold, with their standard deviation if there are several."""
    spread = f"&nbsp;±&nbsp;{deviation(values):.1f}" if len(values) > 1 else ""
    return f"<b>{values.mean():.1f}</b>{spread}"


def html_row(name: str, texts: Iterable[object], tag: str = "td") -> str:
    """Return a row that begins with its name. ``tag`` may have attributes."""
    cells = "".join(f"<{tag}>{text}</{tag.split()[0]}>" for text in texts)
    return f"<tr><th>{name}</th>{cells}</tr>"


def html_table(head: str, rows: Iterable[str]) -> str:
    """Return a table in the style that Jupyter gives to data frames."""
    return f'<table class="dataframe"><thead>{head}</thead><tbody>{"".join(rows)}</tbody></table>'
