#!/usr/bin/env python3
"""A bridge between laseflow and your pump and spectrometer.

Set the constants, fill in the two functions, and try it:

    laseflow bridge check -- python3 bridge.py

To set the pump's power or the exposure from a workflow, list them in SETTINGS and fill in
apply. To record a meter with each shot, fill in read_meters.

Whatever you or your drivers print goes to the log.
"""
import atexit
import io
import json
import math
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
LEVELS = 2  # even grey levels of the modulator: 2 for mirrors that are on or off, 256 for 8 bits

# What a workflow may set, as in `settings: {power: 1.3}`. laseflow refuses a value outside
# the range before anything fires, and "value" holds where a workflow gives none.
SETTINGS = {
    # "power": {"value": 1.0, "min": 0.0, "max": 2.0, "unit": "mW"},
    # "exposure": {"value": 0.1, "min": 0.001, "max": 10.0, "unit": "s"},
}


def show(pattern):
    """Put ROWS lists of COLS values, 1 for pumped and 0 for dark, on the DMD.

    With more than 2 LEVELS, the values lie from 0 to 1. Return only once the mirrors have settled.
    """
    raise NotImplementedError("fill in show()")


def read_spectrum():
    """Expose a fresh frame, and return (wavelengths in nm, raw counts).

    Drop any frame that the camera has buffered: it shows an earlier pattern.
    """
    raise NotImplementedError("fill in read_spectrum()")


def apply(name, value):
    """Give one of the SETTINGS its value, and return only once it has settled.

    The pump is dark meanwhile. For example: if name == "power": attenuator.move_to(value)
    """
    raise NotImplementedError("fill in apply()")


def read_meters():
    """Return what was read during the last shot, such as {"pulse_energy": meter.read()}.

    Give None for a value that was missed. The gain fit uses a reading named pulse_energy.
    """
    return {}


# The rest speaks the protocol, and needs no change.

DARK = [0] * (ROWS * COLS)
# Once the input has ended, a batch may go on for so many seconds in all, and a shot for so many.
BATCH_GRACE, SHOT_GRACE = 8, 3
axis = []
applied = {}  # the value of each setting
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


def set_up(asked):
    for name, value in asked.items():
        if name not in SETTINGS or not SETTINGS[name]["min"] <= value <= SETTINGS[name]["max"]:
            raise ValueError(f"{name} cannot be {value}")
    for name, setting in SETTINGS.items():
        value = asked.get(name, setting["value"])
        if applied.get(name) != value:
            apply(name, value)
            applied[name] = value


def measure(patterns):
    spectra, readings = [], {}
    for shot, pixels in enumerate(patterns):
        spectra.append(shoot(pixels))
        for name, value in read_meters().items():
            if value is not None and math.isfinite(value):
                readings.setdefault(name, [None] * len(patterns))[shot] = float(value)
    return {"spectra": spectra, "readings": readings}


def answer(request):
    if request["op"] == "hello":
        shoot(DARK)
        return {"protocol": 1, "rows": ROWS, "cols": COLS, "max_batch": MAX_BATCH,
                "saturation": SATURATION, "wavelengths_nm": axis, "levels": LEVELS, "settings": SETTINGS}
    if request["op"] == "measure":
        try:
            set_up(request.get("settings", {}))
            return measure(request["patterns"])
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
