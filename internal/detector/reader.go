package detector

import "time"

// Reader is what other components may ask of a running detector.
type Reader interface {
	// Phi returns a source's suspicion now, and whether the source is known.
	Phi(source string) (float64, bool)
	// Peers describes every source, in no order.
	Peers() []Peer
}

// The states of a Peer.
const (
	StateAlive     = "alive"
	StateSuspected = "suspected"
	StateLeft      = "left"
	StateAwaited   = "awaited" // expected, and neither heard from nor yet suspected
)

// Peer is a source as it stands.
type Peer struct {
	Source   string
	State    string
	Level    string // the highest that it has reached, or ""
	Phi      float64
	LastBeat time.Time     // zero if there was none
	Period   time.Duration // zero until one is learnt
}

// Phi implements Reader. It is 0 for a source that has left.
func (d *Detector) Phi(source string) (float64, bool) {
	p := d.peers[source]
	if p == nil {
		return 0, false
	}
	return d.phi(p), true
}

// Peers implements Reader.
func (d *Detector) Peers() []Peer {
	peers := make([]Peer, 0, len(d.peers))
	for _, p := range d.peers {
		peer := Peer{Source: p.name, State: StateAwaited, Phi: d.phi(p)}
		if p.heard != unheard {
			peer.State, peer.LastBeat = StateAlive, time.UnixMilli(p.heard).UTC()
		}
		if p.left {
			peer.State = StateLeft
		} else if p.level > 0 {
			peer.State, peer.Level = StateSuspected, d.levels[p.level-1].name
		}
		if p.rhythm.Learnt() {
			peer.Period = time.Duration(p.rhythm.mean()) * time.Millisecond
		}
		peers = append(peers, peer)
	}
	return peers
}
