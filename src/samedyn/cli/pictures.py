"""Saving a picture from the command line."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from samedyn.arguments import one_of
from samedyn.io.writing import require_writable, whole_file


def require_picture_path(path: Path, inputs: list[Path], force: bool) -> None:
    one_of("The ending of a picture's name", path.suffix.lower(), (".png", ".svg", ".pdf"))
    require_writable(path, inputs, force)


def save_picture(path: Path, size: tuple[float, float], draw: Callable[[Figure], object]) -> None:
    figure = Figure(figsize=size, layout="constrained")
    draw(figure)
    with whole_file(path) as temporary:
        figure.savefig(temporary, dpi=120)
