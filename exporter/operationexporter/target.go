package operationexporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/action"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/registry"
	"github.com/otelcol-reflex/reflex/probe"
)

const maxBatch = 256

type target struct {
	config    *Config
	telemetry component.TelemetrySettings
	lanes     *lanes
}

// callee is what the call argument of an action names.
type callee struct {
	probe     *probe.Description
	operation *probe.Operation
}

// resolve finds an operation: of a probe that is here or in the catalog, else of its type's defaults.
func (t *target) resolve(arguments map[string]epl.Value) (callee, error) {
	call := arguments["call"].Str()
	dot := strings.LastIndexByte(call, '.')
	var id component.ID
	if dot < 0 || id.UnmarshalText([]byte(call[:dot])) != nil {
		return callee{}, errors.New("call must name a probe and its operation, as in call='job_probe.cancel'")
	}
	description := registry.Probes()[id.String()]
	if description == nil {
		built, err := probe.Build(id, nil, t.telemetry)
		if err != nil {
			return callee{}, fmt.Errorf("%w; a probe that only agents run is described by its settings in probe_platform::catalog", err)
		}
		description = built.Description()
	}
	operation, err := description.Operation(call[dot+1:])
	return callee{description, operation}, err
}

func (t *target) Parameters(arguments map[string]epl.Value, _ []string) ([]registry.Parameter, error) {
	c, err := t.resolve(arguments)
	if err != nil {
		return nil, err
	}
	parameters := []registry.Parameter{
		{Name: "call", Doc: "The probe and its operation", Type: probe.String.EPL(), Required: true, Fixed: true},
		{Name: "node", Doc: "Where it runs; without it, on this node", Type: probe.String.EPL()},
	}
	for _, p := range c.operation.Parameters {
		if value, given := arguments[p.Name]; given && !value.IsNull() {
			if _, err := p.Type.Convert(value); err != nil {
				return nil, fmt.Errorf("%s: %w", p.Name, err)
			}
		}
		parameters = append(parameters, registry.Parameter{Name: p.Name, Doc: p.Doc, Type: p.Type.EPL(), Required: p.Required})
	}
	return parameters, nil
}

func (t *target) Open(ctx context.Context, host component.Host, state storage.Client) (err error) {
	platform := probe.FindPlatform(host)
	if platform == nil {
		return errors.New("the operation exporter needs probe_platform in service::extensions")
	}
	t.lanes, err = openLanes(ctx, platform, state, t.telemetry.Logger)
	return err
}

func (t *target) Close() error {
	t.lanes.close()
	return nil
}

func (*target) MaxBatch() int { return maxBatch }

// Send hands operations to their nodes' lanes, so that a node that is away holds up no other.
func (t *target) Send(ctx context.Context, batch []match.Delivery) (int, error) {
	var tasks []*task
	for _, d := range batch {
		if d.State != epl.Resolved {
			if task := t.plan(d); t.lanes.rounds.admit(task, d) {
				tasks = append(tasks, task)
			}
		}
	}
	return len(batch), t.lanes.add(ctx, tasks)
}

// plan turns a delivery into a task. One that must not run has its verdict already.
func (t *target) plan(d match.Delivery) *task {
	planned := &task{Rule: d.Name, Request: probe.Request{
		Caller: "rule " + d.Name, Key: d.Key(), Arguments: map[string]any{},
		Issued: d.Time, Expires: d.Time.Add(t.config.ExpireAfter), Timeout: t.config.Timeout,
	}}
	request := &planned.Request
	c, err := t.resolve(action.Arguments(d))
	if err != nil {
		return planned.refuse(probe.NotFound, "%v", err)
	}
	request.Probe, request.Operation, planned.callee = c.probe.ID, c.operation.Name, c
	if node, named := d.Param("node"); named {
		if node.IsNull() || node.String() == "" { // to run it here instead would hit the wrong machine
			return planned.refuse(probe.Invalid, "the match's node is null or empty")
		}
		request.Node = strings.Clone(node.String())
	}
	for _, parameter := range c.operation.Parameters {
		if value, _ := d.Param(parameter.Name); !value.IsNull() {
			if !portable(value) {
				return planned.refuse(probe.Invalid, "%s is not a finite number", parameter.Name)
			}
			if request.Arguments[parameter.Name] = value.Any(); value.Kind() == epl.KindInt && math.Abs(value.Number()) >= 1<<53 {
				request.Arguments[parameter.Name] = value.String() // as a JSON number it would be rounded
			}
		}
	}
	if d.Refilling && c.operation.Changes {
		return planned.refuse(probe.Withheld, "the rule has shed state, and its windows have not refilled")
	}
	return planned
}

// portable reports whether JSON can hold a value.
func portable(value epl.Value) bool { return probe.ResultOf(value.Any(), nil).Status == probe.OK }

func (t *target) Describe(d match.Delivery) (string, error) {
	if d.State == epl.Resolved {
		return "do nothing, since the alert is resolved", nil
	}
	planned := t.plan(d)
	if planned.Verdict != nil {
		return "", errors.New(planned.Verdict.Error)
	}
	request := planned.Request
	return fmt.Sprintf("call %s on %s with %s", planned.call(), cmp.Or(request.Node, "this node"), probe.Text(request.Arguments)), nil
}
