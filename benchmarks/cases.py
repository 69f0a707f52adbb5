"""The rows of the level and power studies. Each case draws its two sides from an rng."""

from functools import partial

import numpy as np

import samedyn as sd
from benchmarks import processes as p

ROWS = 4000


def both(process, rows=ROWS, rows_b=None, **parameters):
    return lambda rng: (
        process(rng, rows, **parameters),
        process(rng, rows_b or rows, **parameters),
    )


def against(first, second, rows=ROWS, rows_b=None):
    return lambda rng: (first(rng, rows), second(rng, rows_b or rows))


def ar(coefficient, **parameters):
    return partial(p.ar, coefficient=coefficient, **parameters)


def runs(process, count_a, rows_a, count_b, rows_b):
    def draw(rng):
        sides = ((count_a, rows_a), (count_b, rows_b))
        return [[process(rng, rows) for _ in range(count)] for count, rows in sides]

    return draw


def changed(process, change, rows=ROWS):
    return against(process, lambda rng, count: change(process(rng, count)), rows)


def lorenz_drawn_at_random(rng, rows):
    return rng.permutation(
        sd.systems.Lorenz().simulate(500, runs=10 * rows // 500, rng=rng).reshape(-1, 3)
    )[:rows]


def one_slow_channel(rng, rows):
    return np.hstack([p.white(rng, rows, 9), p.ar(rng, rows, 0.9995)])


def in_ten_pieces(rng, rows):
    return sd.Recording(p.ar(rng, rows, 0.99), breaks=range(rows // 10, rows, rows // 10))


def blown_up(x):
    tail = len(x) // 20
    return x * np.exp(np.append(np.zeros(len(x) - tail), np.linspace(0, 5, tail)))[:, None]


def frozen(x):
    return x[np.minimum(np.arange(len(x)), len(x) // 2)]


def stepped(x, size=2.0):
    return x + size * (np.arange(len(x)) >= 0.7 * len(x))[:, None]


def with_transient(x):
    return x + 10 * np.exp(-np.arange(len(x)) / 50)[:, None]


def beside_a_tone(rng, rows):
    return np.hstack([p.ar(rng, rows, channels=3), p.tone(rng, rows, 8)])


def moved(process, by):
    return lambda rng, rows: process(rng, rows) + by


def gaining_a_tone(coefficient, amplitude, period):
    def with_tone(rng, rows):
        return p.ar(rng, rows, coefficient) + amplitude * p.tone(rng, rows, period, noise=0)

    return against(ar(coefficient), with_tone)


SAME = {
    "independent, 2 channels": both(p.white, channels=2),
    "AR(0.9)": both(p.ar),
    "AR(0.99)": both(ar(0.99)),
    "resonator": both(p.resonator),
    "volatility": both(p.volatility),
    "slow under noise": both(p.slow_under_noise),
    "Lorenz": both(p.lorenz),
    "1,000 of AR(0.95) against 8,000 of AR(0.5)": against(ar(0.95), ar(0.5), 1000, 8000),
    "AR(0.99) against independent": against(ar(0.99), p.white),
    "Lorenz against its rows drawn at random": against(p.lorenz, lorenz_drawn_at_random),
    "two tones, 4,000 against 3,000": both(p.two_tones, 4000, 3000),
    "two random walks": both(p.random_walk),
}
FURTHER = {
    "linear system (eq. 42)": both(p.linear_system),
    "discrete Markov chain": both(p.markov_chain),
    "sparse counts": both(p.counts),
    "heavy tails (t, 1.5 degrees)": both(p.heavy_tailed),
    "double well, 10,000 rows": both(p.double_well, 10_000),
    "50 channels of AR(0.9)": both(p.ar, channels=50),
    "noisy limit cycle": both(p.limit_cycle),
    "Metropolis chain": both(p.metropolis),
    "low-pass noise": both(p.low_pass),
    "faint slow direction": both(p.hidden_slow_direction),
    "AR(0.5), 200 rows": both(ar(0.5), 200),
    "3 runs of 300 rows a side": runs(ar(0.8), 3, 300, 3, 300),
    "6 runs of 100 rows a side": runs(ar(0.95), 6, 100, 6, 100),
}
TRAPS = {
    "one slow channel among nine fast": both(one_slow_channel),
    "AR(0.99) in ten segments": both(in_ten_pieces),
    "4 runs of 100 against 12 of 1,000": runs(p.ar, 4, 100, 12, 1000),
    "4 runs of 100 against 4 of 1,000": runs(p.ar, 4, 100, 4, 1000),
    "4 runs against 4, 20 channels": runs(ar(0.9, channels=20), 4, 200, 4, 200),
    "2 runs a side, each with its own offset": lambda rng: [
        p.offset_runs(rng, 2, 2000, 0.5) for _ in "ab"
    ],
    "3 runs a side, each with its own offset": lambda rng: [
        p.offset_runs(rng, 3, 2000, 0.2) for _ in "ab"
    ],
    "52 channels of AR(0.7), 960 against 160": both(ar(0.7, channels=52), 960, 160),
    "12 slow runs against 12 fast ones": lambda rng: [
        [p.ar(rng, 200, memory, 3) for _ in range(12)] for memory in (0.95, 0.5)
    ],
    "rare bursts, 500 against 8,000": both(p.bursts, 500, 8000),
    "period of 3 rows under noise": both(p.tone, period=3, noise=0.9),
    "period of 8 rows": both(p.tone, period=8),
    "period of 20 rows": both(p.tone, period=20),
    "long memory, H = 0.8": both(p.fractional_noise),
    "0.15 AR(0.999) under noise": both(p.slow_under_noise, size=0.15, coefficient=0.999),
}
ROUGH = {
    "rain against independent draws of it": against(p.rain, p.rain_drawn_independently),
    "rare events, 500 against 1,900": both(p.rare_events, 500, 1900),
    "bursts, 5 runs of 100 against 5 of 2,000": runs(p.self_exciting, 5, 100, 5, 2000),
    "rain": both(p.rain),
    "bursts": both(p.self_exciting),
    "AR(0.9995) against independent": against(ar(0.9995), p.white),
    "three AR(0.9) beside a tone of period 8": both(beside_a_tone),
    "two plateaus on average": both(p.plateaus_by_chance),
    "double well, one jump on average": both(p.deep_double_well),
    "switch": both(p.switch),
}
EPISODES = {
    "plateaus": against(ar(0.7), p.plateaus),
    "spikes": against(p.ar, p.spikes),
    "loud stretches": against(ar(0.5), p.loud_stretches),
}
EVENTS = {
    "Lorenz whose last 5% grows by e^5": changed(p.lorenz, blown_up),
    "Lorenz frozen halfway": changed(p.lorenz, frozen),
    "AR(0.9) that steps by 2 sd": changed(p.ar, stepped),
    "AR(0.9) with a start-up transient": changed(p.ar, with_transient),
}
DIFFERENT = {
    "Lorenz sigma 10 against 6, 500 rows": against(p.lorenz, partial(p.lorenz, sigma=6), 500),
    "Lorenz sigma 10 against 9": against(p.lorenz, partial(p.lorenz, sigma=9)),
    "AR(0.9), mean moved by 0.3": changed(p.ar, lambda x: x + 0.3),
    "AR(0.9), scaled by 1.2": changed(p.ar, lambda x: 1.2 * x),
}
SLOW_AND_DIFFERENT = {
    "AR(0.9), 100 rows, moved by 20": against(p.ar, moved(p.ar, 20), 100),
    "AR(0.998), moved by 20": against(ar(0.998), moved(ar(0.998), 20)),
    "AR(0.9) against AR(0.99) + 1.5": against(p.ar, moved(ar(0.99), 1.5)),
    "20,000 against 300 of AR(0.9) + 2": against(p.ar, moved(p.ar, 2), 20_000, 300),
    "8,000 against 500 of AR(0.9) + 0.8": against(p.ar, moved(p.ar, 0.8), 8000, 500),
}
DIFFERENT_DYNAMICS = {
    "AR(0.8) against AR(0.7)": against(ar(0.8), ar(0.7)),
    "Lorenz against itself backwards": changed(p.lorenz, lambda x: x[::-1]),
    "resonator at 0.30 against 0.33": against(p.resonator, partial(p.resonator, frequency=0.33)),
}
PERIODIC = {
    "square wave": both(p.square_wave),
    "pulses with edges between rows": both(p.pulses),
    "a year of hourly rows with a daily cycle": both(p.hourly, 8760),
    "50.02 Hz at 1 kHz": both(p.tone, period=1000 / 50.02),
    "two tones in step": both(p.voltage_and_current),
    "a tone in whole counts": both(p.tone_in_counts),
    "a modulated tone of period 10": both(p.modulated_tone),
    "a tone of wandering loudness": both(p.wandering_tone),
    "three resonances": both(p.three_resonances),
}
DIFFERENT_CYCLES = {
    "square wave, duty 50% against 70%": against(p.square_wave, partial(p.square_wave, duty=0.7)),
    "period of 8 rows, 1.3 times as large": changed(partial(p.tone, period=8), lambda x: 1.3 * x),
    "two tones in step, 0.5 against 0.9 radians apart": against(
        p.voltage_and_current, partial(p.voltage_and_current, lag=0.9)
    ),
}
TONES = {"AR(0.9) gains a tone": (0.9, 0.3, 7.3), "AR(0.99) gains a tone": (0.99, 0.1, 11.3)}
DIFFERENT_SPECTRA = {name: gaining_a_tone(*tone) for name, tone in TONES.items()} | {
    "one of three resonances moves by 5%": against(
        p.three_resonances, partial(p.three_resonances, middle=0.945)
    )
}
ALIKE = SAME | FURTHER | TRAPS | ROUGH | PERIODIC
# In these the sides have one distribution, but move differently.
_UNLIKE_IN_MOTION = ("against 8,000 of AR", "against independent", "at random", "12 fast")
ALIKE_IN_MOTION = [name for name in ALIKE if not any(part in name for part in _UNLIKE_IN_MOTION)]
OF_DISTRIBUTION = ALIKE | EPISODES | EVENTS | DIFFERENT | SLOW_AND_DIFFERENT | DIFFERENT_CYCLES
ALL = OF_DISTRIBUTION | DIFFERENT_DYNAMICS | DIFFERENT_SPECTRA
