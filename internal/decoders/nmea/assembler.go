package nmea

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/otelcol-reflex/reflex/probe/decoder"
)

// maxWait is how many AIS sentences may come between two parts of a message. The ten sequence numbers are soon
// used again, and the parts of different messages must not be joined.
const maxWait = 32

// assembler joins the parts of AIS messages.
type assembler struct {
	seen    int
	waiting []partial
}

type partial struct {
	key         string
	parts, have int
	seen        int
	payload     string
}

func (a *assembler) add(f fields, out *decoder.Output) error {
	parts, part, payload, fill := digits(f.at(1)), digits(f.at(2)), f.at(5), digits(f.at(6))
	if part < 1 || part > parts || parts > 9 || fill < 0 || fill > 5 {
		return errors.New("the AIS sentence's count of parts, its number or its fill bits are out of range")
	}
	var key string
	if a.seen++; parts > 1 {
		key = f[0] + f[3] + "," + f[4]
	}
	a.waiting = slices.DeleteFunc(a.waiting, func(p partial) bool {
		lost := a.seen-p.seen > maxWait || p.key == key && part == 1
		if lost {
			out.Record([]byte(p.payload), func() error { return fmt.Errorf("part %d of an AIS message of %d never came", p.have+1, p.parts) })
		}
		return lost
	})
	if part > 1 {
		i := slices.IndexFunc(a.waiting, func(p partial) bool { return p.key == key && p.parts == parts && p.have == part-1 })
		if i < 0 {
			return fmt.Errorf("part %d of an AIS message came without the part before it", part)
		}
		payload = a.waiting[i].payload + payload
		a.waiting = slices.Delete(a.waiting, i, i+1)
	}
	if part < parts {
		a.waiting = append(a.waiting, partial{key, parts, part, a.seen, strings.Clone(payload)})
		return nil
	}
	return decodeAIS(bits{payload, 6*len(payload) - fill}, f[0][2:] == "VDO", out)
}
