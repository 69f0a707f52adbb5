"""The options of a comparison, and which of them go together."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from samedyn.arguments import Seed, level, one_of, positive, whole_number
from samedyn.comparison.tolerance import Like, Margin, Shift, Tolerance, as_tolerance
from samedyn.embedding import Embedding
from samedyn.errors import InputError
from samedyn.features.preparation import Preparation
from samedyn.nulls.calibration import SMALLEST_ALPHA
from samedyn.nulls.permutation import Design
from samedyn.regression.conditions import Cycles, Given

METHODS = ("auto", "rotation", "thinning", "runs", "rank")
LEAST_RUNS = 4  # Derived: the fewest whose permutations reach 5%
LEAST_PAIRS = 6  # Derived: likewise
MOST_RANKED = 1000


@dataclass(frozen=True)
class Options:
    """The options of `compare`, checked."""

    method: str = "auto"
    dynamics: bool | Sequence[int] = False
    tolerance: Tolerance = None
    baseline: bool = False
    paired: bool = False
    alpha: float = 0.05
    kernel: object = None
    standardize: bool = True
    embedding: Embedding | None = None
    burn_in: int = 0
    lag: int | None = None
    bound: bool = False
    centre_each: bool = False
    scale_each: bool = False
    common: bool = False
    resample: bool = False
    given: Given = None
    cycle: Cycles = None
    rng: Seed = None

    def __post_init__(self) -> None:
        one_of("method", self.method, METHODS)
        if level(self.alpha) < SMALLEST_ALPHA:
            raise InputError(
                f"alpha is {self.alpha:g}, but the draws resolve no p-value under "
                f"{SMALLEST_ALPHA:g}."
            )
        object.__setattr__(self, "tolerance", as_tolerance(self.tolerance))
        if not isinstance(self.tolerance, Shift | Like | Margin | None):
            positive("tolerance", self.tolerance)
        if self.lag is not None:
            whole_number("lag", self.lag)
        if self.thins and self.method not in ("auto", "thinning"):
            raise InputError(f"lag and bound belong to thinning, not to method {self.method!r}.")
        if self.thins and self.has_conditions:
            raise InputError("Thinning cannot weigh rows to equal conditions; use another method.")
        if self.has_conditions and (self.centre_each or self.scale_each):
            raise InputError(
                "A recording's own mean and spread follow its conditions, so taking them out would "
                "make a difference. Give the conditions alone: the answer tells offset from gain."
            )
        if self.paired and self.thins:
            raise InputError("Thinning pools the rows of all runs, so it cannot be paired.")
        if not isinstance(self.embedding, Embedding | None):
            raise InputError("embedding must be the .embedding of an earlier result.")
        if self.embedding and self.kernel is not None:
            raise InputError("An embedding has its own kernel; give one or the other.")
        if self.embedding and self.dynamics is not False and len(self.embedding.delays) == 1:
            raise InputError(
                "This embedding was fitted without dynamics, so it cannot compare them."
            )

    @property
    def has_conditions(self) -> bool:
        return self.given is not None or self.cycle is not None

    @property
    def thins(self) -> bool:
        return self.method == "thinning" or self.lag is not None or self.bound

    def preparation(self, dynamics: bool) -> Preparation:
        shared = (each.name for each in fields(Preparation) if each.name != "dynamics")
        return Preparation(**{name: getattr(self, name) for name in shared}, dynamics=dynamics)

    def method_for(self, runs_x: int, runs_y: int, are_alike_in_length: bool = False) -> str:
        can_rank = min(runs_x, runs_y) == 1 and are_alike_in_length
        if self.method == "rank" and not can_rank:
            raise InputError("The rank is that of one run among others of its length, within 10%.")
        if self.paired and runs_x != runs_y:
            raise InputError(f"Pairs need as many runs on each side, not {runs_x} and {runs_y}.")
        if self.thins or self.method != "auto":
            return "thinning" if self.thins else self.method
        if (
            can_rank
            and self.alpha * min(runs_x + runs_y, MOST_RANKED) >= 1 - 1e-9
            and runs_x + runs_y > LEAST_RUNS
        ):
            return "rank"
        is_enough = min(runs_x, runs_y) >= (LEAST_PAIRS if self.paired else LEAST_RUNS)
        can_reject = Design(runs_x, runs_y, self.paired).smallest_pvalue <= self.alpha
        return "runs" if is_enough and can_reject else "rotation"
