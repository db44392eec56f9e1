"""Writes the fixtures in this folder with NumPy, SciPy, h5py, Pillow, tifffile, openpyxl and
libtiff's tiffcp, so that the readers are tested against other writers. cleanSpectra and cleanPatterns in the tests
compute the same values."""
import os
import subprocess

import h5py
import numpy as np
import openpyxl
import scipy.io
import tifffile
from PIL import Image

frame, point = np.mgrid[:5, :12]
spectra = (1000 + (37 * frame + 11 * point * point + 5 * frame * point) % 97 * 31).astype(float)
axis = 627.25 + 0.25 * np.arange(12)
shot, row, col = np.mgrid[:5, :3, :4]
patterns = (shot + row * (col + 2) + col * col) % 3 == 0

np.save("axis.npy", axis)
np.save("rows_u2.npy", spectra.astype("<u2"))
np.save("rows_big_endian.npy", spectra.astype(">f8"))
np.save("rows_fortran.npy", np.asfortranarray(spectra.astype("f4")))
np.save("columns_i4.npy", np.ascontiguousarray(spectra.T.astype("i4")))
np.save("with_axis.npy", np.column_stack([axis, spectra.T]))
np.save("patterns_bool.npy", patterns)
np.save("patterns_flat_255.npy", 255 * patterns.reshape(5, -1).astype("f2"))
np.savez_compressed("run.npz", spectra=spectra[:, ::-1], wavelengths=axis[::-1], patterns=patterns, note="text")

variables = {"counts": spectra.T, "lambda": axis, "masks": patterns.transpose(1, 2, 0), "note": "text"}
scipy.io.savemat("run_v5.mat", variables)
scipy.io.savemat("struct_v7.mat", {"run": variables, "exposure": 0.1}, do_compression=True)

with h5py.File("run.h5", "w") as f:
    f.create_dataset("scan/intensity", data=spectra[:, ::-1].astype(">u2"), compression="gzip")
    f["scan/wavelength"], f["patterns"], f["note"] = axis[::-1], patterns, "text"

with h5py.File("run_v73.mat", "w", userblock_size=512) as f:
    for name, values in {"counts": spectra, "lambda": axis[None], "masks": patterns.transpose(1, 2, 0).astype("u1")}.items():
        f[name] = values.T
        f[name].attrs["MATLAB_class"] = np.bytes_("logical" if name == "masks" else "double")
with open("run_v73.mat", "r+b") as f:
    f.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")

pages = [Image.fromarray(p) for p in patterns]
pages[0].save("patterns_stack.tif", save_all=True, append_images=pages[1:], compression="tiff_lzw")

with h5py.File("groups.h5", "w") as f:
    for i in range(5):
        shot = f.create_group(f"shot{5 * i}")
        shot["spectrum"], shot["pattern"], shot["wavelengths"], shot["power"] = spectra[i], patterns[i], axis, 0.5

with h5py.File("attribute.h5", "w") as f:
    f.attrs["wavelengths_nm"] = axis
    f.create_dataset("patterns", data=patterns, compression="lzf", chunks=(2, 2, 4))
    for i in range(5):
        f[f"spectra/{5 * i}"] = 10 * np.log10(spectra[i])
        f[f"spectra/{5 * i}"].attrs["units"] = "dBm"

cells, structs = np.empty((2, 5), object), np.empty(5, [("counts", object), ("mask", object)])
for i in range(5):
    cells[0, i], cells[1, i] = structs[i] = spectra[i], patterns[i]
scipy.io.savemat("cells.mat", {"spectra": cells[0], "patterns": cells[1], "wl": axis}, do_compression=True)
scipy.io.savemat("structs.mat", {"shots": structs, "wl": axis}, oned_as="column")
scipy.io.savemat("frames.mat", {"counts": spectra.T[None], "wl": axis})

images = np.uint8([0, 9, 3, 16, 7, 0, 0, 2, 5, 5, 11, 1]).reshape(3, 2, 2)
np.savez("keras.npz", x_test=images[2:], y_test=[[1]], x_train=images[:2], y_train=np.eye(2))

book = openpyxl.Workbook()
book.active.append(["Chip 7, measured on Monday"])
sheet = book.create_sheet("Spectra")
for line in [["Run 7"], [], ["Wavelength (µm)", *'a b c d e"'.split()], *np.column_stack([axis / 1000, spectra.T]).tolist()]:
    sheet.append(line)
for cell in sheet["A"]:
    cell.number_format = "0.00"
sheet = book.create_sheet("Masks")
for line in patterns.reshape(5, -1).tolist():
    sheet.append(line)
book.save("run.xlsx")

# Each frame is two rows of the sensor, whose sum is the spectrum.
stack = np.stack([spectra - 7, np.full_like(spectra, 7)], 1)
signed = np.stack([spectra + 900, np.full_like(spectra, -900)], 1)
grey = dict(photometric="minisblack")
tifffile.imwrite("int16.tif", signed.astype(">i2"), byteorder=">", compression="zlib", predictor=2, **grey)
tifffile.imwrite("big.tif", (signed + [[0.5], [-0.5]]).astype("f8"), bigtiff=True, rowsperstrip=1, **grey)
tifffile.imwrite("tiles.tif", signed.astype("i4"), tile=(16, 16), compression="zlib", predictor=2, **grey)
tifffile.imwrite("imagej.tif", stack.astype(">f4"), byteorder=">", imagej=True, truncate=True, metadata={"axes": "TYX"})
tifffile.imwrite("channels.tif", np.stack([stack * 0, stack], 1).astype("u2"), imagej=True, metadata={"axes": "TCYX"})
tifffile.imwrite("imagej_signed.tif", (signed + 32768).astype("u2"), imagej=True, metadata={"axes": "TYX", "cf": 0, "c0": -32768, "c1": 1})
tifffile.imwrite("rgb16.tif", np.stack([stack] * 3, -1).astype("u2"), photometric="rgb", compression="zlib", predictor=2)
tifffile.imwrite("planes.tif", np.stack([stack] * 3, 1).astype("u2"), photometric="rgb", planarconfig="separate")
tifffile.imwrite("plain.tif", signed.astype("f4"), **grey)
subprocess.run("tiffcp -c lzw:3 plain.tif float_lzw.tif".split(), check=True)
os.remove("plain.tif")
