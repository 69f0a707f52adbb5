"""Ways to say how large a difference has to be before it matters."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from samedyn.arguments import positive
from samedyn.comparison.distance import rotation_distance, shift_distances
from samedyn.comparison.evidence import JOINT, SAMPLE_ROWS, Evidence, block_counts
from samedyn.comparison.modes import Modes, slow_modes
from samedyn.comparison.remainder import remainder
from samedyn.comparison.rotation import differences
from samedyn.engine.blocks import sweep
from samedyn.engine.rows import draw_placed_rows
from samedyn.errors import InputError
from samedyn.kernels import Kernel
from samedyn.recording import Recording
from samedyn.recording.views import piece

_MOST_PIECES = 12
_LEAST_ROWS = 32
_FARTHEST_PAIRS = 6


@dataclass(frozen=True)
class Shift:
    """A tolerance: the distance made by moving one channel of side A by `deviations`."""

    deviations: float

    def __post_init__(self) -> None:
        positive("deviations", self.deviations)


@dataclass(frozen=True, eq=False)
class Like:
    """A tolerance: as far as normal `recordings`, and side A, may be from each other.

    Give repeat recordings, or one long one, which is cut into pieces as long as those compared.
    """

    recordings: Any


def require_reachable(tolerance: float, kernel: Kernel) -> None:
    if kernel.bound is not None and tolerance >= (largest := np.sqrt(2 * kernel.bound)):
        raise InputError(
            f"No distance can exceed {largest:.3g}, so a tolerance of {tolerance:g} would pass "
            f"anything. For standard deviations, write {tolerance:g}sd (sd.Shift({tolerance:g}))."
        )


def shift_tolerance(shift: Shift, evidence: Evidence) -> float:
    shifts = np.array([shift.deviations])
    distance = float(shift_distances(evidence.embedding, evidence.x.sample, shifts)[0])
    if distance == 0:
        raise InputError("Side A does not vary, so a shift in standard deviations means nothing.")
    return distance


def learnt_tolerance(
    normal: Sequence[Recording], evidence: Evidence, alpha: float, rng: np.random.Generator
) -> float:
    """The largest distance between two normal recordings that their data cannot rule out."""
    if len(normal) == 1:
        length = np.median([len(run) for side in evidence.sides for run in side.runs])
        count = int(np.clip(len(normal[0]) // length, 2, _MOST_PIECES))
        edges = np.linspace(0, len(normal[0]), count + 1).astype(int)
        normal = [piece(normal[0], start, stop) for start, stop in pairwise(edges)]
    delays, features = evidence.embedding.delays, evidence.x.maps[JOINT]
    if min(max(b - a for a, b in run.segments) for run in normal) < _LEAST_ROWS + max(delays):
        raise InputError("The normal recordings are too short to learn a tolerance from.")
    blocks = sweep(normal, [features], delays, [block_counts([run])[0] for run in normal])
    known = zip([*normal, *evidence.x.runs], [*blocks, *evidence.x.blocks], strict=True)
    unit = np.ones(len(features.bases))
    runs = [
        (run, slow_modes([own], JOINT, features.bases, unit)[:1])
        for run, own in known
        if own.rows >= _LEAST_ROWS
    ]

    def upper_end(pair: tuple[tuple[Recording, Modes], ...]) -> float:
        (a, modes_a), (b, modes_b) = pair
        seen = rotation_distance(differences(modes_a, modes_b)[0], alpha, rng)
        drawn = [draw_placed_rows([run], SAMPLE_ROWS, delays, rng) for run in (a, b)]
        rest = remainder(
            evidence.embedding, features, [d[0] for d in drawn], [d[1][:, 1] for d in drawn]
        )
        return rest.added_to(seen, alpha, rng).interval[1]

    pairs = sorted(
        combinations(runs, 2), key=lambda p: -np.linalg.norm(p[0][1].mean - p[1][1].mean)
    )
    return max(map(upper_end, pairs[:_FARTHEST_PAIRS]))
