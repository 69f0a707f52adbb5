"""A short side can differ from a long one merely by having missed its rare episodes."""

import numpy as np

from samedyn.comparison.changes import clarity
from samedyn.comparison.evidence import CHANNELS, Evidence

_LEAST_PIECES = 4
_SHARE_ALIKE = 0.1


def missed_episodes(evidence: Evidence) -> str | None:
    """Whether the long side, though it varies far more, has stretches just like the short one."""
    short, long = sorted(evidence.sides, key=lambda side: side.rows)
    if (count := long.rows // short.rows) < _LEAST_PIECES:
        return None
    scores = np.array([clarity(evidence, channel) for channel in range(len(evidence.names))])
    channel, moment = np.unravel_index(scores.argmax(), scores.shape)
    own, theirs = ((side.channels.noise[channel, :24] ** 2).mean(axis=0) for side in (short, long))
    if count * theirs[moment] < 4 * own[moment]:
        return None

    sums = np.vstack([run.sums[CHANNELS] for run in long.blocks])
    counts = np.concatenate([run.counts for run in long.blocks])
    firsts = np.unique(np.arange(count) * len(counts) // count)
    means = np.add.reduceat(sums, firsts) / np.add.reduceat(counts, firsts)[:, None]
    gaps = long.maps[CHANNELS].coordinates(means)[channel] - short.channels.mean[channel]
    # No further from the short side than two stretches of its own kind would be, or beyond it.
    is_alike = (gaps**2 <= 2.5**2 * 2 * own + 1e-12).all(axis=1)
    is_alike &= gaps[:, moment] * np.sign(gaps[:, moment].mean()) < np.sqrt(2 * own[moment]) + 1e-6
    if is_alike.mean() < _SHARE_ALIKE:
        return None
    return (
        f"in channel {evidence.names[channel]}, {is_alike.mean():.0%} of the stretches of "
        f"{long.label} "
        f"look just like {short.label}, which may be too short to show what {long.label} does now "
        f"and then. Record {short.label} for longer"
    )
