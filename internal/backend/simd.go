//go:build goexperiment.simd

package backend

import _ "github.com/laseflow/laseflow/internal/vector" // chooses the width of GoMLX's vectors

const builtWithSIMD = true
