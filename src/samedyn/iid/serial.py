"""A warning where rows that are taken as independent follow one another as a time series."""

import warnings
from collections.abc import Mapping

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import DependentRowsWarning
from samedyn.phrases import listing

# Of a longer sample no more pairs are looked at, so dependence too faint to matter stays unseen.
_MOST_PAIRS = 1000
_SHUFFLES = 4
_CRITICAL_Z = 3.5  # a normal tail of 1 in 4,300, and less where the pairs share their rows


def is_serially_dependent(sample: Array) -> bool:
    """Whether neighbouring rows lie nearer to each other than shuffled rows do.

    This is von Neumann's comparison of successive differences with all differences, on the ranks
    of the distances (Mann-Whitney), so that it holds for any tails, ties and number of columns.
    """
    count = min(len(sample) - 1, _MOST_PAIRS)
    if count < 1:
        return False
    firsts = np.arange(count) * (len(sample) - 1) // count
    earlier, later = sample[firsts], sample[firsts + 1]
    rng = np.random.default_rng(0)  # the caller's stream is left to the test itself
    near = _squared_norms(later - earlier)
    far = np.sort(
        [_squared_norms(rng.permutation(later) - earlier) for _ in range(_SHUFFLES)], None
    )
    midranks = (np.searchsorted(far, near, "left") + np.searchsorted(far, near, "right")) / 2
    deviation = np.sqrt((1 / len(near) + 1 / len(far)) / 12)
    return bool(0.5 - midranks.mean() / len(far) > _CRITICAL_Z * deviation)


def _squared_norms(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)


def warn_if_dependent(samples: Mapping[str, Array], advice: str, harmless: int = 0) -> None:
    """Reordering all but one of several variables is exact, so there one of them is `harmless`."""
    names = [name for name, sample in samples.items() if is_serially_dependent(sample)]
    if len(names) > harmless:
        message = (
            f"Neighbouring rows are alike in {listing(names)}, as in a time series. Unless they "
            f"were only sorted, taking them as independent gives false alarms. {advice}"
        )
        warnings.warn(message, DependentRowsWarning, stacklevel=3)
