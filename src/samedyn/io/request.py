"""What the caller says about how a file is to be opened."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from samedyn.arguments import one_of
from samedyn.errors import InputError
from samedyn.io.dialect import SPACES
from samedyn.recording.table import Selection

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": SPACES, " ": SPACES, SPACES: SPACES}
_AXES = ("run", "time", "channel")
_LASTING = ("select", "axes", "delimiter", "decimal", "header", "encoding")
_LASTING_CHOICES = ("columns", "exclude", "rate", "time_column", "time_format")


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `read` that a format's reader needs, with those that apply afterwards."""

    select: str | None = None
    axes: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    encoding: str | None = None
    otherwise: "Request | None" = None  # for text that this one does not fit
    selection: Selection = field(default_factory=Selection)

    def __post_init__(self) -> None:
        for name in ("select", "axes", "delimiter", "encoding"):
            if not isinstance(value := getattr(self, name), str | None):
                raise InputError(f"{name} must be a string, not {value!r}.")
        try:
            "".encode(self.encoding or "ascii")
        except (LookupError, ValueError):
            raise InputError(
                f"There is no encoding {self.encoding!r}; examples are utf-8, cp1251 and shift_jis."
            ) from None
        if self.decimal is not None:
            one_of("decimal", self.decimal, (".", ","))
        if (mark := self.delimiter) is not None:
            if len(mark) != 1 and mark not in _DELIMITERS:
                raise InputError(
                    f"delimiter must be one character, 'tab' or 'space'; not {mark!r}."
                )
            object.__setattr__(self, "delimiter", _DELIMITERS.get(mark, mark))
        if sorted(self._axis_names) != sorted(_AXES):
            raise InputError(
                f"axes must be runs, time and channels in some order, as in time,runs,channels; "
                f"not {self.axes!r}."
            )

    @property
    def lasting(self) -> dict[str, Any]:
        """The options that say how any file of this kind is read, as JSON holds them."""
        chosen = self.selection
        own = {name: getattr(self, name) for name in _LASTING}
        own |= {name: _plain(getattr(chosen, name)) for name in _LASTING_CHOICES}
        own |= {"every": chosen.step, "hold": chosen.hold_seconds}
        own |= {"where": [each.text for each in chosen.conditions] or None}
        own |= {"missing_value": chosen.markers.ravel().tolist() or None}
        return {name: value for name, value in own.items() if value is not None}

    @property
    def _axis_names(self) -> list[str]:
        names = (self.axes or ",".join(_AXES)).lower().split(",")
        return [name.strip().removesuffix("s") for name in names]

    @property
    def order(self) -> tuple[int, ...]:
        """Where a three-dimensional array has its runs, its time and its channels."""
        return tuple(map(self._axis_names.index, _AXES))


def request_for(**options: Any) -> Request:
    """From the options of `read`."""
    own = {each.name for each in fields(Request)}
    selection = Selection(**{name: value for name, value in options.items() if name not in own})
    return Request(selection=selection, **{name: options[name] for name in own & options.keys()})


def _plain(value: Any) -> Any:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [str(item) for item in value]
    return value.item() if hasattr(value, "item") else value
