#!/usr/bin/env python3
"""Gain profiles from a result of `preprocess`, as a careful NumPy user would find them.

    gain.py ridge MODES.h5 SHOTS OUT.h5    one smoothed ridge solve for all modes
    gain.py refit MODES.h5 SHOTS OUT.h5    that, and then a non-negative solve for each mode, over the shots in which it lases

Both read so many shots, drawn at random, or all of them at 0.
They work on about a thousand bilinear nodes, in single precision, and choose their settings on the validation shots.
Neither gives uncertainties, thresholds that can be trusted, or a model of the jitter.
They run on one thread, since idle MKL threads spin and would count as work, so compare CPU seconds.
"""
import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
import sys

import h5py
import numpy as np
import scipy.linalg

TRAINING, VALIDATION = 0, 1
NODES = 33  # along each side


def interpolation(pixels: int) -> np.ndarray:
    """[pixels, nodes]"""
    at = np.linspace(0, NODES - 1, pixels)[:, None]
    return np.maximum(1 - abs(at - np.arange(NODES)), 0).astype("f4")


def roughness() -> np.ndarray:
    """The matrix of the squared Laplacian over the nodes."""
    first = np.diff(np.eye(NODES, dtype="f4"), axis=0)
    second, same = first.T @ first, np.eye(NODES, dtype="f4")
    laplacian = np.kron(second, same) + np.kron(same, second)
    return laplacian @ laplacian + 0.01 * np.eye(NODES**2, dtype="f4")


def agreement(predicted: np.ndarray, heights: np.ndarray) -> float:
    """The mean correlation with the heights, once each mode is cut off where it would lase as often as it did."""
    ordered = np.sort(predicted, axis=0)
    threshold = ordered[np.maximum((heights == 0).sum(0) - 1, 0), np.arange(heights.shape[1])]
    a, b = (v - v.mean(0) for v in (np.maximum(predicted - threshold, 0), heights))
    return float(np.mean((a * b).sum(0) / (np.linalg.norm(a, axis=0) * np.linalg.norm(b, axis=0) + 1e-30)))


def ridge(x: np.ndarray, heights: np.ndarray, role: np.ndarray) -> np.ndarray:
    """[nodes, modes]. The shots share one Gram matrix. What lies under a share of each profile's peak is cut off."""
    train, held = role == TRAINING, role == VALIDATION
    own, held_x, rough = x[train], x[held], roughness()
    own -= own.mean(0)
    gram, side = own.T @ own, own.T @ np.sqrt(heights[train])  # the root spreads the weight over the shots
    best, found = -np.inf, side
    for penalty in np.trace(gram) / len(gram) * np.array([0.03, 0.3, 3], "f4"):
        solved = scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram + penalty * rough, check_finite=False), side, check_finite=False)
        for cut in (0.1, 0.2, 0.3):
            profiles = np.where(solved > cut * solved.max(0), solved, 0)
            if (score := agreement(held_x @ profiles, heights[held])) > best:
                best, found = score, profiles
    return found


def refit(x: np.ndarray, heights: np.ndarray, role: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Where a mode lases its height is linear in the nodes near its first profile, and in the heights of its rivals."""
    from scipy import ndimage, optimize  # here, so that `ridge` does not wait for them

    rough, profiles = roughness(), first.copy()
    unit = first / (np.linalg.norm(first, axis=0) + 1e-30)
    for m, likeness in enumerate(unit.T @ unit):
        train, held = (np.flatnonzero((role == r) & (heights[:, m] > 0)) for r in (TRAINING, VALIDATION))
        if len(train) < 50 or not len(held):
            continue
        core = (first[:, m] > 0.3 * first[:, m].max()).reshape(NODES, NODES)
        nodes = np.flatnonzero(ndimage.binary_dilation(core, iterations=2))
        rivals = np.setdiff1d(np.flatnonzero(likeness > 0.03), [m])
        a, b = (np.hstack([x[np.ix_(shots, nodes)], -heights[np.ix_(shots, rivals)]]).astype("f8") for shots in (train, held))
        mean, level, k = a.mean(0), heights[train, m].mean(), len(nodes)
        a -= mean
        gram, side, least = a.T @ a, a.T @ heights[train, m], np.inf
        for penalty in np.trace(gram[:k, :k]) / k * np.array([0.003, 0.03]):
            system = gram + np.diag(1e-6 * np.diag(gram) + 1e-6)
            system[:k, :k] += penalty * rough[np.ix_(nodes, nodes)]
            factor = np.linalg.cholesky(system)
            terms = optimize.nnls(factor.T, scipy.linalg.solve_triangular(factor, side, lower=True))[0]
            if (error := abs((b - mean) @ terms + level - heights[held, m]).mean()) < least:
                least, profiles[:, m] = error, 0
                profiles[nodes, m] = terms[:k]
    return profiles


def main() -> None:
    method, source, count, out = sys.argv[1:]
    with h5py.File(source) as f:
        heights, role, wavelengths = f["intensities"][:], f["role"][:], f["wavelengths"][:]
        drawn = np.sort(np.random.default_rng(1).permutation(len(role))[: int(count) or None])
        shots = drawn[np.isin(role[drawn], (TRAINING, VALIDATION))]
        heights, role, patterns = heights[shots], role[shots], f["patterns"]
        down, across = map(interpolation, patterns.shape[1:])
        batches = (patterns[shots[i : i + 100]] for i in range(0, len(shots), 100))
        x = np.concatenate([down.T @ (batch.astype("f4", copy=False) @ across) for batch in batches])
    x = x.reshape(len(x), -1)
    profiles = ridge(x, heights, role)
    if method == "refit":
        profiles = refit(x, heights, role, profiles)
    with h5py.File(out, "w") as f:
        f["profiles"], f["wavelengths"] = down @ profiles.T.reshape(-1, NODES, NODES) @ across.T, wavelengths


if __name__ == "__main__":
    main()
