"""Saying in words how two sides differ, and what else an engineer should know."""

import re

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.evidence import Evidence
from samedyn.embedding.scale import bounded, robust_scale
from samedyn.engine.rows import stretch
from samedyn.phrases import listing, rounded

_MOST_DESCRIBED = 8
_CLEAR = 3.0
_ANGLE = re.compile(r"(?<![a-z])(yaw|heading|azimuth|bearing)(?![a-z])", re.IGNORECASE)


def describe_channels(
    evidence: Evidence, pvalues: dict[str, float], alpha: float
) -> dict[str, str]:
    flagged = [
        name for name, pvalue in pvalues.items() if pvalue <= alpha and name in evidence.names
    ]
    return {
        name: _describe(evidence, evidence.names.index(name)) for name in flagged[:_MOST_DESCRIBED]
    }


def clarity(evidence: Evidence, channel: int) -> Array:
    """Each moment's difference in units of its noise: level, spread, skew, tails, then motion."""
    x, y = evidence.x.channels, evidence.y.channels
    noise = sum((side.noise[channel, :12] ** 2).mean(axis=0) for side in (x, y))
    return np.abs(x.mean[channel] - y.mean[channel]) / np.sqrt(noise + 1e-20)


def _describe(evidence: Evidence, channel: int) -> str:
    x, y = (side.sample[:, 0, channel] for side in evidence.sides)
    is_flat = [np.ptp(values) <= 1e-12 * np.ptp([*x, *y]) + 1e-100 for values in (x, y)]
    if any(is_flat):
        if not all(is_flat):
            return f"spread: constant in {'A' if is_flat[0] else 'B'} only"
        return f"level: constant at {x[0]:.6g} in A and at {y[0]:.6g} in B"
    scores = clarity(evidence, channel)
    is_clear = scores >= min(_CLEAR, scores.max())
    (centre_x, scale_x), (centre_y, scale_y) = robust_scale(x), robust_scale(y)
    shapes = [bounded((x - centre_x) / scale_x, 6), bounded((y - centre_y) / scale_y, 6)]
    shift = (
        centre_y - centre_x + scale_y * shapes[1].mean() - scale_x * shapes[0].mean()
    ) / scale_x
    ratio = scale_y * shapes[1].std() / (scale_x * shapes[0].std())
    skew, tails = (
        np.diff([np.mean(((z - z.mean()) / z.std()) ** k) for z in shapes])[0] for k in (3, 4)
    )

    # A large change of one kind leaks into the other moments, so each must be sizeable itself.
    moved, grown = abs(shift), abs(np.log(ratio))
    words = []
    if is_clear[0] and moved > 0.3 * max(grown, abs(skew) / 2):
        words.append(f"level {'higher' if shift > 0 else 'lower'} in B by {rounded(moved)} sd")
    if is_clear[1] and grown > 0.2 * max(min(moved, 1), abs(tails) / 2):
        words.append(f"spread {rounded(ratio, 3)} times as large in B")
    if is_clear[3] and abs(tails) > (1.0 if words else 0.3) and abs(tails) > abs(skew):
        words.append(f"tails {'heavier' if tails > 0 else 'lighter'} in B")
    if is_clear[2] and abs(skew) > (0.6 if words else 0.15):
        words.append(f"shape more skewed to the {'right' if skew > 0 else 'left'} in B")
    if is_clear[4:].any() and (not words or scores[4:].max() > 1.5 * scores[:4].max()):
        words.append(_motion(evidence, channel, scores[4:]))
    return ", ".join(words) or "shape of the distribution"


def _motion(evidence: Evidence, channel: int, scores: Array) -> str:
    index, is_skew = divmod(int(scores.argmax()), 2)
    delay = evidence.embedding.delays[index + 1]
    if is_skew:
        return f"motion: rises and falls over {delay} row(s) are balanced differently"
    x, y = (
        np.abs(np.subtract(*s.sample[:, [0, index + 1], channel].T)).mean() for s in evidence.sides
    )
    return f"motion: changes over {delay} row(s) are {y / max(x, 1e-300):.3g} times as large in B"


def describe_relation(evidence: Evidence) -> str:
    """For a difference that no channel shows by itself."""
    correlations = []
    for side in evidence.sides:
        centre, scale = robust_scale(side.sample[:, 0])
        z = bounded((side.sample[:, 0] - centre) / scale)
        z = (z - z.mean(axis=0)) / (z.std(axis=0) + 1e-150)
        correlations.append(z.T @ z / len(z))
    change = np.triu(np.abs(correlations[0] - correlations[1]), 1)
    pair = np.unravel_index(change.argmax(), change.shape)
    if change[pair] < 0.15:
        return (
            "No channel stands out by itself: what changed is the relation between the channels, "
            "or a little in several of them."
        )
    return (
        "No channel stands out by itself, but the relation between channels has changed: "
        f"{evidence.names[pair[0]]} and {evidence.names[pair[1]]} correlate at "
        f"{correlations[0][pair]:.2f} in A and {correlations[1][pair]:.2f} in B."
    )


def stretch_notes(evidence: Evidence, *, suggest_dynamics: bool) -> list[str]:
    """What a stretch of consecutive rows from each side shows."""
    stretches = [stretch(max(side.runs, key=len), 8192) for side in evidence.sides]
    notes = []
    if (
        np.array_equal(stretches[0], stretches[1])
        and evidence.x.rows == evidence.y.rows
        and np.ptp(stretches[0], axis=0).any()
    ):
        notes.append("A and B hold the same rows, which says nothing about the system.")
    if angles := _wrapped_angles(evidence, stretches):
        notes.append(
            f"{listing(angles)} looks like an angle that wraps around, so equal directions can "
            "seem far apart. Leave it out, or pass its sine and cosine."
        )
    if suggest_dynamics and min(map(len, stretches)) >= 128:
        differs = _moves_differently(*stretches)
        if differs.any():
            notes.append(
                "A and B plainly move differently in "
                f"{listing(np.array(evidence.names)[differs])}, "
                "which this test does not look at. Use --dynamics (dynamics=True) to compare that."
            )
    return notes


def _wrapped_angles(evidence: Evidence, stretches: list[Array]) -> list[str]:
    span = np.maximum(*(side.high - side.low for side in evidence.sides))
    is_turn = np.any(
        [(span > 0.9 * turn) & (span < 1.001 * turn) for turn in (2 * np.pi, 360)], axis=0
    )
    steps = np.vstack([np.zeros_like(span), *(np.abs(np.diff(rows, axis=0)) for rows in stretches)])
    jumps = (steps.max(axis=0) > 0.9 * span) & (np.quantile(steps, 0.75, axis=0) < 0.1 * span)
    is_named = np.array([bool(_ANGLE.search(name)) for name in evidence.names])
    return [evidence.names[index] for index in np.flatnonzero(is_turn & (jumps | is_named))]


def _moves_differently(x: Array, y: Array) -> Array:
    """Whether the change over a few rows differs far beyond its scatter between 16 batches."""
    scale = robust_scale(np.vstack([x[::4], y[::4]]))[1]
    found = np.zeros(x.shape[1], bool)
    for lag in (1, 4, 16):
        squares = [bounded((rows[lag:] - rows[:-lag]) / scale) ** 2 for rows in (x, y)]
        batches = [s[: len(s) // 16 * 16].reshape(16, -1, s.shape[1]).mean(axis=1) for s in squares]
        first, second = (batch.mean(axis=0) for batch in batches)
        error = np.sqrt(sum(batch.var(axis=0, ddof=1) / 16 for batch in batches))
        found |= np.abs(first - second) > np.maximum(5 * error, 0.1 * (first + second))
    return found
