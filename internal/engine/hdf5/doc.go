// Package hdf5 keeps arrays in HDF5 files. It is laseflow's only cgo, and a safe
// layer over gonum/hdf5:
//
//   - Buffers are sized from the file, and values are read as the type that they have there.
//   - Strings are UTF-8, of fixed or variable length.
//   - The C library runs under one lock, prints nothing, and its error text is returned.
//   - A file is built in memory, so the library never meets a full disk, and read
//     without a file lock, so no child process can inherit one.
//   - A written file ends in a seal, which HDF5 readers ignore: a checksum that
//     reveals truncation and any flipped bit.
//
// [Marshal] and [Unmarshal] turn structs into datasets and back; [Write] and [Load]
// store those, and [OpenSealed] reads a part. [Open] reads files that other programs wrote.
package hdf5
