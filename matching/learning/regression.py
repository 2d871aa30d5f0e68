"""Logistic regression with bounds and a prior. Coefficients are in bits."""

import numpy as np
from scipy.optimize import lsq_linear
from scipy.special import expit

LN2 = np.log(2)
# Newton's method needs only a few steps; this bounds the time where it does not settle.
_NEWTON_STEPS = 12
# Points are rounded in the end, so smaller steps change nothing.
_MIN_STEP = 0.02


def chance_of(bits: np.ndarray) -> np.ndarray:
    return expit(LN2 * bits)


class Regression:
    """Coefficients are pulled towards `start` by `strength`, the inverse of a variance."""

    def __init__(
        self,
        features: np.ndarray,
        target: np.ndarray,
        weight: np.ndarray,
        start: np.ndarray,
        bounds: np.ndarray,
        strength: np.ndarray | float,
    ) -> None:
        self.features, self.target, self.weight = features, target, weight
        self.start, self.bounds = start, bounds
        self.strength = np.broadcast_to(strength, len(start))
        self.coefficients = np.clip(start, *bounds.T)
        self._solve()

    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """The loss's first and second derivative by each row's score."""
        fitted = chance_of(self.features @ self.coefficients)
        return (
            LN2 * self.weight * (fitted - self.target),
            LN2**2 * self.weight * fitted * (1 - fitted),
        )

    def curvature(self, second: np.ndarray) -> np.ndarray:
        return (self.features.T * second) @ self.features + np.diag(self.strength)

    def _loss(self, coefficients: np.ndarray) -> float:
        logit = LN2 * (self.features @ coefficients)
        misfit = self.weight @ (np.logaddexp(0, logit) - self.target * logit)
        return misfit + self.strength @ (coefficients - self.start) ** 2 / 2

    def _solve(self) -> None:
        for _ in range(_NEWTON_STEPS):
            first, second = self.slopes()
            gradient = self.features.T @ first + self.strength * (self.coefficients - self.start)
            root = np.linalg.cholesky(self.curvature(second))
            room = tuple((self.bounds - self.coefficients[:, None]).T)
            step = lsq_linear(root.T, -np.linalg.solve(root, gradient), room, method="bvls").x
            before = self._loss(self.coefficients)
            while abs(step).max() > _MIN_STEP and self._loss(self.coefficients + step) > before:
                step /= 2
            self.coefficients = self.coefficients + step
            if abs(step).max() <= _MIN_STEP:
                return
