"""Where a face will be next."""

import math

# Standard deviations, in face sizes, so that one filter suits near and far faces.
POSITION_NOISE = 0.08
ACCELERATION_NOISE = 2.5  # per second, over one second
INITIAL_SPEED = 3.0  # per second
SIZE_SMOOTHING = 0.5


class Motion:
    """A constant-velocity Kalman filter on a face's centre, held as the complex `x + iy`.

    Both axes have the same noise, so they share one 2x2 covariance.
    """

    def __init__(self, centre: complex, size: float, time: float) -> None:
        self.centre = centre
        self.size = size
        self._velocity = 0j
        self._time = time
        self._position_variance = POSITION_NOISE**2
        self._covariance = 0.0
        self._velocity_variance = INITIAL_SPEED**2

    def predict(self, time: float) -> None:
        dt, self._time = time - self._time, time
        noise = ACCELERATION_NOISE**2 * dt
        self.centre += self._velocity * dt
        self._position_variance += dt * (
            2 * self._covariance + dt * (self._velocity_variance + noise / 3)
        )
        self._covariance += dt * (self._velocity_variance + noise / 2)
        self._velocity_variance += noise

    def correct(self, centre: complex, size: float, trust: float = 1) -> None:
        """A `trust` below one makes the measurement that much noisier."""
        variance = self._position_variance + (POSITION_NOISE / trust) ** 2
        position_gain, velocity_gain = (
            self._position_variance / variance,
            self._covariance / variance,
        )
        surprise = centre - self.centre
        self.centre += position_gain * surprise
        self._velocity += velocity_gain * surprise
        self._velocity_variance -= velocity_gain * self._covariance
        self._covariance *= 1 - position_gain
        self._position_variance *= 1 - position_gain
        self.size += SIZE_SMOOTHING * trust**2 * (size - self.size)

    @property
    def spread(self) -> float:
        """How far from the predicted centre a measurement is expected, in face sizes."""
        return math.sqrt(self._position_variance + POSITION_NOISE**2)
