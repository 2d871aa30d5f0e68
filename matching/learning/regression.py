"""Logistic regression with bounds and a prior. Coefficients are in bits."""

import numpy as np
from scipy.optimize import lsq_linear
from scipy.special import expit

_LN2 = np.log(2)
# Newton's method needs only a few steps; this bounds the time where it does not settle.
_NEWTON_STEPS = 12
# Points are rounded in the end, so smaller steps change nothing.
_MIN_STEP = 0.02


def fit_logistic(
    features: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    start: np.ndarray,
    bounds: np.ndarray,
    strength: np.ndarray | float,
) -> np.ndarray:
    """The coefficients. They are pulled towards `start` by `strength`, an inverse variance."""
    pull = np.broadcast_to(strength, len(start))

    def loss(at: np.ndarray) -> float:
        logit = _LN2 * (features @ at)
        return weight @ (np.logaddexp(0, logit) - target * logit) + pull @ (at - start) ** 2 / 2

    found = np.clip(start, *bounds.T)
    for _ in range(_NEWTON_STEPS):
        fitted = expit(_LN2 * (features @ found))
        gradient = features.T @ (_LN2 * weight * (fitted - target)) + pull * (found - start)
        curvature = (features.T * (_LN2**2 * weight * fitted * (1 - fitted))) @ features
        root = np.linalg.cholesky(curvature + np.diag(pull))
        room = tuple((bounds - found[:, None]).T)
        step = lsq_linear(root.T, -np.linalg.solve(root, gradient), room, method="bvls").x
        before = loss(found)
        while abs(step).max() > _MIN_STEP and loss(found + step) > before:
            step /= 2
        found = found + step
        if abs(step).max() <= _MIN_STEP:
            break
    return found
