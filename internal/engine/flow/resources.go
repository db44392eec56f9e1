package flow

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/field"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// Resources are what a step asks of a cluster. They are no part of its key.
// A zero value leaves the choice to the cluster.
type Resources struct {
	CPUs       int       `name:"cpus" min:"1" max:"65536"`
	Memory     Mebibytes // for the whole job
	Time       Limit
	GPUs       GPUs `name:"gpus"`
	Partition  string
	Account    string
	QOS        string
	Constraint string
	Bundle     int  `min:"1" max:"100000"` // points of a sweep in one job
	Local      bool // the step stays on the submitting machine
}

// Mebibytes is an amount of memory, written as 500M or 1.5G.
type Mebibytes int64

// UnmarshalYAML needs a unit, since Slurm's M and a user's G are equally likely meanings of none.
func (m *Mebibytes) UnmarshalYAML(node *yaml.Node) error {
	if match := regexp.MustCompile(`^(\d{1,7}(?:\.\d+)?) ?([MGT])(?:I?B)?$`).FindStringSubmatch(strings.ToUpper(node.Value)); match != nil {
		amount, _ := strconv.ParseFloat(match[1], 64)
		*m = Mebibytes(math.Ceil(math.Ldexp(amount, 10*strings.Index("MGT", match[2]))))
	}
	if *m == 0 {
		return errors.New("write an amount above zero with its unit, such as 500M or 4G")
	}
	return nil
}

// Limit is how long a job may run, written as 90m, 1h30m, 2d, or as Slurm's 1:30:00 and 2-00:00:00.
type Limit time.Duration

// UnmarshalYAML refuses 90 and 1:30, which people and Slurm read differently.
func (l *Limit) UnmarshalYAML(node *yaml.Node) error {
	for _, form := range []string{`^(?:(\d{1,4})d)?(?:(\d{1,5})h)?(?:(\d{1,7})m)?(?:(\d{1,8})s)?$`, `^(?:(\d{1,4})-)?(\d{1,5}):([0-5]\d):([0-5]\d)$`} {
		match := regexp.MustCompile(form).FindStringSubmatch(node.Value)
		for i := 1; i < len(match); i++ {
			count, _ := strconv.Atoi(match[i]) // a part that is left out is 0
			*l += Limit(time.Duration(count) * []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}[i-1])
		}
	}
	if *l == 0 {
		return errors.New("write a time above zero, such as 90m, 1h30m, 2d or 1:30:00")
	}
	return nil
}

// GPUs is a number of cards, perhaps of one model: "2" or "a100:2". It is empty for none.
type GPUs string

// UnmarshalYAML takes 0 too, so that a step can do without its workflow's cards.
func (g *GPUs) UnmarshalYAML(node *yaml.Node) error {
	if node.Value == "0" {
		return nil
	}
	if !regexp.MustCompile(`^([\w.+-]+:)?[1-9]\d{0,3}$`).MatchString(node.Value) {
		return errors.New("write a number, or a model and a number as in a100:2")
	}
	*g = GPUs(node.Value)
	return nil
}

// resourceParams lets resources be read, checked and described as parameters are.
var resourceParams = sync.OnceValue(func() (params []*param) {
	for _, f := range field.List(reflect.TypeFor[Resources]()) {
		p, _ := newParam(f) // their tags are sound
		params = append(params, p)
	}
	return params
})

// apply sets one resource.
func (r *Resources) apply(s setting) error {
	all := reflect.ValueOf(r).Elem()
	i := slices.IndexFunc(resourceParams(), func(p *param) bool { return p.Key == s.param.text })
	if i < 0 {
		return fmt.Errorf("unknown resource %q%s", s.param.text, hint(s.param.text, keys(field.List(all.Type()))))
	}
	p := resourceParams()[i]
	all.FieldByIndex(p.Index).SetZero()
	if s.value.Kind != yaml.ScalarNode {
		return fmt.Errorf("resource %q takes one value", p.Key)
	}
	if err := p.set(all, &s); err != nil {
		return fmt.Errorf("resource %q %w", p.Key, err)
	}
	return nil
}

// resources checks a mapping of resources.
func (p *parser) resources(node *yaml.Node, about string) (settings []setting) {
	for _, e := range p.entries(node, about+"resources", "{cpus: 4}") {
		settings = append(settings, setting{param: e.key, value: e.value})
		if err := new(Resources).apply(settings[len(settings)-1]); err != nil {
			p.problems.add(e.key.place, "%s%v", about, err)
		}
	}
	return settings
}

// setResource adds an override to the resources of a step or a workflow.
func setResource(resources *[]setting, s setting) error {
	if err := new(Resources).apply(s); err != nil {
		return problem(s.param.place, "%v", err)
	}
	*resources = append(*resources, s)
	return nil
}

// resources returns what a node asks for: its step's own choices, over its workflow's.
func (g *Graph) resources(n *Node) Resources {
	r := Resources{Local: n.kind.Placement == task.Light && len(n.step.resources) == 0}
	for _, s := range slices.Concat(n.step.scope.allResources(), n.step.resources) {
		_ = r.apply(s) // it was checked when it was read
	}
	const long = 10 * time.Minute
	if r.Bundle == 0 && time.Duration(r.Time) > long && slices.ContainsFunc(n.step.resources, func(s setting) bool { return s.param.text == "time" }) {
		r.Bundle = 1 // the step says that its points are not small
	}
	r.Local = r.Local || n.kind.Placement == task.Attached || n.measures()
	return r
}

func resourcesSchema() object {
	properties := object{}
	for _, p := range resourceParams() {
		properties[p.Key] = orShared(p.schema(p.Type))
	}
	return closed(properties)
}
