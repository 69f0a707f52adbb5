"""Parts of a stored monitor that do not fit together show on loading, and not in a watch."""

import json
from copy import deepcopy

import numpy as np

from samedyn.monitor.bookmark import Bookmark
from samedyn.monitor.features import TICK
from samedyn.monitor.model import Model
from samedyn.monitor.reading import Reading
from samedyn.monitor.recent import VALUES
from samedyn.monitor.reference import Reference
from samedyn.monitor.result import Promise
from samedyn.monitor.state import News, State
from samedyn.monitor.stream import judge


def check_records(promise: Promise, state: State, reading: Reading) -> None:
    Bookmark.parse(state.bookmark, state.gaps.last)
    json.dumps([promise.to_dict(), *(alarm.to_dict() for alarm in state.alarms)])
    if not all(isinstance(label, str) for own in reading.categories.values() for label in own):
        raise TypeError("labels are text")


def check_model(model: Model, state: State, reference: Reference | None, kept: int) -> None:
    """Judges a gross step: from where the stream stands, and from a fresh start."""
    raw = [state.gaps.last[None], *([reference.rows, reference.added] if reference else [])]
    if {own.shape[1:] for own in raw} != {(model.raw.stop,)} or state.gaps.steps.ndim != 1:
        raise ValueError("rows are of one width")
    if not np.isfinite([model.units.centre, model.units.scale]).all():
        raise ValueError("units are numbers")
    rows = np.zeros((model.reach + 4 * TICK, model.raw.stop))
    rows[:, VALUES.start + np.array(model.outputs)] = model.units.centre
    rows[model.reach :, VALUES.start + np.array(model.outputs)] += 1e3 * model.units.scale
    with np.errstate(all="ignore"):
        for start in (deepcopy(state), State.blank(model, kept)):
            if np.isnan(judge(model, start, rows, kept, News()).scores).any():
                raise ValueError("scores are numbers")
