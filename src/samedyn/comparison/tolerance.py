"""Ways to say how large a difference has to be before it matters."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from samedyn.arguments import positive
from samedyn.comparison.distance import rotation_distance, shift_distances
from samedyn.comparison.evidence import JOINT, Evidence, block_counts
from samedyn.comparison.modes import slow_modes
from samedyn.comparison.rotation import differences
from samedyn.engine.blocks import sweep
from samedyn.errors import InputError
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


def shift_tolerance(shift: Shift, evidence: Evidence) -> float:
    x = evidence.x
    distance = float(shift_distances(x.maps[JOINT], x.sample, np.array([shift.deviations]))[0])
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
    blocks += [run for run in evidence.x.blocks if run.rows >= _LEAST_ROWS]
    modes = [
        slow_modes([run], JOINT, features.bases, np.ones(len(features.bases)))[:1] for run in blocks
    ]
    pairs = sorted(
        combinations(modes, 2), key=lambda pair: -np.linalg.norm(pair[0].mean - pair[1].mean)
    )
    found = [
        rotation_distance(differences(*pair)[0], alpha, rng) for pair in pairs[:_FARTHEST_PAIRS]
    ]
    return max(distance.interval[1] for distance in found)
