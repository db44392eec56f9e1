#!/usr/bin/env python3
"""The simulated device in vectorised NumPy: a timing peer and an oracle. Needs h5py.

    go run ./bench/simulate FILE.h5 && simulate.py FILE.h5

Prints the seconds for the file's 7000 patterns, on every core, after checking that its
peak heights and the statistics of its spectra are those of the Go simulator. Shots are
solved in batches over only the modes above threshold, lines are drawn only where they have
height, and the frames are float32, in blocks that stay in the cache.
"""
import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import h5py
import numpy as np

BLOCK, REPEATS, BLEACHING_SHOTS, COSMIC_CHARGE = 500, 9, 20000, 2000
CORES = len(os.sched_getaffinity(0))


def datasets(group):
    return SimpleNamespace(**{name: d[()] for name, d in group.items() if isinstance(d, h5py.Dataset)})


with h5py.File(sys.argv[1]) as file:
    bench, ccd = datasets(file), datasets(file["spectrometer"])
OVERLAP = bench.overlap.T.astype(np.float32)
GLOW = (bench.background * np.exp(-4 * np.log(2) * (np.linspace(0, 1, ccd.points) - 0.4) ** 2)).astype(np.float32)


def compete(drive):
    """Block principal pivoting, on all the shots at once that have not yet settled."""
    intensities, lasing, unsettled = np.zeros_like(drive), drive > 0, np.arange(len(drive))
    while len(unsettled):
        on, d = lasing[unsettled], drive[unsettled]
        modes = np.argsort(~on, axis=1, kind="stable")[:, : max(1, on.sum(1).max())]
        used = np.take_along_axis(on, modes, 1)
        system = bench.competition[modes[:, :, None], modes[:, None, :]]
        system = np.where(used[:, :, None], system, np.eye(modes.shape[1]))
        solved = np.linalg.solve(system, (np.take_along_axis(d, modes, 1) * used)[..., None])[..., 0]
        found = np.zeros_like(d)
        np.put_along_axis(found, modes, solved * used, 1)
        wrong = np.where(on, found < 0, d - found @ bench.competition.T > 1e-12)
        intensities[unsettled], lasing[unsettled] = found, on ^ wrong
        unsettled = unsettled[wrong.any(1)]
    return intensities


def wear(age):
    return -BLEACHING_SHOTS / 1000 * np.expm1(-age / BLEACHING_SHOTS)


def heights(patterns, age, power):
    pumped = (patterns @ OVERLAP).astype(float)
    pumped *= (1 + bench.pump_saturation) / (1 + bench.pump_saturation * pumped)
    gain = (power * np.exp(-bench.bleaching * wear(age)))[:, None] * bench.gain
    return bench.brightness * compete(gain * pumped - bench.absorption * (1 - pumped) - 1)


def block(first, spectra):
    random, light = np.random.Generator(np.random.SFC64(first)), spectra[first : first + BLOCK]
    patterns, age = bench.patterns[first : first + BLOCK].astype(np.float32), np.arange(first, first + len(light))
    power = 1 + bench.jitter * random.standard_normal(len(light))
    peaks = heights(patterns, age, power)
    np.multiply((power * patterns.mean(1)).astype(np.float32)[:, None], GLOW, out=light)

    step = (ccd.last - ccd.first) / (ccd.points - 1)
    sigma, (shot, mode) = ccd.line_width / np.sqrt(8 * np.log(2)) / step, np.nonzero(peaks)
    centre = (bench.wavelengths[mode] + bench.drift * wear(age[shot]) - ccd.first) / step
    points = np.rint(centre).astype(int)[:, None] + np.arange(-int(6 * sigma), int(6 * sigma) + 1)
    lines = peaks[shot, mode][:, None] * np.exp(-0.5 * ((points - centre[:, None]) / sigma) ** 2)
    np.add.at(light.reshape(-1), (shot[:, None] * ccd.points + points).ravel(), lines.astype(np.float32).ravel())

    struck = np.flatnonzero(random.random(len(light)) < ccd.cosmic_rays)
    point, spill = random.integers(ccd.points - 1, size=len(struck)), random.random(len(struck)) / 2
    charge = random.exponential(COSMIC_CHARGE, len(struck))
    light[struck, point] += charge * (1 - spill)
    light[struck, point + 1] += charge * spill

    for rows in np.array_split(light, 5):
        noise = random.standard_normal(rows.shape, np.float32)
        noise *= np.sqrt(rows + float(ccd.read_noise) ** 2)
        rows += noise
        rows += float(ccd.bias)
        np.clip(np.rint(rows, out=rows), 0, float(ccd.saturation), out=rows)


def simulate(pool):
    spectra = np.empty((len(bench.patterns), ccd.points), np.float32)
    list(pool.map(lambda first: block(first, spectra), range(0, len(spectra), BLOCK)))
    return spectra


seconds = []
with ThreadPoolExecutor(CORES) as pool:
    for _ in range(REPEATS):
        start = time.perf_counter()
        spectra = simulate(pool)
        seconds.append(time.perf_counter() - start)

exact = heights(bench.patterns.astype(np.float32), np.arange(len(spectra)), 1.0)
np.testing.assert_allclose(exact, bench.heights, atol=0.5)
np.testing.assert_allclose(spectra.mean(0, dtype=float), bench.spectra.mean(0, dtype=float), rtol=0.02)
noise = [np.abs(np.diff(s[:, :100].clip(0, 1000))).mean() for s in (spectra, bench.spectra)]
np.testing.assert_allclose(*noise, rtol=0.01)
print(json.dumps({"seconds": round(float(np.median(seconds)), 4)}))
