"""Paired bootstrap intervals, and the verdict that follows from one."""

import numpy as np

RESAMPLES = 10_000


def interval(differences: np.ndarray) -> tuple[float, float, float]:
    """The mean of paired differences [seeds, images] and its 95% interval, resampling both."""
    seeds, images = differences.shape
    random = np.random.default_rng(0)
    # Images with the same differences are interchangeable, so one multinomial draw resamples them all.
    patterns, sizes = np.unique(differences.T, axis=0, return_counts=True)
    by_seed = random.multinomial(images, sizes / images, RESAMPLES) @ patterns / images
    means = (by_seed * random.multinomial(seeds, np.full(seeds, 1 / seeds), RESAMPLES)).sum(1) / seeds
    low, high = np.quantile(means, [0.025, 0.975])
    return float(differences.mean()), float(low), float(high)


def verdict(low: float, high: float, tolerance: float = 0) -> str:
    """For the claim that the difference is above `-tolerance`."""
    return "holds" if low > -tolerance else "does not hold" if high <= -tolerance else "cannot tell"
