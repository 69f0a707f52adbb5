"""What a monitor says: of its reference, and of the rows that it is given."""

from dataclasses import dataclass, field, fields
from typing import Any

from samedyn.arguments import Array
from samedyn.checks.finding import plain
from samedyn.display import Displayed
from samedyn.phrases import question_of
from samedyn.recording.timeline import Time


class _Plain:
    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return {each.name: plain(getattr(self, each.name)) for each in fields(self) if each.repr}  # type: ignore[arg-type]


@dataclass(frozen=True, kw_only=True)
class Alarm(_Plain):
    """One episode. Rows count from 0, over all that the monitor was given since its `reset`.

    - `number`: counts the alarms from 1.
    - `row`, `time`: when it was raised.
    - `began`, `began_time`: when the change probably began.
    - `cleared`, `cleared_time`: the first row that was no longer alarmed; None while it lasts.
    - `channels`, `kinds`: where it showed when it was raised, most clearly first, and in each as
      what: "level", "spread", "relation", "motion", "spectrum" or "freeze".
    - `text`: the same in words.
    """

    number: int
    row: int
    time: Time | None
    began: int
    began_time: Time | None
    channels: tuple[str, ...]
    kinds: tuple[str, ...]
    text: str
    cleared: int | None = None
    cleared_time: Time | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Update(_Plain, Displayed):
    """What `Monitor.update` made of some rows.

    - `alarmed`: for each row, whether an alarm stood when it had come.
    - `scores`: for each row, how near the furthest window was to its limit, which is 1.
    - `alarms`: those raised in these rows. `cleared`: those that ended in them.
    - `notes`: on missing values, gaps, and channels that join an alarm.
    - `reason`: the state in words.
    """

    alarmed: Array = field(repr=False)
    scores: Array = field(repr=False)
    alarms: tuple[Alarm, ...]
    cleared: tuple[Alarm, ...]
    notes: tuple[str, ...]
    reason: str

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with a `schema` number."""
        rows = {"alarmed": self.alarmed.tolist(), "scores": self.scores.tolist()}
        return {"schema": 1} | super().to_dict() | rows


@dataclass(frozen=True, kw_only=True)
class Sensitivity(_Plain):
    """Roughly which steps in a channel's level are seen: one of `sudden`, in its own unit, within
    16 rows, and one of `least` within `rows`. Changes of motion are often seen sooner."""

    channel: str
    deviation: float
    sudden: float
    least: float
    rows: int


@dataclass(frozen=True, kw_only=True)
class Promise(_Plain, Displayed):
    """What a reference can support.

    - `false_alarm_every`: the rows between false alarms that the limits are set for.
    - `rows`, `runs`: of the reference, as far as it was used. `extrapolation`: how many
      references the rate stands for.
    - `doubts`: why the rate cannot be promised. `is_promised`: there are none.
    - `drifting`: the channels in which only sudden changes and motion are watched.
    - `sensitivity`: a `Sensitivity` for each channel.
    - `reason`, `notes`: all that in words, and caveats.
    - `question` ("distribution" or "dynamics"), `dynamics`, `seed`: what was learnt.
    """

    false_alarm_every: int
    rows: int
    runs: int
    extrapolation: float
    is_promised: bool
    doubts: tuple[str, ...]
    drifting: tuple[str, ...]
    sensitivity: tuple[Sensitivity, ...]
    reason: str
    notes: tuple[str, ...]
    dynamics: bool
    seed: int

    @property
    def question(self) -> str:
        return question_of(self.dynamics)

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, with a `schema` number."""
        return {"schema": 1, "question": self.question} | super().to_dict()
