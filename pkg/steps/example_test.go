package steps_test

import (
	"fmt"

	"github.com/laseflow/laseflow/pkg/steps"
)

func ExampleAll() {
	for _, kind := range steps.All() {
		if kind.Name == "unfold" {
			fmt.Println(kind.Name, "gives", kind.Func.Type().Out(0))
		}
	}
	// Output: unfold gives steps.Profiles
}
