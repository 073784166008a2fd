"""Do power-law inputs change specialisation, or Maslow's hammer?"""

import numpy as np

from learndyn.lab.claims import Finding, claim, position
from learndyn.lab.experiment import Run
from learndyn.papers.bridges.spectra.experiments import SPECTRA, Hammer, SpectrumSettings
from learndyn.papers.specialisation.forgetting.claims import HUMP, is_hump
from learndyn.papers.specialisation.forgetting.experiments import SIMILARITIES
from learndyn.papers.specialisation.online import SHARED, SPECIALISED, Head

SpectrumRun = Run[SpectrumSettings, Hammer]


def _mean(run: SpectrumRun, first: Head) -> Hammer:
    return run.result.mean(axis=3)[:, :, position(run.settings.first_heads, first, "first_heads")]


@claim(
    "B2",
    "Power-law inputs leave specialisation to the initialisation.",
    SPECTRA,
    origin="ours",
    criterion="At every β and L, the mean H_m after the first task is below {low} from the "
    "unequal head, and above {high} from the equal one.",
    fresh_blocks=0,
)
def b2(run: SpectrumRun, *, low: float = 0.1, high: float = 0.6) -> Finding:
    unequal = _mean(run, SPECIALISED).entropy
    equal = _mean(run, SHARED).entropy
    return Finding(
        "H_m is at most {unequal:.3f} from the unequal head, and at least {equal:.3f} from the "
        "equal one",
        unequal.max() < low and equal.min() > high,
        unequal=unequal.max(),
        equal=equal.min(),
    )


@claim(
    "B2b",
    "Maslow's hammer survives power-law inputs.",
    SPECTRA,
    origin="ours",
    criterion=f"At every β and L, in the specialised student's mean forgetting, {HUMP}",
    evidence="A power law speeds the features beside the head, and the spare unit then goes "
    "unused. A head that is faster by the same factor brought the hump back, in the one case "
    "that we tried.",
    fresh_blocks=0,
)
def b2b(run: SpectrumRun) -> Finding:
    columns = [position(run.settings.similarities, s, "similarities") for s in SIMILARITIES]
    profiles = _mean(run, SPECIALISED).forgetting[..., columns].reshape(-1, len(columns))
    humps = [is_hump(p) for p in profiles]
    places = np.take(SIMILARITIES, profiles.argmax(axis=1))
    return Finding(
        "{humps} of {cells} cases meet it. The peak lies between γ = {low:.1f} and {high:.1f}, "
        "and its height between {least:.2f} and {most:.2f}",
        all(humps),
        humps=sum(humps),
        cells=len(humps),
        low=places.min(),
        high=places.max(),
        least=profiles.max(axis=1).min(),
        most=profiles.max(),
    )
