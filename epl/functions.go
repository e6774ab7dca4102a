package epl

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/otelcol-reflex/reflex/epl/internal/aggregate"
	"github.com/otelcol-reflex/reflex/epl/internal/builtin"
	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/value"
)

// WithFunction lets rules call fn, an ordinary Go function with one result and perhaps an error after it.
//
// Its parameters and result may be booleans, numbers, strings, time.Time and time.Duration (as milliseconds),
// Value, any, and slices, maps, structs and pointers of those. A pointer, slice, map, Value or any can take null;
// null for another parameter makes the call null without calling fn. So does an error or a panic in fn.
//
// Arguments are copies, which fn may keep. Engines that share a program may call fn at the same time.
// It is never called while compiling, and how often it is called for one event is not defined.
func WithFunction(name string, fn any) Option {
	return register(name, func(o *options, key string) (err error) {
		o.Functions[key], err = newFunction(name, reflect.ValueOf(fn))
		return err
	})
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// register adds a function or an aggregate under a name, in any case. The last to be given a name has it.
func register(name string, add func(o *options, key string) error) Option {
	return func(o *options) error {
		key := strings.ToLower(name)
		if !plainName.MatchString(name) {
			return fmt.Errorf("registering %q: a name is letters, digits and underscores", name)
		} else if aggregate.Lookup(key) != nil {
			return fmt.Errorf("registering %s: a built-in aggregate has that name", name)
		}
		delete(o.Functions, key)
		delete(o.Aggregates, key)
		if err := add(o, key); err != nil {
			return fmt.Errorf("registering %s: %w", name, err)
		}
		return nil
	}
}

func newFunction(name string, fn reflect.Value) (*builtin.Function, error) {
	if fn.Kind() != reflect.Func || fn.IsNil() {
		return nil, errors.New("it is not a function")
	}
	t := fn.Type()
	if t.NumOut() != 1 && (t.NumOut() != 2 || t.Out(1) != reflect.TypeFor[error]()) {
		return nil, errors.New("it must return one value, or a value and an error")
	}
	result, err := goTypeOf(t.Out(0), 0)
	if err != nil {
		return nil, err
	}
	f := &builtin.Function{Name: name, Variadic: t.IsVariadic(), Result: result.Type}
	params := make([]*goType, t.NumIn())
	for i := range params {
		in := t.In(i)
		if f.Variadic && i == len(params)-1 {
			in = in.Elem()
		}
		if params[i], err = goTypeOf(in, 0); err != nil {
			return nil, err
		}
		f.Params = append(f.Params, params[i].Type)
	}
	f.Bind = func(c builtin.Call) (builtin.Eval, error) { return bindFunction(fn, params, result, c.Args), nil }
	return f, nil
}

func bindFunction(fn reflect.Value, params []*goType, result *goType, args []builtin.Arg) builtin.Eval {
	param := func(i int) *goType { return params[min(i, len(params)-1)] }
	in := make([]reflect.Value, len(args))
	for i := range in {
		in[i] = reflect.New(param(i).reflected).Elem()
	}
	call := func() Value {
		if out := fn.Call(in); len(out) == 1 || out[1].IsNil() {
			return result.value(out[0])
		}
		return Value{}
	}
	return func() Value {
		for i, arg := range args {
			if in[i].SetZero(); !param(i).fill(in[i], arg.Eval()) {
				return Value{}
			}
		}
		return guarded(Value{}, call)
	}
}

// guarded runs a program's own code, whose panic must not stop the engine.
func guarded(otherwise Value, run func() Value) (result Value) {
	result = otherwise
	defer func() { _ = recover() }()
	return run()
}

// Aggregate is an aggregate function. Each group has a State, which starts as the zero value.
//
// The engine stores a State as data between calls, so it is saved, restored and limited with the rest.
// Keep it small: each call copies it. State, In and Out may be any of the types that WithFunction takes.
// If In is a struct, its fields are the aggregate's arguments, in order.
type Aggregate[State, In, Out any] struct {
	Enter  func(*State, In) // a row joins the group
	Leave  func(*State, In) // a row that joined it leaves
	Result func(State) Out
}

// WithAggregate lets rules use a wherever they can use sum or avg.
//
// A row with a null that In cannot take is left out. A panic in Enter or Leave leaves the state
// as it was, and one in Result gives null.
func WithAggregate[State, In, Out any](name string, a Aggregate[State, In, Out]) Option {
	return register(name, func(o *options, key string) (err error) {
		o.Aggregates[key], err = a.custom()
		return err
	})
}

func (a Aggregate[State, In, Out]) custom() (*ir.CustomAggregate, error) {
	state, stateErr := goTypeOf(reflect.TypeFor[State](), 0)
	in, inErr := goTypeOf(reflect.TypeFor[In](), 0)
	out, outErr := goTypeOf(reflect.TypeFor[Out](), 0)
	if err := errors.Join(stateErr, inErr, outErr); err != nil {
		return nil, err
	} else if a.Enter == nil || a.Leave == nil || a.Result == nil {
		return nil, errors.New("it needs Enter, Leave and Result")
	}
	custom, spread := &ir.CustomAggregate{Type: out.Type, Params: []*Type{in.Type}}, in.Kind == TypeEvent
	if spread {
		custom.Params = nil
		for _, field := range in.Fields {
			custom.Params = append(custom.Params, field.Type)
		}
	}
	// The state is held with its fields' names, so that a program may add or reorder them and still restore.
	load := func(held Value) *State {
		loaded, _ := state.convert(held)
		return loaded.Addr().Interface().(*State)
	}
	step := func(change func(*State, In)) func(Value, []Value) Value {
		return func(held Value, args []Value) Value {
			var row In
			arg := value.List(args)
			if !spread {
				arg = args[0]
			}
			if !in.fill(reflect.ValueOf(&row).Elem(), arg) {
				return held.Clone()
			}
			return guarded(held.Clone(), func() Value {
				s := load(held)
				change(s, row)
				return state.Export(state.value(reflect.ValueOf(s).Elem()))
			})
		}
	}
	custom.Enter, custom.Leave = step(a.Enter), step(a.Leave)
	custom.Result = func(held Value) Value {
		return guarded(Value{}, func() Value { return out.Export(out.value(reflect.ValueOf(a.Result(*load(held))))) })
	}
	return custom, nil
}
