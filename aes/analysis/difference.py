"""The difference between two rows' scores, with an interval that covers both their runs and the test images."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

RISK = 0.05  # that any interval of a table misses its true difference


class Difference(NamedTuple):
    mean: float
    low: float
    high: float


def difference(ours: np.ndarray, theirs: np.ndarray, paired: bool, of_images: float, among: int) -> Difference | None:
    """From each run's score. `of_images` is the variance that the choice of test images gives the difference.

    Student's interval, with Satterthwaite's degrees of freedom, and Bonferroni's correction for being one `among`
    several. Unless the runs are `paired`, both rows are taken to vary as much from run to run.
    """
    sides = [ours - theirs] if paired else [ours, theirs]
    freedom = sum(len(side) - 1 for side in sides)
    if not (freedom or of_images):
        return None
    spread = sum(((side - side.mean()) ** 2).sum() for side in sides) / max(freedom, 1)
    of_runs = spread * sum(1 / len(side) for side in sides)
    variance, mean = of_runs + of_images, float(ours.mean() - theirs.mean())
    effective = freedom * (variance / of_runs) ** 2 if of_runs else np.inf
    reach = float(stdtrit(effective, _level(among)) * np.sqrt(variance))
    return Difference(mean, mean - reach, mean + reach)


def _level(among: int) -> float:
    return 1 - RISK / (2 * among)


def corrected(alone: Difference, among: int) -> Difference:
    """A 95% interval, widened as a normal one would be for being one among several."""
    factor = NormalDist().inv_cdf(_level(among)) / NormalDist().inv_cdf(_level(1))
    return Difference(*(alone.mean + factor * (value - alone.mean) for value in alone))


def verdict(found: Difference, tolerance: float = 0) -> str:
    """For the claim that the difference is above `-tolerance`."""
    return "holds" if found.low > -tolerance else "does not hold" if found.high <= -tolerance else "cannot tell"
