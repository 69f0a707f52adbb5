"""How far a watch has come in its source, and which rows of the next source it has judged."""

import json
import math
import zlib
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from samedyn.arguments import Array
from samedyn.monitor.recent import KIND, LOCAL, SECONDS, UNIVERSAL, VALUES

_SAME_SECONDS = 1e-5
_SAME_VALUE = 1e-4  # another export may round otherwise


@dataclass
class Bookmark:
    """That many `rows` have been read, and their values have that `checksum`. `marks` are the
    checksums of the first 1, 2, 4 and more. `moment` is the kind and the seconds of the last date.

    The other fields are what the source decided, for one that goes on from it.
    """

    rows: int = 0
    checksum: int | None = 0
    marks: list[int] = field(default_factory=list)
    moment: list[float] | None = None
    header: list[str] | None = None
    date_order: str | None = None
    held: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str, last: Array) -> "Bookmark":
        """`last` is the row that was judged last."""
        stored = json.loads(text or "{}")
        if "digest" in stored:  # as version 0.1.0 wrote it, with bytes in place of checksums
            return cls(int(stored["rows"]), None, moment=_last_moment(last[None]))
        found = cls(**stored)
        kind, seconds = found.moment or (0, 0)
        numbers = [found.rows, found.checksum or 0, *found.marks, kind, seconds]
        numbers += [own for when, _, count in found.held.values() for own in (when, count)]
        words = [*(found.header or ()), found.date_order or ""]
        if not all(map(math.isfinite, numbers)) or not all(isinstance(w, str) for w in words):
            raise ValueError(text)
        return found

    def __str__(self) -> str:
        return json.dumps(asdict(self))

    def add(self, rows: Array) -> None:
        self.moment = _last_moment(rows) or self.moment
        # Rounded, since the last bit of a mean or a parsed number may depend on its neighbours.
        values = np.nan_to_num(np.clip(rows[:, VALUES], -1e38, 1e38), nan=3e38).astype(np.float32)
        while len(values):
            part, values = np.split(values, [2 ** len(self.marks) - self.rows])
            self.checksum = zlib.crc32(part.tobytes(), self.checksum or 0)
            self.rows += len(part)
            self.marks += [self.checksum] * (self.rows == 2 ** len(self.marks))


def _last_moment(rows: Array) -> list[float] | None:
    dated = rows[np.isin(rows[:, KIND], (LOCAL, UNIVERSAL)) & np.isfinite(rows[:, SECONDS])]
    return dated[-1, [KIND, SECONDS]].tolist() if len(dated) else None


class Overlap:
    """A source that begins with all the rows of the `earlier` one goes on after them. Another goes
    on after the `last` row that was judged, if it has that row or later dates, and is else new."""

    def __init__(self, earlier: Bookmark, last: Array) -> None:
        self._earlier, self._last, self._own = earlier, last, Bookmark()
        self._count = self._older = 0
        self._is_alike, self._has_later, self._has_the_last = True, False, False

    def judged(self, rows: Array, is_paused: bool, is_last: bool) -> int | None:
        """How many of the source's first rows, given these next ones. None until that is known."""
        earlier, start = self._earlier, self._count
        self._count += len(rows)
        if earlier.moment and not self._has_later:
            self._compare_dates(rows, start, *earlier.moment)
        if not earlier.rows or (self._has_later and not self._older):
            return 0
        if self._is_alike and self._reaches_the_bookmark(rows[: earlier.rows - start]):
            return earlier.rows
        if self._is_alike and not is_last and not (is_paused and earlier.checksum is None):
            return None
        if self._has_later or self._has_the_last or self.is_a_shorter_copy:
            return self._older
        return None if self._older and not (is_paused or is_last) else 0

    @property
    def is_a_shorter_copy(self) -> bool:
        is_verified = self._is_alike and bool(self._earlier.marks)
        return is_verified and self._older > 0 and not self._has_later

    def _compare_dates(self, rows: Array, start: int, kind: float, seconds: float) -> None:
        later = np.where(rows[:, KIND] == kind, rows[:, SECONDS] - seconds, np.nan)
        first = np.append(later > _SAME_SECONDS, True).argmax()
        older = np.flatnonzero(later[:first] <= _SAME_SECONDS)
        self._older = start + int(older[-1]) + 1 if len(older) else self._older
        self._has_later = bool(first < len(rows))
        then = rows[np.abs(later) <= _SAME_SECONDS][:, VALUES]
        differs = np.abs(then - self._last[VALUES]) > _SAME_VALUE * np.abs(then)
        self._has_the_last |= not differs.any(axis=1).all()

    def _reaches_the_bookmark(self, rows: Array) -> bool:
        own, earlier = self._own, self._earlier
        own.add(rows)
        self._is_alike = all(a == b for a, b in zip(own.marks, earlier.marks, strict=False))
        if self._is_alike and own.rows == earlier.rows:
            if earlier.checksum is None:
                self._is_alike = np.allclose(rows[-1, VALUES], self._last[VALUES], equal_nan=True)
            else:
                self._is_alike = own.checksum == earlier.checksum
            return self._is_alike
        return False
