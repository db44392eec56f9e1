package zeromode

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// Course is what a committee is to learn, and how.
type Course struct {
	Lattice  lattice.Lattice
	Delta    float64
	Contests []Contest
	Images   [][]float64
	Classes  []int  // of each image
	Recipe   Recipe // of every member, without patience
}

// CommitteeState is all that a [CommitteeTrainer] has learnt. One that is given a
// saved state goes on to the same bits.
type CommitteeState struct {
	Transforms [][]float64 // of the finished members
	Costs      [][]float64 // [finished member][epoch]
	Member     State       // of the next one; zero before its first step
}

// CommitteeTrainer trains one binary classifier after another, a batch at a time.
type CommitteeTrainer struct {
	State CommitteeState

	course  Course
	backend string
	member  *Trainer
}

// NewCommitteeTrainer prepares a course. Close the trainer after use.
func NewCommitteeTrainer(backend string, course Course) (*CommitteeTrainer, error) {
	if len(course.Images) == 0 || len(course.Images) != len(course.Classes) {
		return nil, fmt.Errorf("there are %d images and %d classes: it takes some images, each with a class", len(course.Images), len(course.Classes))
	}
	if course.Recipe.Epochs < 1 {
		return nil, errors.New("training needs at least one epoch")
	}
	return &CommitteeTrainer{course: course, backend: backend}, course.Lattice.Check()
}

// Close frees the compiled loss.
func (t *CommitteeTrainer) Close() {
	if t.member != nil {
		t.member.Close()
		t.member = nil
	}
}

// Progress counts the epochs that are done, and those of all the members.
func (t *CommitteeTrainer) Progress() (done, total int) {
	epochs := t.course.Recipe.Epochs
	return len(t.State.Transforms)*epochs + len(t.State.Member.History.Cost), len(t.course.Contests) * epochs
}

// Costs lists the cost of each finished epoch, member after member.
func (t *CommitteeTrainer) Costs() []float64 {
	return append(slices.Concat(t.State.Costs...), t.State.Member.History.Cost...)
}

// Done reports whether every member is trained.
func (t *CommitteeTrainer) Done() bool { return len(t.State.Transforms) == len(t.course.Contests) }

// Step is [Trainer.Step] for the member whose turn it is.
func (t *CommitteeTrainer) Step(ctx context.Context) error {
	s := &t.State
	if t.member == nil {
		if err := t.enrol(len(s.Transforms)); err != nil {
			return err
		}
	}
	if err := t.member.Step(ctx); err != nil {
		return err
	}
	if s.Member = t.member.State; t.member.Done() {
		s.Transforms, s.Costs = append(s.Transforms, s.Member.Transform), append(s.Costs, s.Member.History.Cost)
		s.Member = State{}
		t.Close()
	}
	return nil
}

// enrol starts a member with a seed of its own, or takes it up where the state left it.
func (t *CommitteeTrainer) enrol(member int) (err error) {
	c, recipe := t.course, t.course.Recipe
	recipe.Seed = stream(recipe.Seed, memberStream, member).Int()
	examples := c.Contests[member].examples(c.Images, c.Classes)
	if len(examples.Images) == 0 {
		return fmt.Errorf("contest %d has no images: leave it out", member)
	}
	start := Classifier{c.Lattice, c.Delta, examples.FirstTransform(c.Lattice.Cavities(), recipe.Seed)}
	t.member, err = NewTrainer(t.backend, start, examples, Examples{}, recipe)
	if err == nil && len(t.State.Member.Transform) > 0 {
		t.member.State = t.State.Member
	}
	return err
}

// Committee returns the members that are finished.
func (t *CommitteeTrainer) Committee() Committee {
	c := t.course
	committee := Committee{Contests: c.Contests[:len(t.State.Transforms)]}
	for _, entries := range t.State.Transforms {
		transform := mat.NewDense(c.Lattice.Cavities(), len(c.Images[0]), slices.Clone(entries))
		committee.Members = append(committee.Members, Classifier{c.Lattice, c.Delta, transform})
	}
	return committee
}
