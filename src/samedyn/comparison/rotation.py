"""The rotation test: the difference of two means, against the slow cosines of that difference."""

from dataclasses import dataclass, replace

import numpy as np

from samedyn.arguments import Array
from samedyn.comparison.calibration import strongest, surprise
from samedyn.comparison.modes import Modes
from samedyn.comparison.spectrum import MOST_COSINES, Spectrum, dimension, fit_spectrum

_LOPSIDED = 5
KERNEL_RIDGE = 0.002
CHANNEL_RIDGE = 0.02


class Rotations:
    """Random directions, shared by all statistics. The first is the observed one."""

    def __init__(self, draws: int, rng: np.random.Generator) -> None:
        self.normals = rng.standard_normal((draws + 1, MOST_COSINES + 1), dtype=np.float32)
        self.normals[0] = np.eye(MOST_COSINES + 1)[0]
        self.squared_lengths = np.cumsum(self.normals**2, axis=1)
        self.uniforms = rng.random(draws + 1)

    def surprises(self, gram: Array, inflation: Array) -> Array:
        """The surprise of u' gram u over unit vectors u, with each cosine's variance inflated."""
        size = len(gram)
        u = self.normals[:, :size].copy()
        u[:, 1:] *= np.sqrt(inflation)
        unit_gram = (gram / (np.trace(gram) + 1e-300)).astype(np.float32)
        forms = np.einsum("ij,ij->i", u @ unit_gram, u) / self.squared_lengths[:, size - 1]
        return surprise(forms.astype(float))


@dataclass(frozen=True)
class Difference:
    """One group of features: how the sides' means differ, and the noise in that."""

    mean: Array
    noise: Array
    spectrum: Spectrum
    is_lopsided: bool
    runs: tuple[int, int]

    @property
    def rows(self) -> Array:
        return np.vstack([self.mean, self.noise[: self.spectrum.cosines]])


def differences(x: Modes, y: Modes) -> list[Difference]:
    count = min(x.noise.shape[1], y.noise.shape[1])
    found = []
    for group, (left, right) in enumerate(zip(x.noise[:, :count], y.noise[:, :count], strict=True)):
        power = np.array([(left**2).sum(axis=1), (right**2).sum(axis=1)])
        slow = power[:, :12].mean(axis=1) + 1e-150
        is_lopsided = bool(slow.max() > _LOPSIDED * slow.min())
        sides = slow.sum() ** 2 / (slow**2).sum()
        # A minus sign: what leaks from a tone into both sides' cosines cancels as in the means.
        noise = left - right
        spectrum = fit_spectrum(
            power.sum(axis=0),
            dimension(noise[:12]),
            sides,
            (x.runs, y.runs),
            3 if is_lopsided else 5,
        )
        found.append(
            Difference(
                x.mean[group] - y.mean[group], noise, spectrum, is_lopsided, (x.runs, y.runs)
            )
        )
    return found


def kernel_surprises(difference: Difference, rotations: Rotations) -> list[Array]:
    """The surprise of the plain MMD and, where that is safe, of the MMD against its own noise."""
    rows, inflation = difference.rows, difference.spectrum.draw(rotations.uniforms)
    plain = rotations.surprises(rows @ rows.T, inflation)
    return [plain, *_whitened_surprises(difference, rotations, KERNEL_RIDGE)]


def channel_surprises(difference: Difference, rotations: Rotations) -> Array:
    """The surprise for one channel: its level, its spread, and all its moments together."""
    rows, inflation = difference.rows, difference.spectrum.draw(rotations.uniforms)
    whitened = _whitened_surprises(difference, rotations, CHANNEL_RIDGE)
    parts = [rows[:, :1], rows[:, 1:2]] if whitened else [rows]
    each = [rotations.surprises(part @ part.T, inflation) for part in parts]
    return surprise(strongest([*each, *whitened]))


def _whitened_surprises(difference: Difference, rotations: Rotations, ridge: float) -> list[Array]:
    rows, used = difference.rows, difference.spectrum.cosines
    following = difference.noise[used : used + max(16, 2 * used)]
    # Where one side has nearly all the noise, its skew would pass for signal.
    if difference.is_lopsided or len(following) < 8 or not following.any():
        return []
    gram = whitened_gram(np.vstack([rows, following]), following, ridge)
    # Whitening can bring out a faint slow direction that the plain spectrum hides. The cosines
    # that did the whitening join its spectrum as if each had been left out.
    power = np.diag(gram)[1:].copy()
    power[used:] /= 1 - power[used:]
    own = fit_spectrum(power, dimension(rows[1:13]), runs=difference.runs)
    inflation = np.maximum(
        replace(own, cosines=used).draw(rotations.uniforms), difference.spectrum.typical
    )
    return [rotations.surprises(gram[: used + 1, : used + 1], inflation)]


def whitened_gram(rows: Array, noise: Array, ridge: float) -> Array:
    """rows (S + ridge tr(S) I)^-1 rows', with S the scatter of `noise`."""
    scatter = noise.T @ noise
    scatter += (ridge * np.trace(scatter) + 1e-300) * np.eye(len(scatter))
    return rows @ np.linalg.solve(scatter, rows.T)
