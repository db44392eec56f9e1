package store

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/laseflow/laseflow/internal/atomicfile"
)

// Some of what a step depends on is known only once it has run: the records that it read, and what
// its program used. The store notes their names under the rest of the recipe. A later request finds
// what those names hold now, and so the key to look up. A note is only a hint, so a lost one is a miss.

// Consulted returns the lists of names that were noted for a recipe, the newest first.
// A note holds for the workflows in one folder or, where dir is empty, for all.
func (s *Store) Consulted(recipe Recipe, dir string) (lists [][]string) {
	if text, err := os.ReadFile(s.consultedPath(recipe, dir)); err == nil && json.Unmarshal(text, &lists) != nil {
		return nil
	}
	return lists
}

// NoteConsulted notes the names of what a step read. A few earlier lists stay, so that an edit which is undone runs nothing.
func (s *Store) NoteConsulted(recipe Recipe, dir string, names []string) error {
	const mostLists = 8
	earlier := slices.DeleteFunc(s.Consulted(recipe, dir), func(list []string) bool { return slices.Equal(list, names) })
	text, err := json.Marshal(append([][]string{names}, earlier[:min(len(earlier), mostLists-1)]...))
	if err != nil {
		return err
	}
	return atomicfile.Replace(s.consultedPath(recipe, dir), text)
}

func (s *Store) consultedPath(recipe Recipe, dir string) string {
	if dir == "" {
		return s.path(consulted, recipe.Asked().String()+"."+everywhere)
	}
	place, _ := filepath.Rel(resolved(s.dir), resolved(dir)) // so that the two can move together
	return s.path(consulted, Sum([]byte(recipe.Asked().String()+place)))
}

// everywhere ends the name of a note that holds for all folders.
const everywhere = "all"

// dropNotes removes those of such notes that lead to no needed result.
func (s *Store) dropNotes(needed map[Key]bool) error {
	entries, err := s.list(consulted)
	unneeded := map[Key]string{}
	for _, entry := range entries {
		if asked, rest, ours := cutKey(entry.Name()); ours && rest == everywhere && !needed[asked] {
			unneeded[asked] = entry.Name()
		}
	}
	for key := range needed {
		if len(unneeded) == 0 {
			break
		}
		if result, err := s.Get(key); err == nil {
			delete(unneeded, result.Recipe.Asked())
		}
	}
	for _, name := range unneeded {
		err = errors.Join(err, os.Remove(s.path(consulted, name)))
	}
	return err
}

// resolved is the absolute path of a folder, with its links followed if it exists.
func resolved(dir string) string {
	dir, _ = filepath.Abs(dir)
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		return target
	}
	return dir
}

func (s *Store) forwardPath(key Key) string { return s.path(memos, key.String()+".forward") }

// Forward tells whoever sent a job under one key that its result lies under another.
func (s *Store) Forward(sent, stored Key) error {
	return atomicfile.Replace(s.forwardPath(sent), []byte(stored.String()))
}

// Unforward forgets an earlier job's answer. Call it before a job is sent.
func (s *Store) Unforward(sent Key) { _ = os.Remove(s.forwardPath(sent)) }

// Answer gets the result of a job that was sent under a key.
func (s *Store) Answer(sent Key) (Result, error) {
	var stored Key
	if text, err := os.ReadFile(s.forwardPath(sent)); err == nil && stored.UnmarshalText(text) == nil {
		return s.Get(stored)
	}
	return s.Get(sent)
}
