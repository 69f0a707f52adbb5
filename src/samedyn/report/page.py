"""A comparison as one self-contained HTML page."""

import warnings
from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import samedyn
from samedyn import plot
from samedyn.comparison.result import Comparison
from samedyn.errors import InputError
from samedyn.features.conditioning import Conditioned
from samedyn.mixing.mixing_time import Mixing, mixing_time
from samedyn.phrases import printable
from samedyn.plot.conditions import panels
from samedyn.recording import Recording
from samedyn.report.words import HEADLINES, facts
from samedyn.wording.findings import SHARED

_CHANNELS_DRAWN = 4


def render_page(
    result: Comparison,
    sides: Sequence[Sequence[Recording]],
    names: tuple[str, str],
    command: str,
    conditioned: Conditioned | None = None,
) -> str:
    x, y = map(list, sides)
    mixings = [
        (label, _mixing(side, result.seed)) for label, side in zip("AB", (x, y), strict=True)
    ]
    curves = [(label, mixing) for label, mixing in mixings if mixing]
    ranked_height = 0.9 + 0.25 * min(len(result.channel_pvalues), 15)
    return rendered(
        "page.html",
        kind=result.verdict.value,
        result=result,
        headline=HEADLINES[result.verdict],
        facts=[("A", names[0]), ("B", names[1]), *facts(result)],
        distance=result.interval and picture(1.7, partial(plot.distance, result)),
        ranked=picture(ranked_height, partial(plot.channels, result)),
        channels=[
            (
                name,
                picture(
                    2.6,
                    partial(plot.traces, x, y, channel=name, findings=result.findings),
                    partial(plot.distributions, x, y, channel=name),
                ),
                conditioned and _at_equal_conditions(result, conditioned, name),
                _spectra(result, x, y, name),
                list(
                    dict.fromkeys(
                        f.text
                        for f in result.findings
                        if f.channel == name and f.kind not in SHARED
                    )
                ),
            )
            for name in leading_channels(result)
        ],
        mixings=curves,
        mixing=curves and picture(2.8, *(partial(_titled_curve, *curve) for curve in curves)),
        embedding=result.embedding.to_dict(),
        command=command,
    )


def leading_channels(result: Comparison) -> list[str]:
    changed = [f.channel for f in result.findings if f.channel and (f.size or f.rows or f.pvalue)]
    return list(dict.fromkeys([*changed, *result.channel_pvalues]))[:_CHANNELS_DRAWN]


def rendered(template: str, **content: object) -> str:
    environment = Environment(
        loader=PackageLoader("samedyn.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
    )
    return environment.get_template(template).render(version=samedyn.__version__, **content)


def _printable(value: object) -> object:
    """What a macro returns is markup already."""
    return printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


def _at_equal_conditions(result: Comparison, conditioned: Conditioned, name: str) -> str:
    pair: list[Axes] = []
    return picture(
        3,
        lambda ax: pair.append(ax),
        lambda ax: panels(result, conditioned, name, [*pair, ax]),
    )


def _spectra(result: Comparison, x: list[Recording], y: list[Recording], name: str) -> str | None:
    if result.question != "dynamics":
        return None
    try:
        return picture(2.6, partial(plot.spectra, x, y, channel=name, bands=result.bands))
    except InputError:  # too few rows for any spectrum
        return None


def _mixing(runs: list[Recording], seed: int) -> Mixing | None:
    try:
        return mixing_time(runs, rng=seed)
    except InputError:  # too few rows for any curve
        return None


def _titled_curve(label: str, mixing: Mixing, ax: Axes) -> None:
    plot.mixing(mixing, ax=ax).set_title(label)


def picture(height: float, *panels: Callable[..., object]) -> str:
    """A PNG in base64: pixels cannot carry a name into the page's markup."""
    figure, stream = Figure(figsize=(9, height), layout="constrained"), BytesIO()
    for ax, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        panel(ax=ax)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the page itself shows the name in full
        figure.savefig(stream, format="png", dpi=110)
    return b64encode(stream.getvalue()).decode()
