"""Rows that lack a value: the error for them, and channels that are merely slower."""

from dataclasses import replace

import numpy as np

from samedyn.arguments import Array
from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording.table import Table

_WAYS_OUT_FOR_A_FILE = (
    "Split the recording at such rows with --missing split (missing='split'), cut them off with "
    "--rows, or leave the column out with --exclude."
)
_WAYS_OUT_FOR_A_FRAME = (
    "Repair or cut those rows, or pass the stretches between them as segments: "
    "sd.Recording(values, breaks=...)."
)
_WAYS_TO_ONE_RATE = (
    ", keep only the full rows with --missing split, or bring all to one clock with --every"
)
_HEAD_ROWS = 5000
_LEAST_FILLED_ROWS = 10


class NoData(InputError):
    """Raised where no row is left. Of several runs or groups, that one is left out."""


def missing_value_error(
    table: Table,
    columns: dict[str, int],
    rows: Array,
    values: Array,
    found: tuple[int, int, str],
    is_file: bool,
) -> InputError:
    (row, column, kind), names = found, list(columns)
    if stride := _stride(~np.isnan(values[:, column])):
        return InputError(
            f"{table.name}: column {names[column]} has a value in one row of {stride:.3g}, so it "
            "was sampled more slowly than the others. Choose columns of one rate (--columns, "
            "--exclude)" + _WAYS_TO_ONE_RATE * is_file + "."
        )
    cell = table.columns[columns[names[column]]][rows[row]]
    what = f"holds {cell!r}, which is not a number" if isinstance(cell, str) else f"is {kind}"
    counts = (~np.isfinite(values)).sum(axis=0)
    worst = listing(f"{names[i]} ({counts[i]:,})" for i in np.argsort(-counts) if counts[i])
    return InputError(
        f"{table.name}: data row {rows[row]} (counting from 0), column {names[column]} {what}. "
        + f"Unusable values per column: {worst}. " * int(counts.sum() > 1)
        + (_WAYS_OUT_FOR_A_FILE if is_file else _WAYS_OUT_FOR_A_FRAME)
    )


def at_the_signals_rate(table: Table, signals: list[Array], keeps_full_rows: bool) -> Table | None:
    """The table without the rows between the samples of slow signals, if it has such rows."""
    if not any(np.isnan(signal[:_HEAD_ROWS]).any() for signal in signals):
        return None
    is_filled = (np.logical_and if keeps_full_rows else np.logical_or).reduce(~np.isnan(signals))
    if not (stride := _stride(is_filled)):
        return None
    filled = np.flatnonzero(is_filled)
    # Where a sample is due and absent, one empty row stays, to be reported or split at.
    kept = np.union1d(filled, filled[:-1][np.diff(filled) >= 2 * int(stride)] + int(stride))
    note = f"The channels have a value in one row of {stride:.3g}; only those rows count."
    return replace(
        table,
        columns=[column[kept] for column in table.columns],
        step=table.step and table.step * stride,
        breaks=np.searchsorted(kept, table.breaks).tolist(),
        notes=[*table.notes, note],
    )


def _stride(is_filled: Array) -> float | None:
    """Rows per sample, if samples come at even distances of two rows or more."""
    distances = np.diff(np.flatnonzero(is_filled))
    if len(distances) < _LEAST_FILLED_ROWS or (least := np.quantile(distances, 0.05)) < 2:
        return None
    is_even = (distances >= least) & (distances <= least + 1)  # 2.5 is 2, 3, 2, 3
    return float(distances[is_even].mean()) if is_even.mean() > 0.9 else None
