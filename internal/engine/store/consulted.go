package store

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/laseflow/laseflow/internal/atomicfile"
)

// Consulted returns what NoteConsulted was last given for a recipe in a workflow's folder, or nil.
// It is only a hint of which key to look up, so a lost or damaged note is a miss.
func (s *Store) Consulted(recipe Recipe, dir string) (records []string) {
	if text, err := os.ReadFile(s.consultedPath(recipe, dir)); err == nil {
		_ = json.Unmarshal(text, &records)
	}
	return records
}

// NoteConsulted notes which measurements a step read. That is known only once it has run.
func (s *Store) NoteConsulted(recipe Recipe, dir string, records []string) error {
	text, err := json.Marshal(records)
	if err != nil {
		return err
	}
	return atomicfile.Replace(s.consultedPath(recipe, dir), text)
}

func (s *Store) consultedPath(recipe Recipe, dir string) string {
	recipe.Records = nil
	place, _ := filepath.Rel(resolved(s.dir), resolved(dir)) // so that the two can move together
	return s.path(consulted, Sum([]byte(recipe.Key().String()+place)))
}

// resolved is the absolute path of a folder, with its links followed if it exists.
func resolved(dir string) string {
	dir, _ = filepath.Abs(dir)
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		return target
	}
	return dir
}
