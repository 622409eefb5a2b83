"""How the Python programs of `bench` and `docs/tools` print outside text, fail and end."""

from __future__ import annotations

import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn


class BenchError(Exception):
    """Something that the user can mend, with a message that says what."""


def printable(value: object) -> str:
    """The value as one line, with escapes such as \\x1b for what a terminal would act on."""
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in str(value))


def end_by(number: signal.Signals) -> NoReturn:
    """Ends the process silently by a signal, so that a shell's loop or pipeline sees the cause."""
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # This is reached only if the signal is blocked.


def fail(name: str, cause: str, status: int) -> NoReturn:
    with suppress(OSError):
        print(f"{name}: {cause}", file=sys.stderr, flush=True)
    os._exit(status)  # A normal exit would try again to write what standard output refused.


def run_program(name: str, main: Callable[[], int], failure: int) -> NoReturn:
    """Runs `main` and exits with its status. Bad input, or a failure to read or write, gives one
    line and the status `failure`. A closed pipe and Ctrl-C end the program quietly."""
    if sys.stdout is None:
        fail(name, "standard output is closed", failure)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may be outside the locale.
    try:
        try:
            sys.exit(main())
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        end_by(signal.SIGINT)
    except BrokenPipeError:
        end_by(signal.SIGPIPE)
    except BenchError as error:
        fail(name, str(error), failure)
    except OSError as error:
        subject = printable(error.filename or "the output could not be written")
        fail(name, f"{subject}: {error.strerror or error}", failure)
    except MemoryError:
        fail(name, "there is too little memory", failure)
