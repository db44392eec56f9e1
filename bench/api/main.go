// Api times the Go API on a workflow that has been run, in one process and without its start-up.
// It prints each call's CPU seconds and the megabytes that it allocated, as JSON lines.
//
//	go run ./bench/api WORKFLOW STEP
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/archive"
	"github.com/laseflow/laseflow/internal/project/export"
)

func spent() (seconds, megabytes float64) {
	var usage syscall.Rusage
	var memory runtime.MemStats
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	runtime.ReadMemStats(&memory)
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9, float64(memory.TotalAlloc) / 1e6
}

func measure(name string, call func() error) {
	runtime.GC()
	seconds, megabytes := spent()
	if err := call(); err != nil {
		log.Fatalf("%s: %v", name, err)
	}
	later, more := spent()
	fmt.Printf("{\"work\": %q, \"cpu\": %g, \"mb\": %g}\n", name, later-seconds, more-megabytes)
}

func failure[T any](_ T, err error) error { return err }

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: api WORKFLOW STEP")
	}
	workflow, step := os.Args[1], os.Args[2]
	scratch, err := os.MkdirTemp(".", "api-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	ctx, o, packed := context.Background(), project.Options{Out: filepath.Join(scratch, "out")}, filepath.Join(scratch, "w.zip")
	var p *project.Project
	var lineage []store.Result
	measure("Open", func() error { p, err = project.Open(workflow, o); return err })
	measure("Status", func() error { return failure(p.Status(ctx)) })
	measure("Run, all outputs and the report", func() error { return failure(p.Run(ctx)) })
	measure("Run, nothing to do", func() error { return failure(p.Run(ctx)) })
	measure("Lineage", func() error { lineage, err = p.Lineage(ctx, step); return err })
	measure("Load", func() error { return failure(lineage[0].Load(ctx)) })
	measure("Export", func() error {
		return failure(export.Result(ctx, p.Engine.Store, lineage[0], filepath.Join(scratch, "all.npz")))
	})
	measure("Verify", func() error {
		audits, err := project.Verify(ctx, o, p)
		return errors.Join(append(audits[0].Faults, err)...)
	})
	measure("Collect", func() error { return failure(project.Collect(ctx, o, false)) })
	measure("Pack", func() error { return failure(archive.Pack(ctx, p, packed)) })
	measure("Unpack", func() error { return failure(archive.Unpack(ctx, packed, filepath.Join(scratch, "unpacked"))) })
}
