// Package cpucheck keeps package simd off the instructions that a processor lacks. Import it beside simd.
//
// That package takes AVX as enough for its narrowest vectors, but compiles them to AVX2 and FMA
// instructions, which Sandy Bridge and Ivy Bridge do not have. It reads GODEBUG as it starts, and
// emulates its vectors under simd=0. Setting that here covers all its users, GoMLX among them.
//
// Go starts packages in the order of their paths, each as soon as its imports have started. This one
// therefore starts before simd, so long as it imports only what simd itself depends on.
package cpucheck

// Restore puts GODEBUG back once simd has started, so that jobs on other machines do not inherit the setting.
var Restore = func() {}
