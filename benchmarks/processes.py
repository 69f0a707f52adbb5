"""Processes for the studies. Each takes (rng, rows) and returns one run."""

import numpy as np
from scipy.signal import lfilter

import samedyn as sd


def white(rng, rows, channels=1):
    return rng.standard_normal((rows, channels))


def ar(rng, rows, coefficient=0.9, channels=1):
    return sd.systems.Autoregressive(coefficient).simulate(rows, runs=channels, rng=rng)[..., 0].T


def filtered(shocks, denominator, settle=2000):
    return lfilter([1], denominator, shocks, axis=0)[settle:]


def resonator(rng, rows, frequency=0.3, radius=0.98):
    a, b = 2 * radius * np.cos(frequency), -(radius**2)
    variance = (1 - b) / ((1 + b) * ((1 - b) ** 2 - a**2))
    return filtered(white(rng, rows + 2000), [1, -a, -b]) / np.sqrt(variance)


def volatility(rng, rows):
    return np.exp(0.7 * ar(rng, rows, 0.98)) * white(rng, rows)


def slow_under_noise(rng, rows, size=0.3, coefficient=0.99):
    return size * ar(rng, rows, coefficient) + white(rng, rows)


def lorenz(rng, rows, sigma=10):
    return sd.systems.Lorenz(sigma=sigma).simulate(rows, rng=rng)


def linear_system(rng, rows):
    return sd.systems.Linear().simulate(rows, rng=rng)


def tone(rng, rows, period, noise=0.01):
    phase = 2 * np.pi * (np.arange(rows)[:, None] / period + rng.random())
    return np.sin(phase) + noise * white(rng, rows)


def two_tones(rng, rows):
    return tone(rng, rows, 20 * np.sqrt(2)) + tone(rng, rows, 4 * np.pi, noise=0)


def random_walk(rng, rows):
    return np.cumsum(white(rng, rows), axis=0)


def fractional_noise(rng, rows, hurst=0.8):
    """By circulant embedding."""
    k = np.arange(rows + 1.0)
    power = 2 * hurst
    covariance = ((k + 1) ** power - 2 * k**power + np.abs(k - 1) ** power) / 2
    spectrum = np.fft.rfft(np.concatenate([covariance, covariance[-2:0:-1]])).real
    return np.fft.irfft(np.sqrt(spectrum) * np.fft.rfft(rng.standard_normal(2 * rows)))[:rows, None]


def markov_chain(rng, rows, states=4, stay=0.95):
    jumps = np.cumsum(rng.random(rows) > stay)
    return rng.integers(states, size=jumps[-1] + 1)[jumps][:, None].astype(float)


def heavy_tailed(rng, rows, freedom=1.5):
    return filtered(rng.standard_t(freedom, (rows + 2000, 1)), [1, -0.8])


def double_well(rng, rows):
    """Overdamped motion that changes wells about every hundred rows."""
    x, path = rng.choice([-1.0, 1.0]), []
    for kick in (0.27 * rng.standard_normal(rows + 500)).tolist():
        x += 0.15 * (x - x**3) + kick
        path.append(x)
    return np.array(path[500:])[:, None]


def limit_cycle(rng, rows):
    phase = 2 * np.pi * rng.random() + np.cumsum(0.23 + 0.05 * white(rng, rows), axis=0)
    return (1 + 0.1 * ar(rng, rows, 0.9)) * np.hstack([np.cos(phase), np.sin(phase)])


def metropolis(rng, rows, step=0.7):
    """A random-walk sampler of the exponential distribution."""
    x, path = rng.exponential(), []
    for move, bar in zip(step * rng.standard_normal(rows), rng.exponential(size=rows), strict=True):
        if x + move > 0 and move < bar:
            x += move
        path.append(x)
    return np.array(path)[:, None]


def counts(rng, rows):
    return rng.poisson(0.2 * np.exp(ar(rng, rows, 0.9))).astype(float)


def low_pass(rng, rows, width=40):
    return np.convolve(rng.standard_normal(rows + width - 1), np.hanning(width), "valid")[:, None]


def hidden_slow_direction(rng, rows):
    """Two nearly equal channels, whose faint difference is slow."""
    common = ar(rng, rows, 0.5)
    return np.hstack([common, common + 0.1 * ar(rng, rows, 0.99)])


def bursts(rng, rows):
    """Noise that is ten times as large for about 20 rows in every 500."""
    lengths = rng.geometric(np.tile([1 / 500, 1 / 20], 20 + rows // 100))
    is_burst = np.repeat(np.arange(len(lengths)) % 2, lengths)[2000 : 2000 + rows, None]
    return white(rng, rows) * (1 + 9 * is_burst)


def offset_runs(rng, runs, rows, spread):
    return [ar(rng, rows, 0.8) + spread * rng.standard_normal() for _ in range(runs)]


def rain(rng, rows):
    """Dry for 96% of the time."""
    return np.maximum(ar(rng, rows, 0.97) - 1.8, 0) ** 1.5


def rain_drawn_independently(rng, rows):
    return np.maximum(white(rng, rows) - 1.8, 0) ** 1.5


def rare_events(rng, rows):
    return (rng.random((rows, 1)) < 0.003).astype(float)


def self_exciting(rng, rows):
    """Counts that come in bursts, because each raises the rate of the next."""
    state, path = 0.2, []
    for _ in range(rows + 500):
        path.append(rng.poisson(0.02 + 0.9 * state))
        state = 0.8 * state + 0.2 * path[-1]
    return np.array(path[500:], float)[:, None]


def deep_double_well(rng, rows):
    """About one jump in 4,000 rows."""
    x, path = rng.choice([-1.0, 1.0]), []
    for kick in (0.11 * rng.standard_normal(rows + 100)).tolist():
        x += 0.1 * (x - x**3) + kick
        path.append(x)
    return np.array(path[100:])[:, None]


def switch(rng, rows):
    state = (rng.integers(2) + np.cumsum(rng.random((rows, 1)) < 1 / 4000, axis=0)) % 2
    return 2 * state + 0.3 * ar(rng, rows, 0.7)


def _stretches(rng, rows, count, length):
    """A mask of that many stretches, which may touch but do not overlap."""
    starts = np.sort(rng.integers(rows - count * length, size=count)) + length * np.arange(count)
    return np.isin(np.arange(rows), starts[:, None] + np.arange(length))[:, None]


def plateaus(rng, rows, count=4):
    return ar(rng, rows, 0.7) + 6 * _stretches(rng, rows, count, 80)


def plateaus_by_chance(rng, rows):
    """Two on average, the rate at which four against none is likeliest."""
    return plateaus(rng, rows, rng.poisson(2))


def spikes(rng, rows, share=0.003, size=30):
    signs = rng.choice([-1, 1], (rows, 1))
    return ar(rng, rows) + size * signs * (rng.random((rows, 1)) < share)


def loud_stretches(rng, rows):
    return ar(rng, rows, 0.5) * (1 + 5 * _stretches(rng, rows, 4, 60))


def three_resonances(rng, rows, middle=0.9):
    return sum(resonator(rng, rows, frequency, 0.99) for frequency in (0.3, middle, 1.7))


def square_wave(rng, rows, duty=0.5, period=50):
    is_high = (np.arange(rows)[:, None] + rng.integers(period)) % period < duty * period
    return is_high + 0.05 * white(rng, rows)


def hourly(rng, rows):
    """A daily cycle with a sharp morning, under weather that lasts for days."""
    phase = 2 * np.pi * (np.arange(rows)[:, None] + rng.integers(24)) / 24
    return 4 * np.sin(phase) + 1.5 * np.sin(2 * phase + 1) + 2 * ar(rng, rows, 0.98)


def seasonal(rng, rows):
    """An ARMA process that also remembers what it did twelve rows before."""
    season = np.r_[1, np.zeros(11), -0.7]
    return filtered(lfilter([1, 0.5], [1, -0.5], white(rng, rows + 2000), axis=0), season)


def voltage_and_current(rng, rows, lag=0.5, period=8):
    """Two tones in step, the second `lag` radians behind."""
    phase = 2 * np.pi * (np.arange(rows)[:, None] / period + rng.random())
    return np.sin(phase - [0, lag]) + 0.05 * white(rng, rows, 2)


def tone_in_counts(rng, rows, amplitude=100):
    """50 Hz at 1 kHz, from a converter whose noise is a fifth of its step."""
    return np.round(amplitude * tone(rng, rows, 20, noise=0) + 0.2 * white(rng, rows))


def modulated_tone(rng, rows):
    return (1 + 0.5 * ar(rng, rows, 0.98)) * tone(rng, rows, 10, noise=0) + 0.1 * white(rng, rows)


def wandering_tone(rng, rows):
    """Its loudness drifts over hundreds of rows, as a machine's does with its load."""
    return (1 + 0.3 * ar(rng, rows, 0.995)) * tone(rng, rows, 9.7) + 0.3 * white(rng, rows)


def pulses(rng, rows, period=10, duty=0.35):
    """Sharp edges at any phase, so that three rows of a cycle are high, or four."""
    phase = (np.arange(rows)[:, None] / period + rng.random()) % 1
    return (phase < duty) + 0.05 * white(rng, rows)


def thermocouples(rng, rows, channels=8, slowness=0.97):
    """Along a bar that is heated at both ends; each has a little noise of its own."""
    ends, share = ar(rng, rows, slowness, 2), np.linspace(0, 1, channels)
    return ends @ np.array([share, 1 - share]) + 0.1 * ar(rng, rows, 0.4, channels)


def driven(rng, rows, strength=0.0, delay=0, channels=3):
    """The last channel takes a share of its shocks from the first, `delay` rows later."""
    shocks = white(rng, rows + 200, channels)
    shocks[:, -1] = np.sqrt(1 - strength**2) * shocks[:, -1] + strength * np.roll(
        shocks[:, 0], delay
    )
    return 0.6 * filtered(shocks, [1, -0.8], settle=200)


def advected(rng, rows, channels=24, drift=0.0):
    """A noisy field on a ring, which diffuses and is carried towards the later columns."""
    waves = np.exp(2j * np.pi * np.fft.rfftfreq(channels))
    factors = 0.3 + (0.15 + drift) / waves + (0.15 - drift) * waves
    shocks = np.fft.rfft(white(rng, rows + 50, channels))
    modes = [lfilter([1], [1, -each], own) for each, own in zip(factors, shocks.T, strict=True)]
    return np.fft.irfft(np.transpose(modes), channels)[50:]


def wandering_cycle(rng, rows, period=40, pace=0.03, size=0.1, cycles_remembered=3):
    """A pulse on a wave, whose pace and size wander."""
    slow = ar(rng, rows, np.exp(-1 / (period * cycles_remembered)), 2)
    phase = 2 * np.pi * (np.cumsum(1 + pace * slow[:, :1], axis=0) / period + rng.random())
    shape = np.sin(phase) + np.exp(6 * (np.cos(phase - 1) - 1))
    return (1 + size * slow[:, 1:]) * shape + 0.1 * white(rng, rows)
