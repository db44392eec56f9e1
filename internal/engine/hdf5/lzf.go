package hdf5

// #include "shim.h"
import "C"

import "unsafe"

// The library lacks LZF, h5py's own compression, so shim.c registers a filter that calls this.
//
//export lf_undo_lzf
func lf_undo_lzf(plain unsafe.Pointer, plainSize C.size_t, packed unsafe.Pointer, packedSize C.size_t) C.int {
	if undoLZF(unsafe.Slice((*byte)(plain), plainSize), unsafe.Slice((*byte)(packed), packedSize)) {
		return 1
	}
	return 0
}

// undoLZF reports whether src stands for exactly as many bytes as dst has.
//
// A control byte below 32 announces that many literal bytes and one more. Any other
// announces a repeat: its top three bits are the length less 2, to which the next byte
// is added if they are all set. Its low five bits and one more byte are the distance less 1.
func undoLZF(dst, src []byte) bool {
	const longRepeat = 7 + 2
	filled := 0
	for len(src) > 1 {
		control := int(src[0])
		src = src[1:]
		if control < 32 {
			length := control + 1
			if length > len(src) || filled+length > len(dst) {
				return false
			}
			filled += copy(dst[filled:], src[:length])
			src = src[length:]
			continue
		}
		length := control>>5 + 2
		if length == longRepeat && len(src) > 1 {
			length += int(src[0])
			src = src[1:]
		}
		distance := (control&31)<<8 + int(src[0]) + 1
		src = src[1:]
		if distance > filled || filled+length > len(dst) {
			return false
		}
		for range length { // a repeat may overlap its source
			dst[filled] = dst[filled-distance]
			filled++
		}
	}
	return len(src) == 0 && filled == len(dst)
}
