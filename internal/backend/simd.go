//go:build goexperiment.simd

package backend

import _ "github.com/laseflow/laseflow/internal/cpucheck" // GoMLX uses package simd

const builtWithSIMD = true
