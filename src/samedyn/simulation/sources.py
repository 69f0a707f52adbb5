"""Where simulated runs come from, and their cutting to the shape of the measurement."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.recording import Recording
from samedyn.recording.matching import match_channels
from samedyn.recording.recording import channel_key
from samedyn.recording.resampling import require_step
from samedyn.recording.runs import as_runs
from samedyn.recording.views import piece, row_number
from samedyn.systems import System

Parameters = dict[str, Any]
Made = Recording | str  # a run, or why there is none


class Source(Protocol):
    """`batch` runs are best made at once."""

    batch: int

    def runs(
        self, parameters: Parameters, numbers: range, seed: Sequence[int]
    ) -> Iterator[Made]: ...


def attempt(make: Callable[[], Any]) -> Made:
    try:
        with np.errstate(all="ignore"):
            [run] = as_runs(make(), "the run")
        return Recording(run)
    except MemoryError:
        raise
    except InputError as error:
        return str(error).partition(" Repair")[0]
    except Exception as error:  # a simulator may fail in any way
        return f"{type(error).__name__}: {error}"


@dataclass
class Called:
    """Each run has a seed of its own, so it does not matter who makes it."""

    simulate: Callable[..., Any]
    batch: int = 25

    def runs(self, parameters: Parameters, numbers: range, seed: Sequence[int]) -> Iterator[Made]:
        for number in numbers:
            rng = np.random.default_rng([*seed, number])
            yield attempt(partial(self.simulate, rng=rng, **parameters))


@dataclass
class BuiltIn:
    """One of `samedyn.systems`, which makes many runs as quickly as one."""

    system: Callable[..., System]
    fixed: Parameters
    rows: int
    batch: int

    def runs(self, parameters: Parameters, numbers: range, seed: Sequence[int]) -> Iterator[Made]:
        settings = self.fixed | parameters
        noise, rng = settings.pop("noise", 0.0), [*seed, numbers.start]
        try:
            many = self.system(**settings).simulate(
                self.rows, runs=len(numbers), noise=noise, rng=rng
            )
        except InputError as error:
            yield from [str(error)] * len(numbers)
        else:
            yield from (attempt(partial(Recording, x, channels="xyz"[: x.shape[1]])) for x in many)


@dataclass
class Files:
    """`paths` holds those of each set of parameters, by its values."""

    paths: dict[tuple[Any, ...], list[Any]]
    read: Callable[[Any], Recording]
    batch: int = 10

    def runs(self, parameters: Parameters, numbers: range, seed: Sequence[int]) -> Iterator[Made]:
        own = self.paths[tuple(parameters.values())]
        yield from (attempt(partial(self.read, own[at])) for at in numbers)


@dataclass(frozen=True)
class Shape:
    """Of a measured run: its channels, its step, its gaps, and the `rows` that it has of all."""

    channels: tuple[str, ...]
    step: float | None
    breaks: tuple[int, ...]
    rows: Array

    @classmethod
    def of(cls, run: Recording) -> "Shape":
        rows = [row_number(run, start) + np.arange(stop - start) for start, stop in run.segments]
        return cls(run.channels, run.step, run.breaks, np.concatenate(rows) - rows[0][0])

    def cut(self, run: Made) -> Made:
        """Other channels, or another rate, are no failure of the parameters, and raise."""
        if isinstance(run, str):
            return run
        require_step(run.name, run.step, self.step)
        has_all = set(map(channel_key, self.channels)) <= set(map(channel_key, run.channels))
        is_named = not all(map(str.isdecimal, self.channels))
        [run], _ = match_channels([run], common=has_all and is_named, wanted=self.channels)
        if len(run) <= self.rows[-1]:
            return f"it ended after {len(run):,} rows"
        if not self.breaks:
            return piece(run, 0, len(self.rows))._changed(breaks=(), _origins=(0,))
        return Recording(
            run.values[self.rows], channels=self.channels, step=self.step, breaks=self.breaks
        )


def within(run: Recording, rows: int) -> Recording:
    """The part of a measured run that a simulation of that many rows covers."""
    return piece(run, 0, int(np.searchsorted(Shape.of(run).rows, rows)))
