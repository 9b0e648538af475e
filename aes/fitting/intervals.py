"""95% intervals that count a group of related samples as less than that many independent ones."""

import numpy as np

from aes.analysis.metrics import calibration_error
from aes.fitting.partitions import members

RESAMPLES = 100


def accuracy_interval(right: np.ndarray, strata: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """In percent, for the mean of the strata's accuracies.

    Wilson's interval, at the number of independent samples that would have the variance seen between groups.
    """
    strata, groups = (np.unique(values, return_inverse=True)[1] for values in (strata, groups))
    sizes = np.bincount(strata)
    weights, means = 1 / (len(sizes) * sizes[strata]), np.bincount(strata, right) / sizes
    mean = means.mean()
    # The jackknife: a group pulls its stratum's mean toward itself, the more the larger its share. A stratum of one
    # group shows no variance of its own, and is measured against the others.
    _, cells, cell_sizes = np.unique(strata * len(groups) + groups, return_inverse=True, return_counts=True)
    rest = 1 - cell_sizes[cells] / sizes[strata]
    residuals = np.where(rest > 0, (right - means[strata]) / rest.clip(1e-9), right - mean)
    size = effective_size(mean, residuals, weights, groups)
    from scipy.special import stdtrit  # a tenth of a plain prediction's time

    spread = stdtrit(max(groups.max(), 1), 0.975) ** 2 / size
    centre, half = mean + spread / 2, np.sqrt(spread * mean * (1 - mean) + spread**2 / 4)
    low, high = (float(100 * end / (1 + spread)) for end in (centre - half, centre + half))
    return max(0.0, low), min(100.0, high)


def effective_size(mean: float, residuals: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> float:
    """How many independent samples would give a share the variance that is seen between groups. Weights sum to one."""
    variance = np.square(np.bincount(groups, weights * residuals)).sum()
    fewest, most = 1 / np.square(np.bincount(groups, weights)).sum(), 1 / np.square(weights).sum()
    return np.clip(mean * (1 - mean) / variance, fewest, most) if variance > 1e-20 else fewest


def calibration_interval(confidence: np.ndarray, right: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """Two bootstrap standard errors on each side, with whole groups resampled."""
    random, order = np.random.default_rng(0), np.concatenate(each := members(groups))
    sizes, errors = np.array(list(map(len, each))), []
    for _ in range(RESAMPLES):
        times = np.bincount(random.integers(len(sizes), size=len(sizes)), minlength=len(sizes))
        rows = np.repeat(order, np.repeat(times, sizes))
        errors.append(calibration_error(confidence[rows], right[rows]))
    error, half = calibration_error(confidence, right), 2 * float(np.std(errors))
    return max(0.0, error - half), min(100.0, error + half)
