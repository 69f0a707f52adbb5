"""Types and checks for the arguments that the public functions share."""

from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from samedyn.errors import InputError

Array: TypeAlias = NDArray[Any]
Seed: TypeAlias = """(
    int | Sequence[int] | Array | np.random.Generator | np.random.BitGenerator
    | np.random.SeedSequence | np.random.RandomState | None
)"""

# Squares of differences must stay finite.
LARGEST_VALUE = 1e150


def integer_seed(rng: Seed) -> int:
    """A seed that repeats the call, whatever form the randomness was given in."""
    random = generator(rng)
    return int(rng) if isinstance(rng, Integral) else int(random.integers(2**32))


def generator(rng: Seed) -> np.random.Generator:
    if isinstance(rng, np.random.RandomState):  # `default_rng` takes one only from NumPy 2.2 on
        return np.random.Generator(rng._bit_generator)
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(
            "rng (the seed) must be a whole number of at least 0, or anything else that "
            f"numpy.random.default_rng takes; not {rng!r}."
        ) from None


def whole_number(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def positive(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}.")
    return float(value)


def level(alpha: object, name: str = "alpha") -> float:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise InputError(f"{name} must lie between 0 and 1, not {alpha!r}.")
    return float(alpha)


def one_of(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}; not {value!r}.")


def as_floats(values: Any) -> Array:
    """Rows that are known to be numbers as float64, with masked entries as NaN."""
    array = _loaded(values)
    if isinstance(array, np.ma.MaskedArray):
        return np.asarray(np.ma.filled(array.astype(float), np.nan))
    return np.asarray(array, dtype=float)


def _loaded(values: Any) -> Array:
    """Dask's own conversion to NumPy drops a mask."""
    return np.asanyarray(values.compute() if hasattr(values, "numblocks") else values)


def numbers(values: Any, name: str) -> Array:
    """`values` as float64, with masked entries as NaN."""
    try:
        array = _loaded(values)
        if array.dtype.kind in "cmMUS":
            raise TypeError(f"found {array.dtype.name}")
        return as_floats(array)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a regular array of real numbers ({error}).") from None


def first_unusable(values: Array) -> tuple[int, int, str] | None:
    """Row, column and kind of the first entry that is missing, infinite or absurdly large."""
    if values.size == 0 or -LARGEST_VALUE < values.min() <= values.max() < LARGEST_VALUE:
        return None
    row, column = np.argwhere(~(np.abs(values) < LARGEST_VALUE))[0]
    value = values[row, column]
    kind = "missing" if np.isnan(value) else "infinite" if np.isinf(value) else "beyond 1e150"
    return int(row), int(column), kind


def points(values: Any, name: str, least: int = 1) -> Array:
    """Independent observations as a finite (rows, columns) array."""
    array = numbers(values, name)
    if array.ndim == 0 or array.size == 0 or len(array) < least:
        raise InputError(
            f"{name} needs at least {least} rows of numbers; its shape is {array.shape}."
        )
    array = array.reshape(len(array), -1)
    if found := first_unusable(array):
        raise InputError(f"{name}: row {found[0]}, column {found[1] + 1} is {found[2]}.")
    return array
