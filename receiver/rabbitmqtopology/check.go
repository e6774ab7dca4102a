package rabbitmqtopology

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/topology"
	"github.com/otelcol-reflex/reflex/probe"
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology/internal/management"
	"github.com/otelcol-reflex/reflex/receiver/rabbitmqtopology/internal/record"
)

// sight is a cluster and its record at one time. It is not changed once it is shared.
type sight struct {
	time                 time.Time
	record               topology.Set
	broker               *topology.Broker
	recordErr, brokerErr error

	differences []topology.Difference
	bypasses    []topology.Bypass
	loads       map[topology.Key]topology.Load
}

func (s *sight) err() error { return cmp.Or(s.recordErr, s.brokerErr) }

// look reads the record and the broker, at once, and compares them. The scope adds to the record's own.
func (c *cluster) look(ctx context.Context, more management.Scope) *sight {
	s := &sight{time: c.Clock.Now()}
	scope := sync.OnceValue(func() management.Scope {
		s.record, s.recordErr = c.readRecord(ctx)
		return more.With(s.record)
	})
	go scope()
	s.broker, s.brokerErr = c.api.Read(ctx, scope)
	if scope(); s.brokerErr != nil {
		s.brokerErr = fmt.Errorf("the broker of %s cannot be read: %w", c.name, s.brokerErr)
	} else if s.recordErr == nil {
		s.differences = topology.Compare(s.record, s.broker.Objects, c.ignore)
		grants := slices.DeleteFunc(slices.Clone(s.broker.Grants), func(g topology.Grant) bool { return g.User == c.settings.Username })
		s.bypasses = topology.Bypasses(s.record, grants)
	}
	return s
}

// check looks, and publishes what it sees.
func (c *cluster) check(ctx context.Context) *sight {
	return c.publish(ctx, c.look(ctx, management.Scope{}))
}

// publish announces what is new in a sight, and makes it the latest.
func (c *cluster) publish(ctx context.Context, s *sight) *sight {
	if s.recordErr == nil {
		s.recordErr = c.update(ctx, func(tx *record.Tx) error { return c.report(tx, s) })
	}
	if ctx.Err() == nil { // to be stopped is no trouble of the broker's or the database's
		c.noteRecordTrouble(s.recordErr)
		s.loads = c.last.Load().loads
		c.last.Store(s)
	}
	return s
}

// report leaves alone the findings that the sight says nothing of: a broker that cannot be read resolves no drift.
func (c *cluster) report(tx *record.Tx, s *sight) error {
	var notices, drifts, bypasses []record.Finding
	if len(s.record) == 0 {
		notices = []record.Finding{{Digest: "no record", Properties: noticeEvent{
			Cluster: c.name, Message: fmt.Sprintf("%s has no record yet; make one with `reflex topology adopt %[1]s`", c.name),
		}}}
	}
	if err := cmp.Or(tx.Report("notice", noticeName, notices), c.reportTrouble(tx, "broker", s.brokerErr)); err != nil || s.brokerErr != nil {
		return err
	}
	for _, d := range s.differences {
		var fields []string
		for _, field := range topology.Fields(d.Recorded, d.Live) {
			fields = append(fields, field.Name)
		}
		line := d.Line()
		drifts = append(drifts, record.Finding{Digest: topology.Digest(d.Key, string(line.Change)), Properties: driftEvent{
			Cluster: c.name, VHost: line.VHost, Kind: string(line.Kind), Name: line.Name, Change: string(line.Change),
			Fields: strings.Join(fields, ","), Detail: line.Detail, ID: line.ID,
		}})
	}
	if err := tx.Report("drift", driftName, drifts); err != nil || s.broker.Grants == nil {
		return err
	}
	for _, b := range s.bypasses {
		bypasses = append(bypasses, record.Finding{Digest: topology.Digest(topology.Key{VHost: b.VHost}, b.User), Properties: bypassEvent{
			Cluster: c.name, VHost: b.VHost, User: b.User, Configure: b.Configure, Example: b.Example,
		}})
	}
	return tx.Report("bypass", bypassName, bypasses)
}

// reportTrouble says once that a part fails, however its error's text varies, and once that it works again.
func (c *cluster) reportTrouble(tx *record.Tx, part string, trouble error) error {
	var findings []record.Finding
	if trouble != nil {
		findings = []record.Finding{{Digest: part, Properties: errorEvent{Cluster: c.name, Part: part, Message: trouble.Error()}}}
	}
	return tx.Report(part, errorName, findings)
}

// noteRecordTrouble does the same from memory, for the one trouble that cannot be written down.
func (c *cluster) noteRecordTrouble(trouble error) {
	switch {
	case trouble != nil && c.recordTrouble == nil:
		c.Logger.Error("The record cannot be used", zap.String("cluster", c.name), zap.Error(trouble))
		c.Failed.Emit(errorEvent{c.name, "record", trouble.Error(), "firing"})
		c.recordTrouble = trouble
	case trouble == nil && c.recordTrouble != nil:
		c.Failed.Emit(errorEvent{c.name, "record", c.recordTrouble.Error(), "resolved"})
		c.recordTrouble = nil
	}
}

// patrol is what happens at each interval.
func (c *cluster) patrol(ctx context.Context) {
	requests := c.finishRequests(ctx)
	s := c.check(ctx)
	if s.err() != nil {
		return
	}
	var repair, stats error
	if c.settings.AutoRepair {
		s, repair = c.autoRepair(ctx, s)
	}
	if c.settings.QueueStats && s.err() == nil {
		counted := *s
		counted.loads, stats = c.api.Loads(ctx, s.record.VHosts())
		c.last.Store(&counted)
		select {
		case <-c.sighted: // it is out of date
		default:
		}
		c.sighted <- &counted
	}
	err := c.update(ctx, func(tx *record.Tx) error {
		return cmp.Or(c.reportTrouble(tx, "requests", requests), c.reportTrouble(tx, "auto_repair", repair), c.reportTrouble(tx, "queue_stats", stats))
	})
	if ctx.Err() == nil {
		c.noteRecordTrouble(err)
	}
}

func (s *sight) overview(cluster string) topology.Overview {
	o := topology.Overview{Cluster: cluster, Checked: s.time, VHosts: append([]string{}, s.record.VHosts()...), Drift: len(s.differences)}
	counts := map[topology.Kind]int{}
	for key := range s.record {
		counts[key.Kind]++
	}
	o.Queues, o.Exchanges, o.Bindings = counts[topology.Queue], counts[topology.Exchange], counts[topology.Binding]
	switch {
	case s.time.IsZero():
		o.Status = topology.Unchecked
	case s.err() != nil:
		o.Status, o.Error = topology.Unreadable, s.err().Error()
	case len(s.record) == 0:
		o.Status = topology.NoRecord
	case len(s.differences) > 0:
		o.Status = topology.Drifted
	default:
		o.Status = topology.InSync
	}
	return o
}

type diffParameters struct {
	probe.Reads `doc:"Compares clusters with the record"`
	Cluster     string `json:"cluster" doc:"Without it, all"`
	Cached      bool   `json:"cached" doc:"Gives the last check's outcome, and leaves the broker alone"`
}

// Diff is an operation.
func (g *governor) Diff(ctx context.Context, p diffParameters) ([]topology.Report, error) {
	clusters, err := g.oneOrAll(p.Cluster)
	if err != nil {
		return nil, err
	}
	reports := make([]topology.Report, len(clusters))
	var checks sync.WaitGroup
	for i, c := range clusters {
		checks.Go(func() {
			s, err := c.last.Load(), error(nil)
			if !p.Cached {
				s, err = do(ctx, c, func(ctx context.Context) (*sight, error) { return c.check(ctx), nil })
			}
			if err != nil {
				s = &sight{time: c.Clock.Now(), brokerErr: err}
			}
			reports[i] = topology.Report{
				Overview: s.overview(c.name), Differences: make([]topology.Line, len(s.differences)),
				Bypasses: append([]topology.Bypass{}, s.bypasses...), GrantsRead: s.broker != nil && s.broker.Grants != nil,
			}
			for j, d := range s.differences {
				reports[i].Differences[j] = d.Line()
			}
		})
	}
	checks.Wait()
	return reports, nil
}

type routingParameters struct {
	probe.Reads `doc:"Gives a vhost's exchanges, queues and bindings as the last check saw them, for a picture"`
	inCluster
	VHost  string `json:"vhost" required:"true"`
	Filter string `json:"filter" doc:"A part of a name or of a routing key"`
}

// Routing is an operation.
func (g *governor) Routing(_ context.Context, p routingParameters) (*topology.Routing, error) {
	c, err := g.cluster(p.Cluster)
	if err != nil {
		return nil, err
	}
	s := c.last.Load()
	return new(topology.Route(s.record, s.differences, s.loads, p.VHost, p.Filter)), nil
}

type inCluster struct {
	Cluster string `json:"cluster" doc:"It may be left out if there is just one"`
}
