"""What every simulated system shares: runs, observation and measurement noise."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from samedyn.arguments import Array, Seed, generator, numbers, whole_number
from samedyn.errors import InputError

_MOST_ROWS = 200_000_000


class System(ABC):
    """A dynamical system whose runs start from its stationary distribution."""

    def simulate(
        self,
        rows: int,
        *,
        runs: int | None = None,
        observe: Callable[[Array], Array] | None = None,
        noise: float = 0.0,
        rng: Seed = None,
    ) -> Array:
        """An array of shape (rows, channels), or (runs, rows, channels) where `runs` is given.

        `observe` maps states, channels last, to what the sensors see. `noise` is the standard
        deviation of the Gaussian measurement noise added to that.
        """
        count = 1 if runs is None else whole_number("runs", runs)
        if whole_number("rows", rows) * count > _MOST_ROWS:
            raise InputError(f"A simulation holds at most {_MOST_ROWS:,} rows over all its runs.")
        if not 0 <= noise < np.inf:
            raise InputError(f"noise must be zero or positive, not {noise!r}.")
        random = generator(rng)
        states = self._states(count, rows, random)
        if observe is not None:
            states = numbers(observe(states), "The result of observe")
            if states.shape[:2] != (count, rows):
                raise InputError("observe must keep the run and time axes; index as s[..., 0].")
            states = states.reshape(count, rows, -1)
        if noise:
            states = states + noise * random.standard_normal(states.shape)
        return states[0] if runs is None else states

    @abstractmethod
    def _states(self, runs: int, rows: int, rng: np.random.Generator) -> Array: ...
