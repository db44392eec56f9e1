#!/usr/bin/env python3
"""A bridge between laseflow and your pump and spectrometer.

Set the constants, fill in the two functions, and try it:

    laseflow bridge check -- python3 bridge.py

Whatever you or your drivers print goes to the log.
"""
import atexit
import io
import json
import os
import queue
import signal
import sys
import threading
import time
import traceback


class Log(io.FileIO):
    """Standard error. A print must not fail once the connection is lost, or the pump could not go dark."""

    def write(self, text):
        try:
            return super().write(text)
        except OSError:
            return len(text)


requests = os.fdopen(os.dup(0), "rb")
replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
sys.stdout = sys.stderr = io.TextIOWrapper(Log(2, "w", closefd=False), "utf-8", "backslashreplace", write_through=True)

# Import and open your drivers here, and close them with atexit.register.

ROWS, COLS = 26, 30  # superpixels of the pump
SATURATION = 65535  # the highest count that the camera can read
MAX_BATCH = 100  # shots between saves, which is the most that a crash can lose


def show(pattern):
    """Put ROWS lists of COLS values, 1 for pumped and 0 for dark, on the DMD.

    Return only once the mirrors have settled.
    """
    raise NotImplementedError("fill in show()")


def read_spectrum():
    """Expose a fresh frame, and return (wavelengths in nm, raw counts).

    Drop any frame that the camera has buffered: it shows an earlier pattern.
    """
    raise NotImplementedError("fill in read_spectrum()")


# The rest speaks the protocol, and needs no change.

DARK = [0] * (ROWS * COLS)
# Once the input has ended, a batch may go on for so many seconds in all, and a shot for so many.
BATCH_GRACE, SHOT_GRACE = 8, 3
axis = []
pending = queue.Queue()  # of requests, and None after the last
shot_ended = threading.Event()
finished = threading.Event()  # no request is left to answer
abandoned = threading.Event()  # nothing but darkness may be shown any more


def show_flat(pixels):
    if abandoned.is_set():
        pixels = DARK
    show([pixels[row * COLS : (row + 1) * COLS] for row in range(ROWS)])


def shoot(pixels):
    show_flat(pixels)
    wavelengths, counts = ([float(x) for x in values] for values in read_spectrum())
    shot_ended.set()
    if not axis:
        axis.extend(wavelengths)
    if wavelengths != axis:
        raise ValueError("the wavelengths changed during the measurement")
    return counts


def answer(request):
    if request["op"] == "hello":
        shoot(DARK)
        return {"protocol": 1, "rows": ROWS, "cols": COLS, "max_batch": MAX_BATCH,
                "saturation": SATURATION, "wavelengths_nm": axis}
    if request["op"] == "measure":
        try:
            return {"spectra": [shoot(pixels) for pixels in request["patterns"]]}
        finally:
            show_flat(DARK)  # so that the sample does not bleach between batches
    raise ValueError(f"unknown op {request['op']!r}")


def attempt(action):
    """Give three seconds to something that may hang, as the drivers have."""
    thread = threading.Thread(target=action, daemon=True)
    thread.start()
    thread.join(3)


def listen():
    """Pass the requests on. If the input ends while a driver hangs, go dark and end: over ssh, no signal comes."""
    try:
        for line in requests:
            pending.put(line)
    except OSError:
        pass  # a connection that breaks has ended too
    pending.put(None)
    deadline = time.monotonic() + BATCH_GRACE
    last_shot = time.monotonic()
    while time.monotonic() < min(deadline, last_shot + SHOT_GRACE):
        if finished.wait(0.05):
            return
        if shot_ended.is_set():
            shot_ended.clear()
            last_shot = time.monotonic()
    abandoned.set()
    print("the input has ended during a batch: going dark")
    attempt(lambda: show_flat(DARK))
    attempt(atexit._run_exitfuncs)
    os._exit(1)


signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
threading.Thread(target=listen, daemon=True).start()
try:
    for line in iter(pending.get, None):
        try:
            reply = json.dumps(answer(json.loads(line)), allow_nan=False)
        except Exception as error:
            traceback.print_exc()
            reply = json.dumps({"error": f"{type(error).__name__}: {error}"})
        print(reply, file=replies, flush=True)
finally:
    finished.set()
