"""The numbers of the paper's Section 7 and appendix."""

import numpy as np
from scipy.linalg import solve_discrete_are

import samedyn as sd
from benchmarks.trials import header, percent, row
from samedyn.systems import BetaMap, GaussMap, Linear, LogisticMap, Lorenz


def beta_map_draws(rng, count):
    """Parry's density is a mixture of uniform laws, ending at the points of the orbit of 1."""
    ends = [1.0]
    for _ in range(25):
        ends.append(np.e * ends[-1] % 1)
    mass = np.array(ends) / np.e ** np.arange(len(ends))
    return rng.choice(ends, count, p=mass / mass.sum()) * rng.random(count)


MAPS = {
    "beta": (BetaMap(), beta_map_draws),
    "logistic": (LogisticMap(), lambda rng, count: rng.beta(0.5, 0.5, count)),
    "Gauss": (GaussMap(), lambda rng, count: 2 ** rng.random(count) - 1),
}


def rejects(x, y, rng):
    return sd.mmd_test(x, y, n_resamples=199, rng=rng).pvalue <= 0.05


def equation_42(rule, rng):
    return (
        sd.mixing_time(
            Linear().simulate(400, runs=250, rng=rng), rule=rule, max_lag=200, rng=rng
        ).lag
        or np.inf
    )


def map_lag(name, rng):
    return sd.mixing_time(MAPS[name][0].simulate(60, runs=250, rng=rng), rng=rng).lag or np.inf


def map_against_its_density(name, rng):
    system, draws = MAPS[name]
    return rejects(system.simulate(1000, rng=rng)[::10], draws(rng, 100), rng)


def random_linear_system(name, rng):
    """Appendix A.1.1, with the entries of A uniform on (0, 1). None if a* is over 200."""
    size = int(rng.integers(1, 101))
    root, matrix, identity = rng.normal(size=(size, size)), rng.random((size, size)), np.eye(size)
    noise = 0.5 * (root + root.T) @ (root + root.T)
    cost = solve_discrete_are(matrix, identity, identity, 1e7 * identity)
    gain = np.linalg.solve(1e7 * identity + cost, cost @ matrix)
    system = Linear(matrix - gain, noise / np.linalg.eigvalsh(noise)[-1])
    lag = sd.mixing_time(
        system.simulate(201, runs=250, rng=rng), rule="first", max_lag=200, rng=rng
    ).lag
    if lag is None:
        return None
    draws = rng.multivariate_normal(np.zeros(size), system.stationary_covariance, 100)
    return rejects(system.simulate(100 * lag, rng=rng)[::lag], draws, rng)


def lorenz(name, rng):
    """Appendix A.2.2 and Proposition 3, a hundred pairs of runs at a time."""
    first, second, other = (
        Lorenz(sigma=s, step=20).simulate(300, runs=100, rng=rng) for s in (10, 10, 6)
    )
    hasty = Lorenz().simulate(100, runs=200, rng=rng)

    def measured(runs):
        return runs[..., ::2] + 2 * rng.normal(size=(100, 300, 2))

    sides = [(first, other), (first, second), (hasty[:100], hasty[100:])]
    sides += [(measured(first), measured(other)), (measured(first), measured(second))]
    return [np.mean([rejects(x, y, rng) for x, y in zip(*pair, strict=True)]) for pair in sides]


def report(run):
    header("Experiment", "ours", "the paper")
    for rule in ("first", "sustained"):
        low, median, high = np.quantile(run(equation_42, rule, 40), [0, 0.5, 1], method="nearest")
        row(
            f"Eq. 42, a* by the {rule} rule, 40 ensembles",
            f"median {median:g} ({low:g} to {high:g})",
            75,
        )
    for name in MAPS:
        row(f"{name} map, largest a* in 20 ensembles", max(run(map_lag, name, 20)), "10 is enough")
        alarms = run(map_against_its_density, name, 1000)
        row(
            f"{name} map at lag 10 against its density, false alarms in 1,000",
            percent(alarms),
            "not run",
        )
    results = run(random_linear_system, "A.1.1", 500)
    mixed = [result for result in results if result is not None]
    row(
        "Random linear systems with a* over 200", f"{len(results) - len(mixed)} of 500", "81 of 500"
    )
    row("False alarms among the others", f"{sum(mixed)} of {len(mixed)}", "4 of 419")
    titles = {
        "Lorenz sigma 10 against 6, a* = 20, 300 rows: found": "95%",
        "Lorenz against itself: false alarms": "2.67%",
        "The same with a* ignored": "51%",
        "Only x and z, with noise of deviation 2: found": "not run",
        "Only x and z, with that noise: false alarms": "not run",
    }
    for (title, theirs), rates in zip(
        titles.items(), np.transpose(run(lorenz, "Lorenz", 2)), strict=True
    ):
        row(f"{title} (200 trials)", percent(rates), theirs)
