"""Where simulated runs come from, and their cutting to the shape of the measurement."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from samedyn.arguments import Array
from samedyn.engine.rows import overview
from samedyn.errors import InputError
from samedyn.recording import Recording
from samedyn.recording.matching import match_channels
from samedyn.recording.recording import channel_key
from samedyn.recording.resampling import require_step
from samedyn.recording.runs import as_runs
from samedyn.recording.views import Arcs, arcs_of, on_arcs, piece, row_number
from samedyn.systems import System

_DIVERGED = 1e6  # ranges of the measurement

Parameters = dict[str, Any]
Made = Recording | str  # a run, or why there is none


class Source(Protocol):
    """`batch` runs are best made at once."""

    batch: int

    def runs(
        self, parameters: Parameters, numbers: range, seed: Sequence[int]
    ) -> Iterator[Made]: ...


def _generator(seed: Sequence[int], number: int) -> np.random.Generator:
    """As a list, trailing zeros would repeat the very stream that made a simulated measurement."""
    return np.random.default_rng(np.random.SeedSequence(seed[0], spawn_key=(*seed[1:], number)))


def attempt(make: Callable[[], Any]) -> Made:
    try:
        with np.errstate(all="ignore"):
            runs = as_runs(make(), "the run")
        return Recording(runs[0]) if len(runs) == 1 else f"it gave {len(runs)} runs instead of one"
    except MemoryError:
        raise
    except InputError as error:
        return str(error).partition(". ")[0]
    except Exception as error:  # a simulator may fail in any way
        return f"{type(error).__name__}: {error}"


@dataclass
class Called:
    """Each run has a seed of its own, so it does not matter who makes it."""

    simulate: Callable[..., Any]
    batch: int = 25

    def runs(self, parameters: Parameters, numbers: range, seed: Sequence[int]) -> Iterator[Made]:
        for number in numbers:
            rng = _generator(seed, number)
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
        noise, rng = settings.pop("noise", 0.0), _generator(seed, numbers.start)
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
    """Of a measured run: its channels, its step, its gaps, and the `rows` that it has of all.

    Its values lie within `reach` of their `centre`.
    """

    channels: tuple[str, ...]
    step: float | None
    breaks: tuple[int, ...]
    rows: Array
    centre: Array
    reach: Array
    arcs: Arcs

    @classmethod
    def of(cls, run: Recording, burn_in: int = 0) -> "Shape":
        """`run` has lost its `burn_in`, and the runs that are cut to this shape lose theirs."""
        rows = [row_number(run, start) + np.arange(stop - start) for start, stop in run.segments]
        seen = overview([run])
        reach = np.where(seen.high > seen.low, seen.high - seen.low, np.inf)
        kept = np.concatenate(rows) - rows[0][0] + burn_in
        return cls(run.channels, run.step, run.breaks, kept, seen.mean, reach, arcs_of(run))

    def width_of(self, run: Recording) -> float:
        """How far a run goes from the measurement, in ranges of that."""
        return float((np.abs(run.values - self.centre) / self.reach).max())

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
        values = run.values.take(self.rows, axis=0)
        run = Recording(values, channels=self.channels, step=self.step, breaks=self.breaks)
        run = on_arcs(run, self.arcs)
        return (
            f"it diverged to {np.abs(values).max():.2g}" if self.width_of(run) > _DIVERGED else run
        )


def within(run: Recording, rows: int) -> Recording:
    """The part of a measured run that a simulation of that many rows covers."""
    return piece(run, 0, int(np.searchsorted(Shape.of(run).rows, rows)))
