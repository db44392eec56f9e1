// Package kinds lists the step kinds that laseflow comes with. They lie below it by subject, and
// alone know both the engine and the physics: a kind is parameters, a call into a science package,
// and a result of package steps.
//
// No subject imports another. What they share lies in draw, inputs and readings.
package kinds

import (
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/analysis"
	"github.com/laseflow/laseflow/internal/kinds/lab"
	"github.com/laseflow/laseflow/internal/kinds/models"
	"github.com/laseflow/laseflow/internal/kinds/nanolaser"
	"github.com/laseflow/laseflow/internal/kinds/plots"
	"github.com/laseflow/laseflow/internal/kinds/script"
	"github.com/laseflow/laseflow/internal/kinds/simulator"
	"github.com/laseflow/laseflow/internal/kinds/sweep"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// All returns every kind, under the headings and in the order that users see.
func All() []task.Kind {
	return slices.Concat(
		task.About("Instruments, patterns and files", lab.Kinds()...),
		task.About("The simulated microring array", simulator.Kinds()...),
		task.About("Spectra, modes and thresholds", analysis.Kinds()...),
		task.About("Models of a laser, and pattern design", models.Kinds()...),
		task.About("Figures of lasers and models", plots.Kinds()...),
		task.About("Nanolaser lattices and classification", nanolaser.Kinds()...),
		task.About("Sweeps", sweep.Kinds()...),
		task.About("Your own scripts and programs", script.Kinds()...),
	)
}
