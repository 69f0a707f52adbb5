"""Which reader a file gets, and one message for whatever goes wrong in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from samedyn.errors import InputError
from samedyn.io.choosing import narrowed
from samedyn.io.containers import read_hdf5, read_npy, read_npz, read_parquet, read_wav
from samedyn.io.content import OPENERS, parts_of
from samedyn.io.edf import read_edf
from samedyn.io.matlab import read_matlab
from samedyn.io.netcdf import read_netcdf
from samedyn.io.request import Request
from samedyn.io.spreadsheets import read_spreadsheet
from samedyn.io.streams import is_stream, name_of
from samedyn.io.tdms import read_tdms
from samedyn.io.text import read_text
from samedyn.recording.cells import PANDAS_LOCK
from samedyn.recording.table import Table

READERS = {
    ".npy": read_npy,
    ".npz": read_npz,
    ".mat": read_matlab,
    ".wav": read_wav,
    ".tdms": read_tdms,
    **dict.fromkeys([".edf", ".bdf"], read_edf),
    **dict.fromkeys([".h5", ".hdf5", ".hdf"], read_hdf5),
    **dict.fromkeys([".nc", ".nc4", ".cdf"], read_netcdf),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], read_spreadsheet),
}


def suffix_of(path: Path) -> str:
    return (Path(path.stem) if path.suffix.lower() in OPENERS else path).suffix.lower()


def is_text(path: Path) -> bool:
    if path.suffix.lower() == ".xls" and not is_stream(path):  # many exports only call text so
        with path.open("rb") as file:
            return not file.read(4).startswith((b"\xd0\xcf", b"PK"))
    return suffix_of(path) not in READERS


def read_tables(path: Path, request: Request) -> list[Table]:
    suffix, name = suffix_of(path), name_of(path)
    with explaining_damage(path):
        if is_text(path):
            return [narrowed(read_text(parts_of(path), name, suffix, request), request.select)]
        if path.suffix.lower() in OPENERS:
            raise InputError(f"{name} is a compressed {suffix} file; unpack it first.")
        if is_stream(path):
            raise InputError(f"{name} is a pipe, and only text is read from one; save it first.")
        with PANDAS_LOCK:
            tables = READERS[suffix](path, request)
    if not tables:
        raise InputError(f"{name} has no rows of data.")
    return tables


@contextmanager
def explaining_damage(path: Path) -> Iterator[None]:
    suffix, name = suffix_of(path), name_of(path)
    try:
        yield
    except (InputError, MemoryError):
        raise
    except ImportError as error:
        raise InputError(
            f"Reading {suffix} files needs the 'formats' extra ({error}). In your copy of samedyn, "
            'run: pip install ".[formats]"'
        ) from None
    except Exception as error:  # each library fails on a damaged file in ways of its own
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"{name} cannot be read as a {suffix or 'text'} file: {cause}") from error
