package journal

import "time"

const (
	// LeastDebt takes about half a second to replay.
	LeastDebt = 32 << 20
	// entryOverhead stands for an entry's share of the storage's own pages.
	entryOverhead = 256
)

// Debt is what a restart has to redo, counted in bytes of journal. A snapshot is due when the journal costs as much
// as one. So snapshots at most double what is written, and a restart redoes at most about a snapshot's worth of work.
type Debt struct {
	Bytes         int64
	Least         int64 // that is worth a snapshot
	SnapshotBytes int64 // of the latest
}

// AddEntry counts an entry of a size.
func (d *Debt) AddEntry(size int) { d.Bytes += int64(size) + entryOverhead }

// AddWork counts time spent in the rules, which may be slow on few bytes.
func (d *Debt) AddWork(spent time.Duration) { d.Bytes += int64(spent.Seconds() * LeastDebt) }

// Due reports whether it is time for a snapshot.
func (d *Debt) Due() bool { return d.Bytes >= max(d.Least, d.SnapshotBytes) }
