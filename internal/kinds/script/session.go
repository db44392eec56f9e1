package script

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/uses"
	"github.com/laseflow/laseflow/internal/watch"
)

// session is the engine's side of a running Python script. The other is python/laseflow/_channel.py.
type session struct {
	*job
	interpreter string

	// quiet are the folders of the system and of the interpreter, whose files count only by their versions.
	// It is nil until the interpreter has started.
	quiet atomic.Pointer[[]string]

	offered   map[string]hdf5.Dataset // the inputs' datasets that have not been asked for, by their files
	unwritten error                   // why one of those could not be handed over
	made      made
	unseen    []string // what it did that may open files behind Python's back
	traceback string
	fault     error // the first message that could not be taken
}

func (s *session) run(start, script string) error {
	answers, err := s.openPipe("answers")
	if err != nil {
		return err
	}
	defer answers.Close()
	stop, err := s.listen("messages", 0, func(message string) {
		word, text, _ := strings.Cut(message, " ")
		s.fault = cmp.Or(s.fault, s.hear(word, text))
		_, _ = answers.Write([]byte{1}) // we hold its other end too
	})
	if err != nil {
		return err
	}
	defer stop()
	environment := []string{
		"LASEFLOW_WORKFLOW_FOLDER=" + s.used.Dir(),
		"PYTHONHASHSEED=" + cmp.Or(os.Getenv("PYTHONHASHSEED"), "0"), // so that a set has one order
		"MPLBACKEND=Agg", // so that plt.show() waits for nobody
	}
	return s.job.run([]string{s.interpreter, "-u", start, script}, environment, s.see)
}

// see takes an open that the kernel shows, which may be one that Python's hooks do not.
func (s *session) see(open watch.Open) {
	quiet := s.quiet.Load()
	if quiet == nil {
		return
	}
	isQuiet := func(path string) bool { return hasPrefix(s.used.Path(filepath.Clean(path))+"/", *quiet...) }
	if open.Program != "" && !isQuiet(open.Program) {
		s.noteOpen(open.Program, os.O_RDONLY)
	}
	path := s.nameOf(open)
	switch {
	case isQuiet(path) || s.isPassing(path) || isSoughtLibrary(path):
	case open.Flags&syscall.O_DIRECTORY == 0:
		s.noteOpen(path, open.Flags)
	case open.Program != "": // Python's own listings come with their reasons
		s.used.Note(s, uses.Use{Kind: uses.Glob, Name: filepath.Join(uses.Escape(path), "*")})
	}
}

// isSoughtLibrary reports whether a path is one of the many at which the loader looks in vain.
func isSoughtLibrary(path string) bool {
	if !strings.Contains(filepath.Base(path)+".", ".so.") {
		return false
	}
	_, err := os.Stat(path)
	return err != nil && filepath.IsAbs(path)
}

func (s *session) hear(word, text string) error {
	switch kind := uses.Kind(word); kind {
	case uses.Entry, uses.Stamp, uses.Link, uses.Glob:
		if !s.isPassing(text) {
			s.used.Note(s, uses.Use{Kind: kind, Name: text})
		}
	case uses.Interpreter:
		if text != s.interpreter {
			s.used.Note(s, uses.Use{Kind: kind, Name: text})
		}
	case uses.Variable, uses.Program, uses.Module, uses.Shadow, uses.Remark:
		s.used.Note(s, uses.Use{Kind: kind, Name: text})
	case "open":
		number, path, _ := strings.Cut(text, " ")
		flags, _ := strconv.Atoi(number) // Python wrote it from an int
		s.noteOpen(path, flags)
	case "change":
		s.used.Change(text)
	case "mkdir":
		s.used.MakeFolder(text)
	case "start":
		folders := strings.Split(text, "\n")
		s.quiet.CompareAndSwap(nil, &folders) // later ones come from the Pythons that the script starts
	case "input":
		s.unwritten = cmp.Or(s.unwritten, s.hand(text))
	case "unseen":
		s.unseen = append(s.unseen, text)
	case "error":
		s.traceback = text
	default:
		return s.hearResult(word, text)
	}
	return nil
}

func (s *session) hearResult(word, text string) error {
	name, value, _ := strings.Cut(text, "\n")
	switch word {
	case "progress":
		s.hearProgress(text)
	case "warn":
		s.Warn("%s", printable(text))
	case "simulated":
		s.made.simulated = true
	case "dataset":
		return s.hearDataset(text)
	case "unit":
		return s.made.setUnit(name, value)
	case "metric":
		return s.hearMetric(name, value)
	default:
		return fmt.Errorf("the script sent the message %.40q, which laseflow does not know", word)
	}
	return nil
}

// hearMetric takes a line each for the value, the label, the unit and the meaning.
func (s *session) hearMetric(name, text string) error {
	var lines [4]string
	copy(lines[:], strings.Split(text, "\n"))
	value, err := strconv.ParseFloat(lines[0], 64)
	return cmp.Or(s.made.addMetric(dynamic.Metric{Name: name, Value: value, Label: lines[1], Unit: lines[2], Meaning: lines[3]}), err)
}

func (s *session) hearDataset(text string) error {
	var described rawDataset
	if err := json.Unmarshal([]byte(text), &described); err != nil {
		return err
	}
	file, err := os.Open(s.path(filepath.Base(described.File)))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	info := hdf5.Info{Name: described.Name, Type: described.Type, Shape: described.Shape, Unit: described.Unit}
	var d hdf5.Dataset
	if info.Type == hdf5.String {
		err = json.NewDecoder(file).Decode(&described.Texts)
		d = hdf5.NewDataset(info, described.Texts)
	} else {
		d, err = hdf5.ReadDataset(s, info, file)
	}
	if err != nil {
		return err
	}
	return s.made.add(d)
}
