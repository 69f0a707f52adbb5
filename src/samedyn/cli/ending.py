"""How the program ends, whatever the command. Exit 1 is a verdict and never an accident."""

import atexit
import gc
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from samedyn.errors import InputError
from samedyn.phrases import printable

_BAD_INPUT = 2
_INTERNAL_ERROR = 70  # EX_SOFTWARE in sysexits.h
_SIGNALLED = 128  # plus the signal's number, as shells report it
_SIGPIPE = 13
_OBJECTS_PER_COLLECTION = 200_000


def main() -> NoReturn:
    _spare_the_collector()
    _prepare_streams()
    try:
        with _unwinding_on_signals(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain("Warning", message)
            code = _run()
            sys.stdout.flush()
    except (Exception, KeyboardInterrupt) as error:
        code = _explain(error)
    _drop_what_cannot_be_written()
    sys.exit(code)


def _run() -> int:
    """The code that the command chose, by raising `typer.Exit` or by returning."""
    import typer

    from samedyn.cli.app import app

    try:
        app(prog_name="samedyn")
    except SystemExit as end:
        cause = end.__context__
        if end.code in (0, None) or isinstance(cause, typer.Exit):
            return int(end.code or 0)
        if isinstance(end.code, int) and end.code > 1:
            return end.code
        # Typer and Rich answer a closed pipe, and more, with exit 1.
        raise cause or RuntimeError(f"something called exit({end.code!r})") from None
    return 0


def _explain(error: BaseException) -> int:
    if isinstance(error, KeyboardInterrupt):
        return _SIGNALLED + signal.SIGINT
    if isinstance(error, BrokenPipeError):
        return _SIGNALLED + _SIGPIPE
    if isinstance(error, InputError):
        _complain("Error", error)
    elif isinstance(error, MemoryError):
        _complain("Error", "This machine's memory is too small.")
    elif isinstance(error, OSError):
        _complain("Error", f"{error.filename or 'Input or output'}: {error.strerror or error}.")
    else:
        lines = "".join(traceback.format_exception(error)).splitlines()
        _complain("Internal error", "this is a fault in samedyn, not a verdict.", *lines)
        return _INTERNAL_ERROR
    return _BAD_INPUT


def _complain(kind: str, message: object, *details: str) -> None:
    lines = [f"{kind}: {' '.join(str(message).splitlines())}", *details]
    with suppress(OSError):
        print(*map(printable, lines), sep="\n", file=sys.stderr)


def _spare_the_collector() -> None:
    """Imports make many objects and no garbage. Searching them takes a tenth of a short command."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)


def _prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # closed by the caller, who wants only the exit code
            setattr(sys, name, open(os.devnull, "w", errors="replace"))  # noqa: SIM115
        elif hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")


def _drop_what_cannot_be_written() -> None:
    """Python would try again on its way out, complain, and change the exit code."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """By default these end the process at once, which would leave half-written files behind."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    taken = [n for n in numbers if is_main and signal.getsignal(n) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, lambda number, _: sys.exit(_SIGNALLED + number))
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
