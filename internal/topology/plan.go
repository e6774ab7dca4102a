package topology

import (
	"fmt"
	"slices"
)

// Action is what an edit or a step does.
type Action string

// The actions. RabbitMQ changes nothing in place, so a step that changes an object deletes it and creates it again.
const (
	Create Action = "create"
	Change Action = "change"
	Delete Action = "delete"
)

// Step is one thing to do to a broker.
type Step struct {
	Action Action
	Object *Object
}

// Destroys reports whether the step deletes a queue or an exchange.
func (s Step) Destroys() bool { return s.Action != Create && s.Object.Kind != Binding }

// Plan is steps in the order in which to take them: all that is new is in place before anything is deleted.
type Plan []Step

// NewPlan returns the steps that make the broker agree with the record on the keys. It adds what those need:
// a missing vhost, the missing ends of a binding, and an object's bindings, which go whenever it is deleted.
func NewPlan(record Set, broker *Broker, keys []Key) Plan {
	live, steps := broker.Objects, map[Key]Step{}
	create := func(o *Object) {
		if steps[o.Key()] = (Step{Create, o}); !broker.VHosts[o.VHost] {
			vhost := &Object{Kind: VHost, VHost: o.VHost, Name: o.VHost}
			steps[vhost.Key()] = Step{Create, vhost}
		}
	}
	chosen := make(map[Key]bool, len(keys))
	for _, key := range keys {
		chosen[key] = true
		switch recorded, actual := record[key], live[key]; {
		case recorded == nil && actual != nil && !key.permanent():
			steps[key] = Step{Delete, actual}
		case recorded != nil && actual == nil:
			create(recorded)
		case Fields(recorded, actual) != nil:
			steps[key] = Step{Change, recorded}
		}
	}
	for key, o := range record {
		if ends := key.Ends(); key.Kind == Binding && (chosen[ends[0]] || chosen[ends[1]]) && live[key] == nil {
			create(o)
		}
	}
	endIs := func(key Key, action Action) bool {
		ends := key.Ends()
		return key.Kind == Binding && key.Name != "" && (steps[ends[0]].Action == action || steps[ends[1]].Action == action)
	}
	for key, o := range live {
		switch {
		case !endIs(key, Change):
		case record[key] != nil:
			create(o)
		case steps[key].Action == "" && !endIs(key, Delete) && rebindable(key, live):
			create(o) // it is not this plan's to drop
		}
	}
	for key, step := range steps {
		if key.Kind == Binding && step.Action == Create {
			for _, end := range key.Ends() {
				if record[end] != nil && live[end] == nil {
					create(record[end])
				}
			}
		}
	}

	plan := make(Plan, 0, len(steps))
	for key, step := range steps {
		if !key.permanent() || step.Action != Create { // it comes with its vhost
			plan = append(plan, step)
		}
	}
	slices.SortFunc(plan, func(a, b Step) int {
		order := a.Object.Key().Compare(b.Object.Key())
		switch {
		case a.Action == Delete && b.Action == Delete:
			return -order
		case a.Action == Delete:
			return 1
		case b.Action == Delete:
			return -1
		}
		return order
	})
	return plan
}

// rebindable reports whether anyone but the queue's own connection can make the binding again.
func rebindable(binding Key, live Set) bool {
	destination := binding.Ends()[1]
	return destination.permanent() || live[destination] != nil && !live[destination].Exclusive
}

// Confirmations returns, for each object that the plan destroys, the word that confirms this: its name, or
// kind:vhost:name if the plan destroys another of that name.
//
// Every such step needs one. The broker's counts of messages and consumers are seconds old, and its own
// if-empty does not hold for streams or unacknowledged messages, so no queue is known to be safe to delete.
func (p Plan) Confirmations() map[Key]string {
	uses, words := map[string]int{}, map[Key]string{}
	for _, step := range p {
		if step.Destroys() {
			uses[step.Object.Name]++
			words[step.Object.Key()] = step.Object.Name
		}
	}
	for key, word := range words {
		if uses[word] > 1 {
			words[key] = key.fullName()
		}
	}
	return words
}

func (k Key) fullName() string { return fmt.Sprintf("%s:%s:%s", k.Kind, k.VHost, k.Name) }

// Confirm returns the full names of what the plan destroys, which confirm just those objects in any later
// plan, and the words that are needed and were not given.
func (p Plan) Confirm(given []string) (confirmed, lacking []string) {
	has := map[string]bool{}
	for _, word := range given {
		has[word] = true
	}
	for key, word := range p.Confirmations() {
		if has[word] || has[key.fullName()] {
			confirmed = append(confirmed, key.fullName())
		} else {
			lacking = append(lacking, word)
		}
	}
	slices.Sort(lacking)
	return confirmed, lacking
}
