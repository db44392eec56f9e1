package notebook_test

import (
	"os"

	"github.com/laseflow/laseflow/pkg/notebook"
)

func ExampleWorkflow_Status() {
	cache, _ := os.MkdirTemp("", "cache")
	defer os.RemoveAll(cache)

	notebook.New("rehearsal",
		notebook.Step("device", "microring-array"),
		notebook.Step("patterns", "perlin-patterns").With("count", 100),
		notebook.Step("shots", "acquire").In("device", "device").In("patterns", "patterns"),
		notebook.Cache(cache),
	).Status()
	// Output:
	// step      prospect   why
	// device    would run  not run before
	// patterns  would run  not run before
	// shots     waits      waits on device, patterns
	// 0 of 3 steps are cached.
}
