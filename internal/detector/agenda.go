package detector

import (
	"container/heap"
	"math"
)

const never = math.MaxInt64

// agenda is a heap of peers, by when each next needs attention and then by seniority.
type agenda []appointment

// appointment repeats the peer's keys, so that comparing two touches no other memory.
type appointment struct {
	at, serial int64
	peer       *peer
}

func (a agenda) Len() int { return len(a) }

func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].serial < a[j].serial
}

func (a agenda) Swap(i, j int) {
	a[i], a[j] = a[j], a[i]
	a[i].peer.place, a[j].peer.place = i, j
}

func (a *agenda) Push(x any) {
	p := x.(*peer)
	p.agenda, p.place = a, len(*a)
	*a = append(*a, appointment{p.wake, p.serial, p})
}

func (a *agenda) Pop() any {
	last := len(*a) - 1
	p := (*a)[last].peer
	(*a)[last], p.agenda = appointment{}, nil
	*a = (*a)[:last]
	return p
}

func (a agenda) next() int64 {
	if len(a) == 0 {
		return never
	}
	return a[0].at
}

// book gives a peer an appointment, in place of any other.
func (a *agenda) book(p *peer, at int64) {
	if p.wake = at; p.agenda == a {
		(*a)[p.place].at = at
		heap.Fix(a, p.place)
		return
	}
	p.unbook()
	heap.Push(a, p)
}

func (p *peer) unbook() {
	if p.agenda != nil {
		heap.Remove(p.agenda, p.place)
	}
}
