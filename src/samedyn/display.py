"""How a result shows itself: to `print`, and in a notebook."""

from collections.abc import Sequence
from html import escape

from samedyn.phrases import printable


class Displayed:
    """For a result with a `reason` and `notes`. Its `repr` still shows every field."""

    reason: str
    notes: Sequence[str]

    def _headline(self) -> str:
        verdict = getattr(self, "verdict", "")
        return f"{verdict.replace('_', ' ').capitalize()}." * bool(verdict)

    def _details(self) -> list[str]:
        return []

    def _lines(self) -> list[str]:
        return [printable(line) for line in (*self._details(), *(f"Note: {n}" for n in self.notes))]

    def __str__(self) -> str:
        first = printable(f"{self._headline()} {self.reason}").strip()
        return "\n".join([first, *(f"  {line}" for line in self._lines())])

    def _repr_html_(self) -> str:
        items = "".join(f"<li>{escape(line)}</li>" for line in self._lines())
        first = f"<b>{escape(self._headline())}</b> {escape(printable(self.reason))}"
        # The class keeps a notebook from reading a name as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{first}</p><ul>{items}</ul></div>'
