"""Figures of EWC."""

from matplotlib.figure import Figure

from learndyn.base.spread import mean_and_error
from learndyn.base.style import BLUE, RED, legend_below, measured, panels, shades
from learndyn.lab.experiment import Run
from learndyn.papers.specialisation import labels
from learndyn.papers.specialisation.consolidation.experiments import Consolidation, EWCSettings

EWCRun = Run[EWCSettings, Consolidation]


def curves(theory: EWCRun, simulation: EWCRun) -> Figure:
    """Both errors during the second task at each strength, after the first and the last head."""
    heads = theory.settings.first_heads[0], theory.settings.first_heads[-1]
    names = [labels.first_head(head) for head in heads]
    titles = (f"{name}: {task} task" for name in names for task in ("old", "new"))
    figure, grid = panels(*titles, height=2.6, sharex=True, sharey=True)
    strengths = sorted({*theory.settings.strengths, *simulation.settings.strengths})
    colours = dict(zip(strengths, shades(len(strengths)), strict=True))
    for axes, (case, task) in zip(grid, [(0, 0), (0, 1), (-1, 0), (-1, 1)], strict=True):
        solved = theory.result[case]
        simulated = simulation.result[case]
        for i, strength in enumerate(theory.settings.strengths):
            errors = solved.errors[:, i, :, task].mean(axis=0)
            axes.loglog(solved.times[0], errors, color=colours[strength], label=f"ξ = {strength:g}")
        for i, strength in enumerate(simulation.settings.strengths):
            spread = mean_and_error(simulated.errors[:, i, :, task], 0)
            measured(axes, simulated.times[0], *spread, color=colours[strength], markersize=3.5)
        axes.set(xlabel="time since the switch", ylabel="error $ε$", ylim=(1e-8, 1))
        axes.label_outer()
    legend_below(figure, grid[0], columns=5)
    return figure


def outcomes(theory: EWCRun, simulation: EWCRun) -> Figure:
    """Both final errors against the strength, after each first head."""
    titles = map(labels.polar, theory.settings.first_heads)
    figure, row = panels(*titles, columns=3, height=3.1, sharey=True)
    for run in (theory, simulation):
        places = range(len(run.settings.strengths))
        for axes, errors in zip(row, run.result.errors[:, :, :, -1], strict=False):
            for task, (name, colour) in enumerate((("old task", BLUE), ("new task", RED))):
                mean, error = mean_and_error(errors[..., task], 0)
                if run is theory:
                    axes.semilogy(places, mean, color=colour, label=name)
                else:
                    measured(axes, places, mean, error, color=colour)
    for axes in row:
        axes.set_xticks(places, [f"{strength:g}" for strength in theory.settings.strengths])
        axes.set_xlabel("strength ξ")
    row[0].set(ylabel="final error $ε$", ylim=(5e-10, 1))
    row[-1].legend(loc="lower right")
    return figure
