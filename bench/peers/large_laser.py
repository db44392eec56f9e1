#!/usr/bin/env python3
"""Writes the shots of a large simulated laser, with its true profiles, for timing.

    large_laser.py SIDE MODES SHOTS FILE.npz [SEED] [--grey]

The patterns are binary, or with --grey have levels from 0 to 255.
"""
import argparse
import pathlib
import sys

import numpy as np

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2] / "rig"))
from rig import Laser, Rig  # type: ignore[attr-defined]  # noqa: E402

BATCH = 500  # shots


class WideRig(Rig):  # type: ignore[misc]
    """The rig's spectrometer with a longer axis. It draws each line only near its centre, which saves minutes."""

    def __init__(self, laser: Laser) -> None:
        super().__init__(laser, 1)
        self.axis = np.linspace(600, laser.wavelengths[-1] + 0.5, len(laser.wavelengths) * 16)

    def measure(self, patterns: np.ndarray) -> np.ndarray:
        n, rng = len(patterns), np.random.default_rng([self.seed, self.shots])
        age = 1 - np.exp(-(self.shots + np.arange(n))[:, None] / 6000)
        self.shots += n
        modal = self.laser.intensities(patterns, (1 - 0.03 * age) * (1 + 0.02 * rng.normal(size=(n, 1))))
        background = np.exp(-(((self.axis - self.axis.mean()) / (0.7 * np.ptp(self.axis))) ** 2))
        light = 900 * patterns.mean(1, keepdims=True) * background
        for m, centre in enumerate(self.laser.wavelengths):
            near = slice(*np.searchsorted(self.axis, [centre - 0.6, centre + 0.4]))
            offset = (self.axis[near] - centre - self.drift * age) / self.linewidth
            light[:, near] += self.counts * modal[:, m : m + 1] * np.exp(-4 * np.log(2) * offset**2)
        spectra = 600 + rng.poisson(light) + 4 * rng.normal(size=light.shape)
        for row in np.flatnonzero(rng.random(n) < 0.02):  # cosmic rays
            at = rng.integers(len(self.axis) - 1)
            spectra[row, at : at + rng.integers(1, 3)] += rng.uniform(1000, 20000)
        return np.clip(spectra, 0, self.saturation).round().astype("u2")


def make_laser(side: int, count: int, rng: np.random.Generator) -> Laser:
    """Each mode is a random walk of eight Gaussian spots."""
    y, x = np.mgrid[:side, :side]
    images = np.zeros((count, side, side))
    for image in images:
        at = rng.random(2) * side
        for _ in range(8):
            image += rng.gamma(3) * np.exp(-((y - at[0]) ** 2 + (x - at[1]) ** 2) / (side / 30) ** 2 / 2)
            at = np.clip(at + rng.normal(size=2) * side / 12, 0, side)
    profiles = images.reshape(count, -1) / images.sum((1, 2))[:, None]
    unit = profiles / np.linalg.norm(profiles, axis=1, keepdims=True)
    wavelengths = 600.5 + np.cumsum(rng.uniform(0.25, 0.45, count))
    thresholds = np.exp(0.1 * rng.normal(size=count))
    return Laser((side, side), wavelengths, thresholds, profiles, 0.6 * unit @ unit.T + 0.4 * np.eye(count), 2.0)


def perlin_noise(side: int, cell: float, rng: np.random.Generator) -> np.ndarray:
    y = (np.arange(side) / cell + rng.random())[:, None]
    x = (np.arange(side) / cell + rng.random())[None]
    angle = 2 * np.pi * rng.random((int(side / cell) + 3,) * 2)
    slopes = np.cos(angle), np.sin(angle)
    i, j = y.astype(int), x.astype(int)
    v, u = (t**3 * (t * (6 * t - 15) + 10) for t in (y - i, x - j))
    noise = np.zeros((side, side))
    for p in (0, 1):
        for q in (0, 1):
            across, down = (slope[i[:, 0] + p][:, j[0] + q] for slope in slopes)
            noise += (v if p else 1 - v) * (u if q else 1 - u) * (across * (x - j - q) + down * (y - i - p))
    return noise.ravel()


def pattern(noise: np.ndarray, grey: bool) -> np.ndarray:
    """A grey level is one half plus twice the noise, as in perlin-patterns."""
    return (np.round(255 * np.clip(0.5 + 2 * noise, 0, 1)) if grey else noise > 0).astype("u1")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("side", "modes", "shots"):
        parser.add_argument(name, type=int)
    parser.add_argument("file")
    parser.add_argument("seed", type=int, nargs="?", default=3)
    parser.add_argument("--grey", action="store_true")
    args = parser.parse_args()
    side, rng = args.side, np.random.default_rng(args.seed)
    laser = make_laser(side, args.modes, rng)
    drawn = [pattern(perlin_noise(side, side / cells, rng), args.grey) for cells in (15, 10, 7, 5) for _ in range(args.shots // 4)]
    patterns = rng.permutation(np.stack(drawn))
    bench, white = WideRig(laser), 255 if args.grey else 1
    spectra = np.concatenate([bench.measure(patterns[i : i + BATCH] / white) for i in range(0, len(patterns), BATCH)])
    np.savez(args.file, patterns=patterns.reshape(-1, side, side), spectra=spectra, wavelengths=bench.axis, simulated=1,
             true_centres=laser.wavelengths, true_profiles=laser.profiles.reshape(-1, side, side))


if __name__ == "__main__":
    main()
