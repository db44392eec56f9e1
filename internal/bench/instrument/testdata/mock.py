"""An instrument for tests, with a grid of 2×3 and batches of 4.

A spectrum is [the pattern as a binary number, the frames fired before it, 7]. The file
"fired" has a line for each frame, and "closed" one for each clean shutdown. The file
"fault" is Python that runs before every reply, and may change it.
"""
import json
import os
import signal
import sys
import time


def read(name):
    return open(name).read() if os.path.exists(name) else ""


def note(name, text=""):
    with open(name, "a") as file:
        print(text, file=file)


def fire(pattern):
    number = int("".join(map(str, pattern)), 2)
    frames = len(read("fired").split())
    note("fired", number)
    return [number, frames, 7]


note("started", os.getpid())
print("camera is cold", file=sys.stderr)
linger = 0
for turn, line in enumerate(sys.stdin):
    request = json.loads(line)
    if request["op"] == "hello":
        reply = dict(protocol=1, rows=2, cols=3, max_batch=4, saturation=4095, wavelengths_nm=[632, 631, 630])
    else:
        assert 1 <= len(request["patterns"]) <= 4
        reply = dict(spectra=[fire(pattern) for pattern in request["patterns"]])
    exec(read("fault"))
    print(json.dumps(reply), flush=True)
time.sleep(linger)
print("goodbye " * 20000)
note("closed", os.getpid())
