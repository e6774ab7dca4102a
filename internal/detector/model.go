package detector

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Model is a way to turn a silence into a suspicion. docs/detector.md describes each.
type Model uint8

// The models. Their numbers are stored. The first three give phi; the others give a figure in their own unit.
const (
	Adaptive Model = iota
	Normal
	Cassandra
	Chen
	Bertier
	Fixed
)

var modelNames = []string{"adaptive", "normal", "cassandra", "chen", "bertier", "fixed"}

// Models lists every model.
func Models() []Model { return []Model{Adaptive, Normal, Cassandra, Chen, Bertier, Fixed} }

func (m Model) String() string { return modelNames[m] }

// MarshalText implements encoding.TextMarshaler.
func (m Model) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Model) UnmarshalText(text []byte) error {
	i := slices.Index(modelNames, strings.ToLower(string(text)))
	if i < 0 {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(modelNames, ", "))
	}
	*m = Model(i)
	return nil
}

const (
	// SettlingGaps is how many gaps the adaptive model wants before it trusts more than their mean.
	SettlingGaps = 30
	// sparePeriods lets two beats in a row be lost on a link that has never lost one.
	sparePeriods = 2
	second       = 1000
)

// Threshold is a value of phi, with what is costly to derive from it.
type Threshold struct{ phi, deviations float64 }

// NewThreshold returns the threshold of a positive phi.
func NewThreshold(phi float64) Threshold {
	low, high := -40.0, 40+math.Sqrt(2*math.Ln10*phi)
	for range 100 {
		if middle := (low + high) / 2; normalPhi(middle) < phi {
			low = middle
		} else {
			high = middle
		}
	}
	return Threshold{phi: phi, deviations: high}
}

// Phi returns the suspicion after a silence, in milliseconds, of a source whose rhythm is Learnt.
func (m Model) Phi(r *Rhythm, silence float64) float64 {
	mean, deviation := r.normal()
	switch m {
	case Normal:
		return normalPhi((silence - mean) / deviation)
	case Chen:
		return max(0, silence-mean) / second
	case Bertier:
		return max(0, silence-mean-r.delay) / max(r.swing, 1)
	case Fixed:
		return silence / second
	}
	phi := exponentialPhi(silence, mean)
	if m == Adaptive && r.Settled() {
		overdue := silence - sparePeriods*mean
		phi = max(phi, min(normalPhi((overdue-mean)/deviation), exponentialPhi(overdue-r.tailOrigin(), r.tailScale)))
	}
	return phi
}

// Silence is the inverse of Phi: the milliseconds after which a threshold is reached.
func (m Model) Silence(r *Rhythm, t Threshold) float64 {
	mean, deviation := r.normal()
	switch m {
	case Normal:
		return mean + t.deviations*deviation
	case Chen:
		return mean + t.phi*second
	case Bertier:
		return mean + r.delay + t.phi*max(r.swing, 1)
	case Fixed:
		return t.phi * second
	}
	silence := t.exponential(mean)
	if m == Adaptive && r.Settled() {
		silence = min(silence, sparePeriods*mean+max(mean+t.deviations*deviation, r.tailOrigin()+t.exponential(r.tailScale)))
	}
	return silence
}

func exponentialPhi(silence, mean float64) float64 { return silence / mean * math.Log10E }

func (t Threshold) exponential(mean float64) float64 { return t.phi * math.Ln10 * mean }

// normalPhi returns -log10 of the chance that a standard normal variable exceeds z.
func normalPhi(z float64) float64 {
	switch {
	case z < 0:
		return -math.Log1p(-math.Erfc(-z/math.Sqrt2)/2) * math.Log10E
	case z < 30:
		return -math.Log10(math.Erfc(z/math.Sqrt2) / 2)
	}
	// Erfc underflows at z = 38. From 30 on, the asymptotic series is exact to twelve digits.
	w := 1 / (z * z)
	series := 1 - w*(1-3*w*(1-5*w*(1-7*w)))
	return (z*z/2 + math.Log(z*math.Sqrt(2*math.Pi)/series)) * math.Log10E
}
