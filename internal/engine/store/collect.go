package store

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
)

// Garbage is a file that nothing needs.
type Garbage struct {
	Path  string
	Bytes int64
	What  string // the step and workflow that made it, or what else it is
}

// Planner returns the keys that a workflow would ask for now, with the given overrides.
type Planner func(workflow string, overrides []string) ([]Key, error)

// Collect removes the results and checkpoints that no workflow needs, and returns
// them; a dry run only returns them. A workflow needs what it last used, as written
// and with overrides; what its runs in progress use; and what plan says. Runs wait
// while it works.
func (s *Store) Collect(plan Planner, dryRun bool) ([]Garbage, error) {
	if _, err := os.Stat(s.path("format")); err != nil {
		return nil, nil // no store, no garbage
	}
	lock := s.collectorLock()
	if err := lock.Lock(); err != nil {
		return nil, fmt.Errorf("the cache cannot be locked, so nothing was removed: %w", err)
	}
	defer lock.Unlock() //nolint:errcheck // the lock also goes with the process
	needed, busy, err := s.mark(plan)
	if err != nil {
		return nil, err
	}
	var garbage []Garbage
	for _, folder := range []string{objects, checkpoints, locks, memos, logs} {
		entries, err := s.list(folder)
		if err != nil {
			return garbage, err
		}
		for _, entry := range entries {
			key, rest, ours := cutKey(entry.Name())
			info, err := entry.Info()
			if !ours || err != nil || busy[key] || needed[key] && rest == "h5" {
				continue
			}
			path := s.path(folder, entry.Name())
			if folder == objects || folder == checkpoints {
				garbage = append(garbage, Garbage{path, info.Size(), s.describe(folder, key, rest)})
			}
			if dryRun {
				continue
			}
			if err := os.Remove(path); err != nil {
				return garbage, err
			}
		}
	}
	if dryRun {
		return garbage, nil
	}
	if !slices.Contains(slices.Collect(maps.Values(busy)), true) {
		if err := s.emptyWorkshops(); err != nil {
			return garbage, err
		}
	}
	return garbage, s.dropNotes(needed)
}

// emptyWorkshops removes what kinds have made to save work. No step may be running.
func (s *Store) emptyWorkshops() error {
	entries, err := s.list(workshops)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(s.path(workshops, entry.Name())))
	}
	return err
}

func (s *Store) describe(folder string, key Key, rest string) string {
	if rest != "h5" {
		return "an unfinished write"
	}
	if folder == checkpoints {
		return "a checkpoint"
	}
	result, err := s.Get(key)
	if err != nil {
		return "an unreadable result"
	}
	return fmt.Sprintf("%s of %s", result.Made.Step, result.Made.Workflow)
}

// mark returns the keys that are needed, and those that a live run may be writing.
func (s *Store) mark(plan Planner) (needed, busy map[Key]bool, err error) {
	needed, busy = map[Key]bool{}, map[Key]bool{}
	var requests []journalHead
	runs, err := s.readJournals("")
	if err != nil {
		return nil, nil, err
	}
	for _, run := range runs {
		requests = append(requests, run.journalHead, journalHead{Workflow: run.Workflow})
		for _, key := range run.keys {
			needed[key], busy[key] = true, busy[key] || run.alive
		}
	}
	noted, err := s.Usages()
	if err != nil {
		return nil, nil, fmt.Errorf("nothing was removed: %w", err)
	}
	for _, u := range noted {
		requests = append(requests, journalHead{Workflow: u.Workflow}, journalHead{u.Workflow, u.Overrides})
		for _, key := range slices.Concat(slices.Collect(maps.Values(u.Written)), slices.Collect(maps.Values(u.Overridden)), u.Unfinished) {
			needed[key] = true
		}
	}
	planned := map[string]bool{}
	for _, request := range requests {
		if request.Workflow == "" || planned[fmt.Sprintf("%q", request)] {
			continue
		}
		planned[fmt.Sprintf("%q", request)] = true
		keys, err := plan(request.Workflow, request.Overrides)
		if err != nil {
			return nil, nil, err
		}
		for _, key := range keys {
			needed[key] = true
		}
	}
	return needed, busy, nil
}
