// Package cpucheck gives package simd the widest vectors that the processor has, and keeps it off the
// instructions that it lacks. Import package vector beside simd, and that imports this.
//
// Left alone, simd errs both ways. It takes AVX as enough for its narrowest vectors, but compiles them
// to AVX2 and FMA instructions, which Sandy Bridge and Ivy Bridge do not have. And it gives up any width
// at which there is no carry-less multiplication, which serves cryptography and which neither laseflow
// nor GoMLX uses. That would leave Intel's processors from Haswell to Cascade Lake and AMD's before
// Zen 3 with 128 bits, and an Arm processor without the cryptographic extension with emulated vectors.
//
// Package simd reads GODEBUG as it starts, so setting that here covers all its users, GoMLX among them.
// Go starts packages in the order of their paths, each as soon as its imports have started. This one
// therefore starts before simd, so long as it imports only what simd itself depends on.
package cpucheck

// Restore puts GODEBUG back once simd has started, so that jobs on other machines do not inherit the setting.
var Restore = func() {}
