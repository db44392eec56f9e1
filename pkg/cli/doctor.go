package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/laseflow/laseflow/internal/backend"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/kernel"
	"github.com/laseflow/laseflow/internal/kinds/script"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/vector"
)

// errSlow comes from a check that passes, but finds something that costs much time.
var errSlow = errors.New("slow")

func doctorCommand(o *project.Options) *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Check HDF5, SIMD, the cache, Python, CUDA, and what notebooks need", SuggestFor: []string{"version"}, Args: arguments(0, 0)}
	cacheFlag(cmd, o)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		failed := 0
		err := printTable(func(w io.Writer) {
			fmt.Fprintln(w, project.Build())
			for _, c := range []struct {
				name     string
				optional bool // workflows run without it
				check    func() (string, error)
			}{
				{"HDF5", false, checkHDF5},
				{"SIMD", false, checkSIMD},
				{"cache", false, func() (string, error) { return checkCache(project.CacheDir(o.Cache)) }},
				{"Python", true, func() (string, error) { return script.DescribeInterpreter(cmd.Context()) }},
				{"CUDA", true, checkCUDA},
				{"Go", true, kernel.Go},
				{"C", true, checkCompiler},
				{"Jupyter", true, checkJupyter},
				{"kernel", true, kernel.Setup{}.Registered},
			} {
				switch found, err := c.check(); {
				case err == nil:
					fmt.Fprintf(w, "ok\t%s\t%s\n", c.name, found)
				case errors.Is(err, errSlow):
					fmt.Fprintf(w, "slow\t%s\t%s\n", c.name, found)
				case c.optional:
					fmt.Fprintf(w, "absent\t%s\t%v\n", c.name, err)
				default:
					failed++
					fmt.Fprintf(w, "FAILED\t%s\t%v\n", c.name, err)
				}
			}
		})
		if err == nil && failed > 0 {
			err = fmt.Errorf("%s failed", count(failed, "check"))
		}
		return err
	}
	return cmd
}

func checkHDF5() (string, error) { return "version " + hdf5.Version(), roundTrip(os.TempDir()) }

// roundTrip writes a file in dir as the cache does, and reads it back.
func roundTrip(dir string) error {
	scratch, err := os.MkdirTemp(dir, ".doctor-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	path := filepath.Join(scratch, "probe.h5")
	written, _ := hdf5.Marshal(struct{ Axis []float64 }{[]float64{622, 634}})
	if err := hdf5.Create(path, hdf5.Contents{Datasets: written}); err != nil {
		return err
	}
	read, err := hdf5.Load(path)
	if err == nil && store.DigestOf(read.Datasets) != store.DigestOf(written) {
		err = errors.New("a file does not read back as it was written")
	}
	return err
}

func checkSIMD() (string, error) {
	if !backend.SIMD() {
		return "", errors.New("built without GOEXPERIMENT=simd, so networks train ten or more times slower; build with make")
	}
	cores := count(runtime.GOMAXPROCS(0), "core")
	if vector.Bits() == 0 {
		return "vectors are emulated, since the processor lacks AVX2, FMA or Neon, or GODEBUG turns them off; training is many times slower; " + cores, errSlow
	}
	return fmt.Sprintf("%d-bit vectors on %s; %s", vector.Bits(), runtime.GOARCH, cores), nil
}

func checkCUDA() (string, error) {
	b, err := backend.Open(backend.GPU)
	if err != nil {
		return "", fmt.Errorf("--backend cuda needs %s", backend.GPUNeeds)
	}
	defer b.Finalize()
	return b.Description(), nil
}

func checkCache(dir string) (string, error) {
	s, err := store.Open(dir)
	if err != nil {
		return "", err
	}
	keys, err := s.Keys()
	existing := s.Dir()
	for _, missing := os.Stat(existing); missing != nil; _, missing = os.Stat(existing) {
		existing = filepath.Dir(existing)
	}
	return fmt.Sprintf("%s, %s", s.Dir(), count(len(keys), "result")), errors.Join(err, roundTrip(existing))
}

// checkCompiler tries what every notebook cell needs of the system.
func checkCompiler() (string, error) {
	cc := exec.Command("sh", "-c", "echo '#include <hdf5_hl.h>' | ${CC:-cc} $CGO_CFLAGS -I/usr/include/hdf5/serial -I/opt/homebrew/include -E -")
	if cc.Run() != nil {
		return "", errors.New("notebooks need a C compiler and HDF5's headers; on Debian: apt-get install gcc libc6-dev libhdf5-dev; on macOS: brew install hdf5")
	}
	return "a compiler and HDF5's headers", nil
}

func checkJupyter() (string, error) {
	words, err := kernel.Jupyter(".")
	if err != nil {
		return "", err
	}
	return words[0], nil
}
