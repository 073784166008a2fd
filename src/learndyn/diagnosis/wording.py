"""A report's findings, as plain sentences."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from learndyn.diagnosis.report import Report


def summary(report: "Report") -> list[str]:
    """Say what happened, where, what is left, and what to do."""
    (old, new), before, after, best = report.names, report.before, report.after, report.repairs[0]
    sentences = [
        f"Accuracy on {old} went from {before.old:.1%} to {after.old:.1%}, "
        f"and on {new} from {before.new:.1%} to {after.new:.1%}.",
        where(report),
        survival(report),
        f"The best repair: {best.description[0].lower()}{best.description[1:]}. That gives "
        f"{best.test.old:.1%} on {old} and {best.test.new:.1%} on {new}.",
    ]
    return [sentence for sentence in sentences if sentence]


def heads(report: "Report") -> str:
    """Say through which head each task is read."""
    if report.shared_head:
        return "One head serves both tasks. If you replaced it, pass shared_head=False."
    return (
        "Each task has its own head: the old task is read through the old one, and the new task "
        "through the new one. So “before” and “after” differ only in the body."
    )


def where(report: "Report") -> str:
    """Name the stage that changed most."""
    known = [(stage.cka, stage.name) for stage in report.stages if stage.cka is not None]
    if not known:
        return ""
    cka, name = min(known)
    if cka > 0.995:
        return "No stage of the body changed its output much."
    return f"The output of stage “{name}” changed most, with a CKA of {cka:.2f}."


def survival(report: "Report", *, explained: bool = False) -> str:
    """Say what the linear probe found."""
    if not (probe := report.probe):
        return ""
    meaning = " What a probe finds is not erased: the layers above have only stopped reading it."
    return (
        f"A linear probe of the body gets {probe.after:.1%} on {report.names[0]}, "
        f"against {probe.before:.1%} before.{meaning if explained else ''}"
    )


def line(report: "Report") -> str:
    """Describe the line between the weights."""
    text = f"On training data, the best point is α = {report.line.best:.1f}."
    if report.line.batchnorm == "recompute":
        text += (
            " BatchNorm's statistics are measured afresh on both tasks at every point, so the ends "
            "differ from the two networks as they were saved."
        )
    return text


def sharpness(report: "Report") -> str:
    """Compare the move with the sharp directions."""
    if not (sharp := report.sharpness):
        return ""
    return (
        f"{100 * sharp.share:.2g}% of the move's squared length lies in the old task's "
        f"{len(sharp.eigenvalues)} sharpest directions, against {100 * sharp.chance:.2g}% for a "
        f"random move. To second order, that part adds {sharp.cost:.2g} to the old "
        f"task's loss. The whole move changed it by {sharp.rise:+.2g}."
    )
