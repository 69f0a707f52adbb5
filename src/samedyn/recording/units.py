"""Units of time, as column names and headers spell them."""

import re

_WORDS = {
    1e-15: "fs femtosecond",
    1e-12: "ps picosecond",
    1e-9: "ns nsec nanos nanosec nanosecond",
    1e-6: "us μs μsec usec micros microsec microsecond mikrosekunden",
    1e-3: "ms msec millis millisec millisecond millisekunden",
    1.0: "s sec second sek sekunde sekunden seconde segundo secondi",
    60.0: "min minute minuten minuto",
    3600.0: "h hr hour std stunden heure hora",
    86400.0: "d day tage jour",
}
_SECONDS = {
    spelling: seconds
    for seconds, words in _WORDS.items()
    for word in words.split()
    for spelling in ([word, f"{word}s"] if len(word) > 2 or word == "hr" else [word])
}


def seconds_in(unit: str) -> float | None:
    """How long one `unit` is, as in "ms", "[Seconds]" or "days since 2000-01-01"."""
    words = re.findall(r"[^\s()\[\]]+", unit.casefold().partition(" since ")[0])
    words = [word.rstrip(".") for word in words if word != "in"]
    return _SECONDS.get(words[0]) if len(words) == 1 else None
