package signals

import (
	"math"
	"slices"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pmetric"
)

// bucket counts the observations between two bounds.
type bucket struct {
	lower, upper float64
	count        uint64
}

// buckets are a histogram of either kind: those that are not empty, in rising order.
type buckets []bucket

func (b buckets) with(lower, upper float64, count uint64) buckets {
	if count == 0 {
		return b
	}
	return append(b, bucket{lower, upper, count})
}

// used counts the buckets that are not empty.
func used(counts pcommon.UInt64Slice) (n int) {
	for _, count := range counts.All() {
		n += int(min(count, 1))
	}
	return n
}

func explicitBuckets(point pmetric.HistogramDataPoint) (b buckets) {
	bounds, counts := point.ExplicitBounds(), point.BucketCounts()
	if bounds.Len() == 0 || counts.Len() != bounds.Len()+1 {
		return nil
	}
	b = make(buckets, 0, used(counts))
	lower := math.Inf(-1)
	if bounds.At(0) > 0 {
		lower = 0 // as Prometheus takes it
	}
	for i, upper := range bounds.All() {
		b, lower = b.with(lower, upper, counts.At(i)), upper
	}
	return b.with(lower, math.Inf(1), counts.At(bounds.Len()))
}

func exponentialBuckets(point pmetric.ExponentialHistogramDataPoint) (b buckets) {
	// The exponent is exact, so a bound is the same number at every scale that has it.
	bound := func(side pmetric.ExponentialHistogramDataPointBuckets, i int) float64 {
		return math.Exp2(math.Ldexp(float64(int(side.Offset())+i), -int(point.Scale())))
	}
	b = make(buckets, 0, used(point.Negative().BucketCounts())+1+used(point.Positive().BucketCounts()))
	for i, count := range point.Negative().BucketCounts().All() {
		b = b.with(-bound(point.Negative(), i+1), -bound(point.Negative(), i), count)
	}
	slices.Reverse(b)
	b = b.with(-point.ZeroThreshold(), point.ZeroThreshold(), point.ZeroCount())
	for i, count := range point.Positive().BucketCounts().All() {
		b = b.with(bound(point.Positive(), i), bound(point.Positive(), i+1), count)
	}
	return b
}

// without takes earlier buckets away. These may be finer, since an exponential histogram merges its
// buckets as its range grows. It gives none if they do not fit into b.
func (b buckets) without(earlier buckets) buckets {
	rest, i := slices.Clone(b), 0
	for _, e := range earlier {
		for i < len(rest) && rest[i].upper < e.upper {
			i++
		}
		if i == len(rest) || rest[i].lower > e.lower || rest[i].count < e.count {
			return nil
		}
		rest[i].count -= e.count
	}
	return slices.DeleteFunc(rest, func(b bucket) bool { return b.count == 0 })
}

// quantile interpolates within a bucket, and gives the finite bound of one that is open. b is not empty.
func (b buckets) quantile(q float64) float64 {
	rank := 0.0
	for _, each := range b {
		rank += float64(each.count)
	}
	rank *= q
	for len(b) > 1 && rank > float64(b[0].count) {
		rank -= float64(b[0].count)
		b = b[1:]
	}
	switch in := b[0]; {
	case math.IsInf(in.upper, 1):
		return in.lower
	case math.IsInf(in.lower, -1):
		return in.upper
	default:
		return in.lower + (in.upper-in.lower)*rank/float64(in.count)
	}
}
