"""A running script's line to the engine: two named pipes in the step's scratch folder.

A message is a word, a space, any bytes and a NUL. The engine answers each with one byte once it has
dealt with it, so it looks at a file before the script does.
"""

from __future__ import annotations

import os
from _thread import RLock  # type: ignore[attr-defined]  # importing threading would slow every step

FOLDER_VARIABLE = "LASEFLOW_STEP"

_lock = RLock()
_pipes: list[int] = []


def folder() -> str:
    """The step's scratch folder."""
    found = os.environ.get(FOLDER_VARIABLE)
    if not found:
        raise RuntimeError("this script is a step: name it in a workflow's python step, and start that with laseflow run")
    return found


def connect() -> None:
    if not _pipes:
        _pipes.append(os.open(folder() + "/messages", os.O_WRONLY))
        _pipes.append(os.open(folder() + "/answers", os.O_RDONLY))


def send(word: str, text: str = "") -> None:
    message = word.encode() + b" " + text.encode(errors="surrogateescape").replace(b"\0", b"") + b"\0"
    with _lock:
        connect()
        while message:
            message = message[os.write(_pipes[0], message) :]
        os.read(_pipes[1], 1)


def fetch(name: str) -> str:
    """Have the engine copy an input's dataset into the scratch folder, and return its path."""
    most_processes = 4096
    path = os.path.join(folder(), name)
    for _ in range(most_processes):  # which share the pipes, so that an answer may be meant for another
        if os.path.exists(path):
            break
        send("input", name)
    return path


def _renew_lock() -> None:
    """Another thread may have held the lock when this process was forked."""
    global _lock
    _lock = RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)
