"""Who goes with whom: groups are set aside, the remotest first, until those that remain agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from samedyn.groups.field import Field, Trial
from samedyn.progress import counted

MOST_PAIRS = 66
_MOST_CAMPS = 3
_BEYOND_DOUBT = 0.02  # of alpha: no other group is tried for a smaller p-value


@dataclass(frozen=True)
class Sorting:
    """`camps` hold every group, the largest first. Past the first few, each stands by itself."""

    pvalue: float
    camps: list[list[int]]

    @property
    def odd(self) -> list[int]:
        """Those outside a majority, unless they are enough, and alike enough, to be a camp."""
        main, *others = self.camps
        outside = [member for camp in others for member in camp]
        is_a_camp = len(others) == 1 and len(outside) >= max(2, len(main) / 3)
        return sorted(outside) if len(main) > len(outside) and not is_a_camp else []


def sort(field: Field) -> Sorting:
    left = list(range(len(field.seen.summaries)))
    pvalue, remotest = _dissent(field, left, field.options.alpha)
    camps: list[list[int]] = []
    later = field.options.alpha / _MOST_CAMPS  # each camp could be split by chance
    while left and len(camps) < _MOST_CAMPS:
        members, left = left, []
        remotest = _dissent(field, members, later)[1] if camps else remotest
        while remotest is not None:
            members.remove(remotest)
            left.append(remotest)
            remotest = _dissent(field, members, later)[1]
        camps.append(members)
    camps += [[each] for each in left]
    return Sorting(pvalue, sorted(map(sorted, camps), key=lambda camp: (-len(camp), camp)))


def _dissent(field: Field, members: Sequence[int], alpha: float) -> tuple[float, int | None]:
    """The p-value of their agreement and, where that is rejected, the group that is least like
    the others. Each is tested against the others, at its share of alpha."""
    if len(members) < 2:
        return 1.0, None
    tried = field.by_remoteness(members)[: None if len(members) > 2 else 1]
    best = (1.0, tried[0])
    for member in counted(tried, "Testing"):
        trial = field.test([m for m in members if m != member], [member], alpha / len(tried))
        best = min(best, (len(tried) * trial.evidence.pvalue, member))
        if best[0] < _BEYOND_DOUBT * alpha:
            break
    return best[0], best[1] if best[0] <= alpha else None


def differing_pairs(field: Field, camps: Sequence[Sequence[int]]) -> Iterator[tuple[float, Trial]]:
    """With adjusted p-values. Of very many pairs, the furthest apart are tested."""
    count = len(field.seen.summaries)
    camp_of = {member: at for at, camp in enumerate(camps) for member in camp}
    across = [(a, b) for a, b in combinations(range(count), 2) if camp_of[a] != camp_of[b]]
    pairs, alpha = count * (count - 1) // 2, field.options.alpha
    for first, second in counted(field.by_separation(across)[:MOST_PAIRS], "Testing pairs"):
        trial = field.test([first], [second], alpha / pairs)
        if (pvalue := pairs * trial.evidence.pvalue) <= alpha:
            yield pvalue, trial
