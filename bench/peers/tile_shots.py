#!/usr/bin/env python3
"""Stretches the shots that large_laser.py wrote into a longer run, for timing.

    tile_shots.py FILE.npz SHOTS OUT.h5

Each new shot is an old one from about the same part of the run, so the drift stays smooth. It has
a little fresh noise, and its number in the lowest bits of its first pixels, so that no two are alike.
"""
import sys

import h5py
import numpy as np

BLOCK, REACH = 1000, 200  # shots: written at once, and within which an old one is drawn


def main() -> None:
    source, shots = np.load(sys.argv[1]), int(sys.argv[2])
    patterns, spectra, rng = source["patterns"], source["spectra"], np.random.default_rng(1)
    noise = rng.integers(0, 4, (BLOCK, spectra.shape[1]), dtype="u2")
    with h5py.File(sys.argv[3], "w") as out:
        out["wavelengths"], out["simulated"] = source["wavelengths"], 1
        out.create_dataset("patterns", (shots, *patterns.shape[1:]), "u1")
        out.create_dataset("spectra", (shots, spectra.shape[1]), "u2")
        for first in range(0, shots, BLOCK):
            new = np.arange(first, min(first + BLOCK, shots))
            old = new * (len(spectra) - REACH) // shots + rng.integers(REACH, size=len(new))
            marked = patterns[old]
            marked[:, 0, :24] = marked[:, 0, :24] & 0xFE | new[:, None] >> np.arange(24) & 1
            out["patterns"][first : first + len(new)] = marked
            out["spectra"][first : first + len(new)] = np.minimum(spectra[old], 65532) + noise[: len(new)]


if __name__ == "__main__":
    main()
