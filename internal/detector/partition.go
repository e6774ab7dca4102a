package detector

import "container/list"

// partition notices when most sources fall silent together: when none of them had reached the highest
// level by the time that the last was last heard. Sources that were dead before count on neither side.
type partition struct {
	fallen    list.List // of *peer, in the order that they reached the highest level
	announced bool
}

// fall takes a peer that has just reached the highest level.
func (d *Detector) fall(p *peer) {
	fallen := &d.partition.fallen
	for fallen.Len() > 0 && fallen.Front().Value.(*peer).goneAt < p.last {
		d.rise(fallen.Front().Value.(*peer))
	}
	p.fallen = fallen.PushBack(p)
	if silent, alive := fallen.Len(), len(d.alive); silent > max(alive, 1) && !d.partition.announced {
		d.partition.announced = true
		d.announce(Event{Kind: Partition, Silent: silent, Sources: silent + alive})
	}
}

// rise takes a peer out of the fallen. A partition ends well below a majority, so that it does not flap.
func (d *Detector) rise(p *peer) {
	if p.fallen == nil {
		return
	}
	d.partition.fallen.Remove(p.fallen)
	p.fallen = nil
	if 3*d.partition.fallen.Len() <= len(d.alive) {
		d.partition.announced = false
	}
}
