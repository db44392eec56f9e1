#!/usr/bin/env python3
"""Preprocessing in vectorised NumPy and SciPy: a timing peer. Needs h5py.

    go run ./bench/simulate FILE.h5 && go run ./bench/preprocess FILE.h5 && preprocess.py FILE.h5

Prints the seconds from the file's raw spectra to labels, on every core, after checking the
labels against the simulator's truth. It takes package spectra's stages: noise, line width,
peaks, drift, the mode table, its refinement, a fit of each frame with its own shift and without
cosmic rays, and the check that patterns and spectra are in step. Frames are float32, in blocks
that stay in the cache, and those of one shift are fitted by one matrix product. It does a little
less than Go: its lines are Gaussian, and it looks for no jumps, twins or unlisted lines.
"""
import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
from scipy import interpolate, ndimage, signal, stats

BLOCK, REPEATS, BINS, NOTCHES, SIGNIFICANCE = 125, 9, 12, 40, 5

with h5py.File(sys.argv[1]) as file:
    SPECTRA, PATTERNS, TRUTH, WAVELENGTHS = (file[name][()] for name in ("spectra", "patterns", "heights", "wavelengths"))
    FIRST, LAST, CEILING = (float(file["spectrometer"][name][()]) for name in ("first", "last", "saturation"))
SHOTS, POINTS = SPECTRA.shape
X = np.arange(POINTS)


def measure_noise():
    """The variance at a level, from fourth differences grouped by level."""
    y = SPECTRA[:: SHOTS // 8].astype(float)
    level, scatter = ndimage.uniform_filter1d(y, 5)[:, 2:-2].ravel(), np.abs(np.diff(y, 4)).ravel() / 70**0.5
    groups = np.argsort(level)[: level.size // 10 * 8].reshape(8, -1)
    levels, variances = np.median(level[groups], 1), (1.4826 * np.median(scatter[groups], 1)) ** 2
    dark = float(levels[0])
    gain, floor = map(float, stats.theilslopes(variances, levels - dark)[:2])
    return lambda level: max(floor, float(variances[0])) + gain * np.maximum(level - dark, 0)


def measure_width(variance):
    found = (signal.find_peaks(y, prominence=8 * variance(np.median(y)) ** 0.5, width=0, wlen=POINTS // 4) for y in SPECTRA[:32])
    return float(np.median(np.concatenate([peaks["widths"] for _, peaks in found])))


def find_peaks(first, width, variance):
    """The shots and places of the maxima of curvature."""
    y, k = SPECTRA[first : first + BLOCK], max(round(0.6 * width), 1)
    if not np.isfinite(y.max() + y.min()):
        raise ValueError("a spectrum is not finite")
    box = y[:, : POINTS - k + 1].copy()
    for j in range(1, k):
        box += y[:, j : POINTS - k + 1 + j]
    curvature = 2 * box[:, k:-k]
    curvature -= box[:, : -2 * k]
    curvature -= box[:, 2 * k :]
    scale, flat = SIGNIFICANCE * (6 * k) ** 0.5, curvature.ravel()
    at = np.flatnonzero(flat[1:-1] > scale * variance(0) ** 0.5) + 1
    at = at[(flat[at] > flat[at - 1]) & (flat[at] >= flat[at + 1])]
    shot, i = np.divmod(at, curvature.shape[1])
    left, middle, right = flat[at - 1], flat[at], flat[at + 1]
    keep = middle > scale * np.sqrt(variance(box[shot, i + k] / k))
    return first + shot[keep], (i + (3 * k - 1) / 2 + (right - left) / (2 * (2 * middle - left - right)))[keep]


def follow_drift(shots, places, width):
    """Lays each group of shots on the density of all peaks before it."""
    group, scale = 32, BINS / width
    density, shifts, tries = np.zeros(int(POINTS * scale)), [0.0], np.arange(-BINS // 2, BINS // 2 + 1)
    hump = (1 - (np.arange(-3, 4) / 4) ** 2) ** 2
    for peaks in np.split(places, np.searchsorted(shots, np.arange(group, SHOTS, group))):
        bins = np.rint((peaks - shifts[-1]) * scale).astype(int)
        score = density.take(bins - tries[:, None], mode="clip").sum(1)
        step = tries[score.argmax()] if score.any() else 0
        shifts.append(shifts[-1] + step / scale)
        np.add.at(density, (bins[:, None] - step + np.arange(-3, 4)).clip(0, len(density) - 1).ravel(), np.tile(hump, len(bins)))
    centres = signal.find_peaks(density, height=SHOTS / 1000, distance=0.7 * BINS)[0] / scale
    return np.repeat(shifts[1:], group)[:SHOTS], centres


class Model:
    def __init__(self, centres, widths, variance):
        self.centres, self.widths, self.width, self.variance, self.bases = centres, widths, np.median(widths), variance, {}
        knots = (np.arange(24 + 5) - 2) * POINTS / 24
        self.background = interpolate.BSpline.design_matrix(X, knots, 2).toarray().T

    def basis(self, notch):
        if notch not in self.bases:
            u = ((X - self.centres[:, None] - notch * self.width / NOTCHES) / self.widths[:, None]).astype(np.float32)
            lines = np.exp2(-4 * np.minimum(u * u, 9)) * (np.abs(u) < 2)
            columns = np.vstack([lines, self.background], dtype=np.float32)
            gram = (columns @ columns.T).astype(float)
            slopes = lines * u * (8 * np.log(2) / self.widths[:, None]).astype(np.float32)
            self.bases[notch] = columns, gram, np.linalg.inv(gram), slopes, u
        return self.bases[notch]

    def solve(self, y, notch):
        """The weights, fit and residual of frames of one shift, without clipped samples and rays."""
        columns, gram, inverse = self.basis(notch)[:3]
        weights = ((y @ columns.T) @ inverse).astype(np.float32)
        fitted = weights @ columns
        residual = y - fitted
        at = np.flatnonzero(residual > SIGNIFICANCE * self.variance(0) ** 0.5)
        row, point = np.divmod(at, POINTS)
        around = fitted[row[:, None], (point[:, None] + np.arange(-3, 4)).clip(0, POINTS - 1)]
        ray = residual.ravel()[at] > np.maximum(SIGNIFICANCE * np.sqrt(self.variance(around[:, 3])), 0.5 * np.ptp(around, axis=1))
        for i in np.union1d(row[ray], np.flatnonzero(y.max(1) >= CEILING)):
            masked = np.union1d(point[ray & (row == i)], np.flatnonzero(y[i] >= CEILING))
            lost = columns[:, masked]
            weights[i] = np.linalg.solve(gram - lost @ lost.T + 1e-6 * np.eye(len(gram)), columns @ y[i] - lost @ y[i, masked])
            fitted[i] = weights[i] @ columns
            residual[i] = y[i] - fitted[i]
            residual[i, masked] = 0
        return weights[:, : len(self.centres)], fitted, residual

    def fit(self, y, shifts, again=True):
        """The heights that stand out, after one Gauss-Newton step of each frame's shift."""
        notches, heights = np.rint(shifts / self.width * NOTCHES).astype(int), np.empty((len(y), len(self.centres)), np.float32)
        steps = np.zeros(len(y))
        for notch in np.unique(notches):
            rows = np.flatnonzero(notches == notch)
            h, fitted, residual = self.solve(y[rows], notch)
            _, _, inverse, slopes, _ = self.basis(notch)
            centre = np.rint(self.centres + notch * self.width / NOTCHES).astype(int)
            misfit = np.sqrt((residual[:, centre[:, None] + np.arange(-3, 4)] ** 2).mean(2))
            doubt = SIGNIFICANCE * np.sqrt(self.variance(fitted[:, centre] - h) * inverse.diagonal()[: h.shape[1]]) + 2 * misfit
            heights[rows] = h = h * (h > doubt)
            if again:
                steps[rows] = ((residual @ slopes.T) * h).sum(1) / (h * h @ (slopes * slopes).sum(1) + 1e-9)
        moved = np.flatnonzero(np.abs(steps) > 0.75 * self.width / NOTCHES)
        if len(moved):
            heights[moved] = self.fit(y[moved], notches[moved] * self.width / NOTCHES + steps[moved], again=False)
        return heights

    def refined(self, shifts):
        """One Gauss-Newton step of each line's centre and width, on 256 frames."""
        along, norm = np.zeros((2, 2, len(self.centres)))
        for first in np.arange(8) * (SHOTS // 8 // 32 * 32):
            notch = round(shifts[first] / self.width * NOTCHES)
            h, _, residual = self.solve(SPECTRA[first : first + 32], notch)
            columns, _, _, slopes, u = self.basis(notch)
            lines = columns[: len(u)]
            for j, change in enumerate((slopes, slopes * u)):
                change = change - lines * ((change * lines).sum(1) / (lines * lines).sum(1))[:, None]
                along[j] += ((residual @ change.T) * h).sum(0)
                norm[j] += (h * h).sum(0) * (change * change).sum(1)
        step = along / (norm + 1e4 * self.variance(0))
        return Model(self.centres + step[0], self.widths + step[1], self.variance)


def dependence(first, bits):
    """For a window of 64 shots, the mean squared correlation of pixels and modes at lags -3 to 3."""
    modes, pixels = bits[first : first + 64], PATTERNS[first - 3 : first + 67, ::3].astype(np.float32)
    modes = modes - modes.mean(0)
    modes /= np.linalg.norm(modes, axis=0) + 1e-9
    windows = np.lib.stride_tricks.sliding_window_view(pixels, 64, axis=0)
    ones = windows.sum(2)
    return (((windows @ modes) ** 2).sum(2) / np.maximum(ones * (1 - ones / 64), 1)).mean(1)


def preprocess(pool):
    variance, blocks = measure_noise(), range(0, SHOTS, BLOCK)
    width = measure_width(variance)
    shots, places = map(np.concatenate, zip(*pool.map(lambda first: find_peaks(first, width, variance), blocks)))
    shifts, centres = follow_drift(shots, places, width)
    model = Model(centres, np.full(len(centres), width), variance).refined(shifts).refined(shifts)
    heights = np.vstack(list(pool.map(lambda first: model.fit(SPECTRA[first : first + BLOCK], shifts[first : first + BLOCK]), blocks)))
    usual = np.array([np.median(h[h > 0]) if h.any() else np.inf for h in heights[::13].T])
    bits = (heights > np.median(heights[::54], 0)).astype(np.float32)
    assert sum(pool.map(lambda first: dependence(first, bits), range(3, SHOTS - 67, 64))).argmax() == 3
    return FIRST + model.centres * (LAST - FIRST) / (POINTS - 1), heights > 0.02 * usual


seconds = []
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    for _ in range(REPEATS):
        start = time.perf_counter()
        wavelengths, labels = preprocess(pool)
        seconds.append(time.perf_counter() - start)

truth = TRUTH[:, np.abs(WAVELENGTHS[:, None] - wavelengths).argmin(0)]
clear = (truth == 0) | (truth > 500)
agreement = (labels == (truth > 0))[clear].mean()
assert len(wavelengths) >= ((TRUTH > 0).mean(0) >= 0.01).sum() - 2 and agreement > 0.98, (wavelengths, agreement)
print(json.dumps({"seconds": round(float(np.median(seconds)), 4), "modes": len(wavelengths), "label_agreement": round(agreement, 4)}))
