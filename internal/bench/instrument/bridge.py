#!/usr/bin/env python3
"""A bridge between laseflow and your pump and spectrometer.

Set the constants, fill in the two functions, and try it:

    laseflow bridge check -- python3 bridge.py

Whatever you or your drivers print goes to the log.
"""
import json
import os
import signal
import sys
import traceback

replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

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
axis = []


def show_flat(pixels):
    show([pixels[row * COLS : (row + 1) * COLS] for row in range(ROWS)])


def shoot(pixels):
    show_flat(pixels)
    wavelengths, counts = ([float(x) for x in values] for values in read_spectrum())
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


signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
for line in sys.stdin:
    try:
        reply = json.dumps(answer(json.loads(line)), allow_nan=False)
    except Exception as error:
        traceback.print_exc()
        reply = json.dumps({"error": f"{type(error).__name__}: {error}"})
    print(reply, file=replies, flush=True)
