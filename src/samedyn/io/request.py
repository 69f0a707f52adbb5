"""What the caller says about how a file is to be opened."""

from dataclasses import dataclass, field

from samedyn.arguments import one_of
from samedyn.errors import InputError
from samedyn.io.dialect import SPACES
from samedyn.recording.table import Selection

_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": SPACES, " ": SPACES, SPACES: SPACES}
_AXES = ("run", "time", "channel")


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `read` that a format's reader needs, with those that apply afterwards."""

    select: str | None = None
    axes: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    selection: Selection = field(default_factory=Selection)

    def __post_init__(self) -> None:
        for name in ("select", "axes", "delimiter"):
            if not isinstance(value := getattr(self, name), str | None):
                raise InputError(f"{name} must be a string, not {value!r}.")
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
    def _axis_names(self) -> list[str]:
        names = (self.axes or ",".join(_AXES)).lower().split(",")
        return [name.strip().removesuffix("s") for name in names]

    @property
    def order(self) -> tuple[int, ...]:
        """Where a three-dimensional array has its runs, its time and its channels."""
        return tuple(map(self._axis_names.index, _AXES))
