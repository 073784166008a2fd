"""Entries of ``claims.json`` as HTML."""

import re
from collections.abc import Mapping
from html import escape
from typing import Any

from learndyn.base.progress import duration

ORIGINS = {
    "paper": "the paper's claim",
    "replies": "from the authors' replies",
    "ours": "our claim",
}
GROUPS = {"paper": "The papers' claims", "replies": "The authors' replies", "ours": "Our claims"}

_SCALES = {"paper": "full size", "reduced": "reduced size"}


def markup(text: str) -> str:
    """Escape plain text, set a lone symbol's subscript, and keep ``L = 4`` on one line.

    >>> markup("λ_max < H_m, at this learning_rate")
    'λ<sub>max</sub> &lt; H<sub>m</sub>, at this learning_rate'
    """
    html = re.sub(r"(?<![a-z_])([^\W\d_])_([^\W_]+)", r"\1<sub>\2</sub>", escape(text))
    return html.replace(" = ", "&nbsp;=&nbsp;")


def badge(verdict: str, text: str | None = None) -> str:
    """Return a coloured label for a verdict, which shows ``text`` or else the verdict itself."""
    kind = escape(verdict.replace(" ", "-"))
    return f'<strong class="ld-verdict ld-{kind}">{escape(text or verdict)}</strong>'


def size_of(row: Mapping[str, Any]) -> str:
    """Say at which size, on what sample and with which changes a claim was judged.

    Here and below, an entry that release 0.1.0 wrote may lack keys.
    """
    seeds = {0: "nothing is random", 1: "1 seed"}.get(row["seeds"], f"{row['seeds']} seeds")
    changes = [f"{name} = {value}" for name, value in row["changed"].items()]
    size = f"{row['profile']} size"
    if "scale" in row and row["profile"] != "quick":
        size = f"{row['profile']} preset" if changes else _SCALES[row["scale"]]
    return ", ".join([size, row.get("sample", seeds), *changes])


def origin_of(row: Mapping[str, Any]) -> str:
    """Say whose claim it is and, for a paper's, what was read of that paper."""
    read = f", from {row['source']}" if row["origin"] == "paper" and "source" in row else ""
    return ORIGINS[row["origin"]] + read


def trials_of(row: Mapping[str, Any]) -> str | None:
    """Say in how many trials the criterion was met, and what they were."""
    trials = row.get("trials")
    if not trials or not row["seeds"]:
        return None
    if trials["of"] == 1:
        return f"{'met' if trials['met'] else 'missed'} in its one trial"
    return f"met in {trials['met']} of {trials['of']} trials ({trials['kind']})"


def card(row: Mapping[str, Any]) -> str:
    """Return one claim in full: its statement, verdict, criterion, evidence and command."""
    kind, _, evidence = (row.get("cause") or "").partition(": ")
    lines = {
        "Paper": row["paper_value"],
        "Criterion": row["criterion"],
        "Measured": row["measured"],
        "Not judged": row["reason"],
        "Trials": trials_of(row),
        "Cause": kind and f"{kind.capitalize()}. {evidence}",
        "To settle": row.get("settle"),
    }
    details = {label: markup(text) for label, text in lines.items() if text}
    if row.get("published"):
        details["Published"] = badge(row["published"])
    if "command" in row:
        details["Check it"] = _command(row)
    if small := row.get("smaller"):
        details["Smaller"] = (
            f"{badge(small['verdict'])} with {markup(small['sample'])}: "
            f"{markup(small['measured'])}.<br>{_command(small)}"
        )
    listed = "".join(f"<dt>{label}</dt><dd>{html}</dd>" for label, html in details.items())
    identifier = escape(row["id"])
    return (
        f'<div class="ld-claim" id="claim-{identifier}">'
        f"<p>{badge(row['verdict'])} <strong>{identifier}.</strong> {markup(row['statement'])}</p>"
        f"<dl>{listed}</dl>"
        f'<small class="ld-source">{escape(f"{origin_of(row)}; {size_of(row)}")}</small></div>'
    )


def _command(row: Mapping[str, Any]) -> str:
    return f"<code>{escape(row['command'])}</code> (about {duration(row['seconds'])} on one core)"
