"""A laboratory's files, and the fastest ways that were found to read each in Python. ../import does the same work.

    files.py write SIZE FILE   writes SIZE times 7000 shots of 1024 points, or 1800 images
    files.py read FILE         prints the seconds that it takes to read them, and the sum of the values
    files.py instrument        answers laseflow with those shots, so that it records a measurement

Spectra end as finite float32 of [shots, points]. Folders are read on every core. Imports are not timed.
For spectra as text, np.loadtxt beats pandas and pyarrow on two cores, at both sizes.
"""
import glob
import io
import json
import multiprocessing
import os
import pathlib
import struct
import sys
import time

import h5py
import numpy as np
import scipy.io
from PIL import Image

AXIS = np.linspace(620, 636.368, 1024).round(3)
DISTINCT = 700  # shots, which then repeat: no reader or compressor looks that far back
ROWS, COLS, SUPERPIXEL, LEFT, TOP = 26, 30, 30, 6, 180  # on 912 by 1140 mirrors
random = np.random.default_rng(1)


def some_spectra():
    lines = 1 / (1 + ((AXIS - random.uniform(621, 635, (30, 1))) / 0.04) ** 2)
    return random.poisson(600 + random.exponential(3000, (DISTINCT, 30)) * (random.random((DISTINCT, 30)) < 0.3) @ lines).clip(0, 65535).astype("u2")


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows).encode()


def encoded(image, suffix):
    file = io.BytesIO()
    Image.fromarray(image).save(file, suffix)
    return file.getvalue()


def write_folder(folder, suffix, contents, count):
    """Repeats are hard links."""
    folder.mkdir(parents=True)
    for i in range(count):
        if i < len(contents):
            (folder / f"{i}.{suffix}").write_bytes(contents[i])
        else:
            os.link(folder / f"{i % len(contents)}.{suffix}", folder / f"{i}.{suffix}")


def write(size, name):
    path, shots, some = pathlib.Path(name), 7000 * size, some_spectra()
    spectra, digits = np.tile(some, (shots // DISTINCT, 1)), random.integers(0, 17, (180, 8, 8), "u1")
    np.save("axis.npy", AXIS)
    match name:
        case "rows.csv":
            path.write_bytes(text([AXIS]) + text(some.tolist()) * (shots // DISTINCT))
        case "columns.csv":
            path.write_bytes(b"".join(f"{nm}".encode() + (b"," + text([row])[:-1]) * (shots // DISTINCT) + b"\n" for nm, row in zip(AXIS, some.T.tolist())))
        case "savetxt.txt":
            file = io.BytesIO()
            np.savetxt(file, some)
            path.write_bytes(file.getvalue() * (shots // DISTINCT))
        case "text":
            write_folder(path, "txt", [text(zip(AXIS.tolist(), spectrum), "\t") for spectrum in some.tolist()], shots)
        case "u2.npy" | "f4.npy" | "f8.npy":
            np.save(path, spectra.astype(path.stem))
        case "zip.npz":
            np.savez_compressed(path, spectra=spectra, wavelengths=AXIS)
        case "v5.mat" | "v7.mat":
            scipy.io.savemat(path, {"spectra": spectra.astype("f8") if name == "v5.mat" else spectra, "wavelengths": AXIS}, do_compression=name == "v7.mat")
        case "v73.mat":
            with h5py.File(path, "w", userblock_size=512) as file:
                file.create_dataset("spectra", data=spectra.T.astype("f8"), chunks=(1024, 8), compression="gzip", compression_opts=3)
                file["wavelengths"] = AXIS[:, None]
            with open(path, "r+b") as file:
                file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
        case "rows.h5" | "columns.h5" | "gzip.h5":
            with h5py.File(path, "w") as file:
                file["wavelengths"] = AXIS
                file.create_dataset("spectra", data=spectra if name == "gzip.h5" else (spectra if name == "rows.h5" else spectra.T).astype("f4"),
                                    compression="gzip" if name == "gzip.h5" else None)
        case "run.spe":
            header = bytearray(4100)
            for offset, form, value in [(42, "H", 1024), (108, "h", 3), (656, "H", 1), (1446, "i", shots), (1992, "f", 2.5), (3101, "B", 1), (3263, "d", 620), (3271, "d", 0.016)]:
                struct.pack_into("<" + form, header, offset, value)
            path.write_bytes(header + spectra.tobytes())
        case "png" | "bmp":
            mirrors = (np.pad(np.kron(pattern, np.ones((SUPERPIXEL, SUPERPIXEL), bool)), [(TOP, TOP), (LEFT, LEFT)]) for pattern in random.random((70, ROWS, COLS)) < 0.5)
            write_folder(path, name, [encoded(image, name) for image in mirrors], shots)
        case "digits.csv":
            path.write_bytes(text([*image.ravel(), i % 10] for i, image in enumerate(digits)) * 10 * size)
        case "digits":
            for digit in range(10):
                write_folder(path / str(digit), "png", [encoded(image, "png") for image in digits[digit::10]], 180 * size)


def instrument():
    lines, shot = [json.dumps(spectrum) for spectrum in some_spectra().tolist()], 0
    for request in sys.stdin:
        if count := len(json.loads(request).get("patterns", [])):
            print('{"spectra":[%s]}' % ",".join(lines[(shot + i) % DISTINCT] for i in range(count)), flush=True)
            shot += count
        else:
            print(json.dumps({"protocol": 1, "rows": ROWS, "cols": COLS, "max_batch": 100, "wavelengths_nm": AXIS.tolist()}), flush=True)


def one_text(path):
    return np.loadtxt(path, "f4")[:, 1]


def one_pattern(path):
    """Looks at one mirror of each superpixel, where laseflow counts them all."""
    box = LEFT, TOP, LEFT + COLS * SUPERPIXEL, TOP + ROWS * SUPERPIXEL
    return np.asarray(Image.open(path).resize((COLS, ROWS), Image.NEAREST, box))


def one_image(path):
    return np.asarray(Image.open(path), "f8")


def each(read_one, pattern):
    paths = sorted(glob.glob(pattern), key=lambda path: (len(path), path))
    with multiprocessing.get_context("fork").Pool() as pool:
        return np.stack(pool.map(read_one, paths))


def recorded(folder):
    """Checks no checksum, where laseflow does."""
    patterns, spectra = [], []
    for path in sorted(glob.glob(folder + "/*/*.h5")):
        with h5py.File(path) as file:
            if not file["reference"][()]:
                patterns.append(file["patterns"][:]), spectra.append(file["spectra"][:])
    return np.concatenate(patterns), np.concatenate(spectra)


def spectra_in(name):
    match name:
        case "rows.csv":
            return np.loadtxt(name, "u2", delimiter=",", skiprows=1)
        case "columns.csv":
            return np.loadtxt(name, "f4", delimiter=",").T[1:]
        case "savetxt.txt":
            return np.loadtxt(name, "f4")
        case "text":
            return each(one_text, "text/*")
        case "u2.npy" | "f4.npy" | "f8.npy":
            return np.load(name)
        case "zip.npz":
            return np.load(name)["spectra"]
        case "v5.mat" | "v7.mat":
            return scipy.io.loadmat(name)["spectra"]
        case "v73.mat" | "columns.h5":
            return h5py.File(name)["spectra"][:].T
        case "rows.h5" | "gzip.h5":
            return h5py.File(name)["spectra"][:]
        case "run.spe":
            return np.fromfile(name, "u2", offset=4100).reshape(-1, 1024)


def read(name):
    match name:
        case "png" | "bmp":
            return each(one_pattern, name + "/*")
        case "digits.csv":
            return np.loadtxt(name, delimiter=",")[:, :-1]
        case "digits":
            return each(one_image, "digits/*/*")
        case "measurements":
            return recorded(name)[1]
    spectra = np.ascontiguousarray(spectra_in(name), "f4")
    assert np.isfinite(spectra).all()
    return spectra


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", size, name]:
            write(int(size), name)
        case ["instrument"]:
            instrument()
        case ["read", name]:
            Image.init()
            began = time.perf_counter()
            values = read(name)
            print(json.dumps({"seconds": time.perf_counter() - began, "sum": values.sum(dtype="f8")}))
        case _:
            sys.exit(__doc__)
