"""Numbers and names as they stand in a sentence."""

import unicodedata
from collections.abc import Iterable, Sequence


def rounded(value: float, digits: int = 2) -> str:
    """To significant digits, without an exponent for ordinary sizes."""
    return f"{float(f'{value:.{digits}g}'):,g}"


def channel_listing(names: Sequence[object], most: int = 6) -> str:
    return f"channel{'s' * (len(names) > 1)} {listing(names, most)}"


def listing(names: Iterable[object], most: int = 6) -> str:
    """Names for a sentence, cut short where there are many."""
    words = [str(name) for name in names]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def printable(text: str) -> str:
    """Without control characters, so that a name cannot steer a terminal."""
    return "".join(
        "\N{REPLACEMENT CHARACTER}" if unicodedata.category(char) in ("Cc", "Cf", "Cs") else char
        for char in text
    )


def question_of(dynamics: bool) -> str:
    return "dynamics" if dynamics else "distribution"
