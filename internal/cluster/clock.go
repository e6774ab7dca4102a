package cluster

import (
	"context"
	"fmt"
	"maps"
	"time"

	"go.uber.org/zap"

	"github.com/otelcol-reflex/reflex/internal/evaluator"
	"github.com/otelcol-reflex/reflex/internal/kafka"
	"github.com/otelcol-reflex/reflex/internal/match"
	"github.com/otelcol-reflex/reflex/internal/wire"
)

// The rules' clock moves by ticks in the partitions' logs, and their absence is a gap. Senders may be held up
// at any member, so ticks are written only while every member is heard, and says that it is taking input.
const (
	tickInterval  = 100 * time.Millisecond
	pulseInterval = 250 * time.Millisecond
	// silentAfter is below the default min_delay, so the clock stops short of the moment that a member died.
	silentAfter = evaluator.UnnoticedSilence - 2*pulseInterval
	// forgottenAfter a member has lost its partitions, and its senders have had time to turn to another.
	forgottenAfter = kafka.SessionTimeout + time.Second
)

// peers are the members that were heard lately, this one among them.
type peers struct {
	heard map[string]*peer
	// echo is when this member sent the latest pulse that has come back. If that is recent, so is all that it has heard.
	echo    time.Time
	started time.Time // what pulses count from
}

type peer struct {
	host, obstacle string
	at             time.Time
}

func (p *peer) silent() bool { return time.Since(p.at) > silentAfter }

func (p *peers) current() bool { return time.Since(p.echo) <= silentAfter }

func (m *Member) pulse() {
	started := time.Now()
	m.update(func() { m.peers.started = started })
	for ticks := time.Tick(pulseInterval); m.life.Err() == nil; {
		_ = m.say(m.life, message{Pulse: &pulse{Host: m.host, Obstacle: m.processor.Obstacle(), Sent: time.Since(started), Matches: m.takeShown()}}) // silence says it all
		select {
		case <-ticks:
		case <-m.life.Done():
		}
	}
}

func (m *Member) hearPulse(from string, p *pulse) {
	if from != m.id && len(p.Matches) > 0 {
		m.processor.Show(match.DecodeAll(wire.NewReader(p.Matches)))
	}
	m.update(func() {
		m.peers.heard[from] = &peer{host: p.Host, obstacle: p.Obstacle, at: time.Now()}
		if from == m.id {
			m.peers.echo = m.peers.started.Add(p.Sent)
		}
		maps.DeleteFunc(m.peers.heard, func(_ string, p *peer) bool { return time.Since(p.at) > forgottenAfter })
	})
}

// obstacle says why the clock must stand, or returns "".
func (m *Member) obstacle() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.peers.current() {
		return "Kafka is not answering"
	}
	for id, p := range m.peers.heard {
		if p.silent() {
			return fmt.Sprintf("the member %s on %s is silent", id, p.host)
		} else if p.obstacle != "" {
			return fmt.Sprintf("at the member %s on %s, %s", id, p.host, p.obstacle)
		}
	}
	return ""
}

// tick writes the ticks, and each new edition, into the logs of this member's partitions.
func (m *Member) tick() {
	var standing string
	for ticks := time.Tick(tickInterval); m.life.Err() == nil; {
		obstacle, owned := m.obstacle(), m.owned()
		if obstacle != "" && standing == "" && len(owned) > 0 {
			m.logger.Warn("The rules' clock stands while senders may not be getting through", zap.String("cause", obstacle))
		}
		standing = obstacle
		m.tickOnce(m.life, owned, obstacle == "")
		select {
		case <-ticks:
		case <-m.life.Done():
		}
	}
}

// tickOnce writes a new edition even while the clock stands, since input may go on at other members.
func (m *Member) tickOnce(ctx context.Context, owned []*partition, clockMoves bool) {
	latest := m.latestEdition()
	var records []*kafka.Record
	var entry []byte
	for _, p := range owned {
		if p.announced.Load() <= latest.number {
			if entry == nil {
				entry = latest.entry()
			}
			records = append(records, p.events.Record(entry))
		}
		if clockMoves {
			records = append(records, p.events.Record(newRecord(tickEntry)))
		}
	}
	if m.append(ctx, records...) == nil {
		for _, p := range owned {
			p.announced.Store(latest.number + 1)
		}
	}
}
