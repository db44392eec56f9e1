package main

import (
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

func TestACellGetsTheImportsThatItLacks(t *testing.T) {
	source, err := withImports(filepath.Join(t.TempDir(), "main.go"), []byte(`package main

import "example.com/own/mat"
import plot "example.com/own/drawing"
import "os"

var figure struct{ Width int }

func main() {
	steps := notebook.Run("zeromode")
	fmt.Println(steps.Name, figure.Width, mat.Dense{}, plot.New, task.None{})
}
`))
	if err != nil {
		t.Fatal(err)
	}
	got := regexp.MustCompile(`(?m)"\S+"$`).FindAllString(string(source), -1)
	slices.Sort(got)
	want := []string{`"example.com/own/drawing"`, `"example.com/own/mat"`, `"fmt"`,
		`"github.com/laseflow/laseflow/pkg/flow/task"`, `"github.com/laseflow/laseflow/pkg/notebook"`}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", source)
	}
}
