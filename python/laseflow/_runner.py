"""Runs a step's script as Python itself would, with a Tracer."""

from __future__ import annotations

import os
import sys

from . import _channel
from ._tracing import OWN, Tracer

# It names the step whose Pythons are traced. One that belongs to a run within that step has another.
TRACED_VARIABLE = "LASEFLOW_TRACED"


def main() -> None:
    script = sys.argv[1]
    sys.argv = [script]
    sys.path[:] = [folder for folder in sys.path if folder != OWN]
    # Each Python that the script starts finds this package, and beside it a sitecustomize.py that calls follow.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [OWN, os.environ.get("PYTHONPATH")]))
    os.environ[TRACED_VARIABLE] = _channel.folder()
    with open(script, "rb") as file:  # which is in the step's key already
        source = file.read()
    _channel.connect()
    tracer = Tracer(script)
    tracer.start()
    sys.path[:0] = [os.path.dirname(os.path.realpath(script)), OWN]
    module = type(sys)("__main__")
    module.__file__ = script
    sys.modules["__main__"] = module
    try:
        exec(compile(source, script, "exec", dont_inherit=True), module.__dict__)
    except Exception as error:
        report(error)
        sys.exit(1)
    finally:
        tracer.finish()


def follow() -> None:
    """Trace a Python that a step's script has started, as subprocess and multiprocessing do."""
    if os.environ.get(TRACED_VARIABLE, "") != os.environ.get(_channel.FOLDER_VARIABLE):
        return
    import atexit

    tracer = Tracer(os.path.abspath(sys.argv[0]))
    tracer.start()
    atexit.register(tracer.finish)


def report(error: Exception) -> None:
    """Print the traceback without this package's frames, and send it to the engine under its last line."""
    import traceback

    failure = traceback.TracebackException.from_exception(error)
    failure.stack[:] = [frame for frame in failure.stack if not frame.filename.startswith(OWN)]
    text = "".join(failure.format())
    sys.stderr.write(text)
    headline = list(failure.format_exception_only())[-1].strip()
    own = [frame for frame in failure.stack if not frame.filename.startswith(("<", os.path.dirname(os.__file__)))]
    own = [frame for frame in own if "-packages/" not in frame.filename]
    if isinstance(error, SyntaxError) and error.filename:
        headline = f"{error.filename}:{error.lineno}: {headline}"
    elif own:
        headline = f"{own[-1].filename}:{own[-1].lineno}: {headline}"
    if isinstance(error, ModuleNotFoundError):
        headline += f" in {sys.executable}; install it there, or name another Python in `interpreter` or LASEFLOW_PYTHON"
    _channel.send("error", headline + "\n" + text)
