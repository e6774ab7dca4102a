package devicereceiver

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// maxDevices bounds the list, since anyone who can send can make up ids. The longest silent make room.
	maxDevices = 100_000
	// maxListed is the most of an id or an error that the list keeps.
	maxListed = 256
	// beatSpacing is under a second, so that a device that reports each second has each report count.
	beatSpacing = 750 * time.Millisecond
	// lastWords is more than it takes to hang up on a device.
	lastWords  = time.Second
	ratePeriod = time.Minute
)

// deviceStatus is a row of the `devices` attribute.
type deviceStatus struct {
	ID              string    `json:"id"`
	Protocol        string    `json:"protocol"`
	FrontEnd        string    `json:"front_end"`
	Connections     int       `json:"connections"`
	Events          int64     `json:"events"`
	EventsPerSecond float64   `json:"events_per_second"`
	Bytes           int64     `json:"bytes"`
	Errors          int64     `json:"errors"`
	LastSeen        time.Time `json:"last_seen,omitzero"`
	LastError       string    `json:"last_error,omitempty"`
	LastErrorAt     time.Time `json:"last_error_at,omitzero"`
}

type device struct {
	deviceStatus
	via                 *frontEnd
	firstSeen, lastBeat time.Time
	retiredUntil        time.Time
	recent              float64 // events, each fading with its age at LastSeen
}

// tally is what a device has done in one parcel.
type tally struct {
	frontEnd              *frontEnd
	device                string
	events, errors, bytes int64
	lastError             string
}

// roster keeps the devices' figures.
type roster struct {
	mu      sync.Mutex
	devices *simplelru.LRU[string, *device]
}

func newRoster() *roster {
	devices, _ := simplelru.NewLRU[string, *device](maxDevices, nil) // it refuses only a size below 1
	return &roster{devices: devices}
}

func shorten(text string) string { return text[:min(len(text), maxListed)] }

func (r *roster) find(id string, f *frontEnd) *device {
	d, ok := r.devices.Get(shorten(id))
	if !ok {
		d = &device{deviceStatus: deviceStatus{ID: strings.Clone(shorten(id))}}
		r.devices.Add(d.ID, d)
	}
	if d.Protocol = f.protocol.Name; d.via != f {
		d.via, d.FrontEnd = f, f.label()
	}
	return d
}

// connect lists a device, and adds to its connections.
func (r *roster) connect(id string, f *frontEnd, more int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	d := r.find(id, f)
	if d.Connections = max(0, d.Connections+more); more >= 0 {
		d.retiredUntil = time.Time{}
	}
}

// retire hides a device unless it is heard again. What it is still sending must not bring it back, or beat
// after its goodbye.
func (r *roster) retire(id string, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if d, ok := r.devices.Peek(shorten(id)); ok {
		d.retiredUntil = now.Add(lastWords)
	}
}

// enter adds a tally, and reports whether the device's heartbeat is due.
func (r *roster) enter(t *tally, at time.Time) (beat bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	d := r.find(t.device, t.frontEnd)
	if at.Before(d.retiredUntil) {
		return false
	}
	d.retiredUntil = time.Time{}
	d.Events, d.Errors, d.Bytes = d.Events+t.events, d.Errors+t.errors, d.Bytes+t.bytes
	if t.errors > 0 {
		d.LastError, d.LastErrorAt = strings.Clone(shorten(t.lastError)), at
	}
	if t.events > 0 || t.bytes > 0 {
		d.recent, d.firstSeen, d.LastSeen = d.recent*fading(at.Sub(d.LastSeen))+float64(t.events), cmp.Or(d.firstSeen, at), at
	}
	if beat = t.events > 0 && at.Sub(d.lastBeat) >= beatSpacing && t.frontEnd.rows.Load().byID[t.device].beats(t.frontEnd); beat {
		d.lastBeat = at
	}
	return beat
}

func fading(age time.Duration) float64 {
	return math.Exp(-max(0, age.Seconds()) / ratePeriod.Seconds())
}

func (r *roster) list(now time.Time) []deviceStatus {
	r.mu.Lock()
	list := make([]deviceStatus, 0, r.devices.Len())
	for _, d := range r.devices.Values() {
		watched := ratePeriod.Seconds() * (1 - fading(max(time.Second, now.Sub(d.firstSeen))))
		if d.EventsPerSecond = math.Round(1000*d.recent*fading(now.Sub(d.LastSeen))/watched) / 1000; d.retiredUntil.IsZero() {
			list = append(list, d.deviceStatus)
		}
	}
	r.mu.Unlock()
	slices.SortFunc(list, func(a, b deviceStatus) int { return strings.Compare(a.ID, b.ID) })
	return list
}
