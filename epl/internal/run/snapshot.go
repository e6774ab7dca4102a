package run

import (
	"maps"
	"slices"
	"strconv"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/state"
)

// Image is a copy of an engine's state. Its fields, and those of the types in it, are a stored format.
type Image struct {
	Now    int64
	Epochs uint64
	Units  []*UnitImage
}

// UnitImage is the state of the rules that share one.
type UnitImage struct {
	Version string
	Rules   []RuleImage
	History history
	State   *state.Image
}

// RuleImage is what numbers a rule's matches.
type RuleImage struct {
	Name, Version string
	Serial, Epoch uint64
}

// Image copies the state. It must not be called from a listener.
func (e *Engine) Image() *Image {
	image := &Image{Now: e.Clock.Now, Epochs: e.epochs}
	for _, u := range e.units {
		saved := &UnitImage{Version: u.version(), History: u.history, State: u.store.Image()}
		saved.History.NoticeAfter = maps.Clone(u.NoticeAfter)
		for _, s := range u.statements {
			saved.Rules = append(saved.Rules, RuleImage{s.spec.Name, s.spec.Version, s.serial, s.epoch})
		}
		image.Units = append(image.Units, saved)
	}
	return image
}

// Restore gives each rule the state of one with its version, and if it can its name. It returns, for each
// statement that it has restored, the name that the state was saved under. Start starts the others.
func (e *Engine) Restore(image *Image) map[*ir.Statement]string {
	e.epochs = image.Epochs
	byVersion, restored := map[string][]*UnitImage{}, map[*ir.Statement]string{}
	for _, saved := range image.Units {
		byVersion[saved.Version] = append(byVersion[saved.Version], saved)
	}
	for _, sameName := range []bool{true, false} {
		for _, u := range e.units {
			candidates := byVersion[u.version()]
			i := slices.IndexFunc(candidates, func(saved *UnitImage) bool { return !sameName || saved.Rules[0].Name == u.statements[0].spec.Name })
			if u.started || i < 0 {
				continue
			}
			saved := candidates[i]
			if byVersion[u.version()] = slices.Delete(candidates, i, i+1); u.restore(saved) {
				for j, s := range u.statements {
					s.serial, s.epoch, restored[s.spec] = saved.Rules[j].Serial, saved.Rules[j].Epoch, saved.Rules[j].Name
				}
			}
		}
	}
	for _, s := range e.program.Statements {
		if _, ok := restored[s]; ok && s.Store != nil && !e.statements[s.Index].unit.elsewhere {
			e.stores[s.Store].fillNewIndexes()
		}
	}
	return restored
}

// version keeps one partition's state from being taken for another's.
func (u *unit) version() string {
	if index := u.engine.Share.Index; index > 0 {
		return u.spec.Version + "/" + strconv.Itoa(index)
	}
	return u.spec.Version
}

func (u *unit) restore(saved *UnitImage) bool {
	if len(saved.Rules) != len(u.statements) || u.store.Restore(saved.State) != nil {
		return false
	}
	u.started, u.history = true, saved.History
	u.root.Enter(1)
	u.engine.waking.requeue(u)
	return true
}

// Resolve resolves a rule's firing alerts, as it is about to be dropped.
func (e *Engine) Resolve(spec *ir.Statement, reason string) {
	if spec.Query == nil || spec.Query.Alert == nil || e.statements[spec.Index].unit.elsewhere {
		return
	}
	s := e.statements[spec.Index]
	e.begin()
	s.unit.guarded(func() {
		s.unit.eachPartition(func() {
			for _, res := range s.results {
				res.Resolve(reason)
			}
		})
	})
	e.cascade = cascade{} // what it inserted has no rules left to go to
}
