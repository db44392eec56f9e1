package publish

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// Owner tells a workflow from others of the same name.
type Owner struct {
	// File is the path from the output folder to the workflow, so that the two can move together.
	// It is empty for a workflow that is shipped or built in Go.
	File string `json:"file"`
	// Text is the hash of the workflow as written.
	Text string `json:"text"`
}

// is reports whether two owners are one workflow. An unedited copy of a shipped workflow is that workflow.
func (o Owner) is(other Owner) bool {
	if o.File == other.File {
		return true
	}
	return (o.File == "" || other.File == "") && o.Text == other.Text
}

// published is a file that an earlier run put in the output folder.
type published struct {
	Step     string      `json:"step"`
	Version  string      `json:"version"`
	Sum      string      `json:"sha256"`
	Stamp    store.Stamp `json:"stamp"`
	Outdated bool        `json:"outdated,omitempty"` // it has been moved to the folder of outdated files
}

// ledger tells one workflow's files in an output folder from all others, and which of them are up to date.
type ledger struct {
	Owner *Owner               `json:"owner"` // nil where there is no ledger, or one of release 0.1.0
	Files map[string]published `json:"files"`

	path string
}

// readLedger takes a ledger that is missing or unreadable as empty. Files are then compared by content.
func readLedger(dir, label string) ledger {
	l := ledger{Files: map[string]published{}, path: filepath.Join(dir, "."+label+".outputs.json")}
	text, _ := os.ReadFile(l.path)
	var stored ledger
	if json.Unmarshal(text, &stored) == nil && stored.Owner != nil && stored.Files != nil {
		l.Owner, l.Files = stored.Owner, stored.Files
		return l
	}
	var files map[string]published // all that release 0.1.0 wrote
	if json.Unmarshal(text, &files) == nil && files != nil {
		l.Files = files
	}
	return l
}

// ledgerOf returns a workflow's ledger. Namesakes that are sent to one folder have one each.
func ledgerOf(dir, name string, owner Owner) ledger {
	l := readLedger(dir, name)
	if l.Owner != nil && !l.Owner.is(owner) {
		return readLedger(dir, name+"~"+store.Sum([]byte(owner.File))[:8])
	}
	return l
}

func (l ledger) write(owner Owner) error {
	if l.Owner != nil && owner.File == "" {
		owner.File = l.Owner.File // a copy keeps its folder when the shipped workflow runs there
	}
	l.Owner = &owner
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return atomicfile.Replace(l.path, text)
}

// Claim says whether dir holds the outputs of a workflow of this name, and if so, whether they are the owner's.
func Claim(dir, name string, owner Owner) (claimed, own bool) {
	found := readLedger(dir, name).Owner
	return found != nil, found != nil && found.is(owner)
}
