"""Differences between spectra, as a vibration analyst would say them."""

from samedyn.checks.finding import Band, Finding
from samedyn.phrases import rounded

_PERIODS = (("days", 86_400), ("hours", 3600), ("minutes", 60), ("s", 1))
_SLOWEST_IN_HERTZ = 0.1


def spectral_change(found: Finding, band: Band) -> str:
    """A few words, without the channel."""
    gain, at = (
        f"{band.decibels:+.{int(abs(band.decibels) < 10)}f} dB",
        frequency(band.peak, band.unit),
    )
    match found.kind:
        case "moved peak" if found.before and found.after:
            digits = 3 if abs(found.after / found.before - 1) > 0.01 else 5
            old, new = (rounded(each, digits) for each in (found.before, found.after))
            return f"the peak at {old} {band.unit} moved to {new} {band.unit}"
        case "harmonics" if found.after:
            return (
                f"{found.count} new or stronger lines at multiples of "
                f"{frequency(found.after, band.unit, 4)}, up to {gain}"
            )
        case "new line":
            return f"a new line at {at}, {gain}"
        case "lost line":
            return f"the line at {at} is gone, {gain}"
        case "line":
            return f"the line at {at} is {'stronger' if band.decibels > 0 else 'weaker'}, {gain}"
    return f"{'more' if band.decibels > 0 else 'less'} power {_range(band)}, {gain}"


def gain_at(band: Band) -> str:
    is_narrow = band.high - band.low < band.peak / 4
    where = f"at {frequency(band.peak, band.unit)}" if is_narrow else _range(band)
    return f"{abs(band.decibels):.0f} dB {'more' if band.decibels > 0 else 'less'} power {where}"


def _range(band: Band) -> str:
    start = f"from {rounded(band.low, 3)} to" if band.low else "up to"
    return f"{start} {rounded(band.high, 3)} {band.unit}"


def frequency(value: float, unit: str, digits: int = 3) -> str:
    """With its period, where that is how one would think of it."""
    text = f"{rounded(value, max(digits, 3 + (value >= 1000)))} {unit}"
    if unit != "Hz":
        return f"{text} (every {rounded(1 / value, 3)} rows)"
    if value >= _SLOWEST_IN_HERTZ:
        return text
    name, seconds = next(each for each in _PERIODS if 1 / value > 2 * each[1])
    return f"{text} (every {rounded(1 / value / seconds, 3)} {name})"
