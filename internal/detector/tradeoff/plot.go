package tradeoff

import (
	"io"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"

	"github.com/otelcol-reflex/reflex/internal/detector"
)

// WriteSVG plots mistakes against detection time, with a line for each model and a point for each threshold.
func WriteSVG(w io.Writer, scores []Score) error {
	p := plot.New()
	p.Title.Text = "Lower left is better; each point is labelled with its threshold"
	p.X.Label.Text, p.Y.Label.Text = "detection time (s)", "mistakes a day"
	p.Legend.Top = true
	p.Add(plotter.NewGrid())

	none := placeOfNone(scores)
	var lines []any
	for _, model := range detector.Models() {
		var points plotter.XYLabels
		for _, s := range scores {
			if s.Model == model {
				points.XYs = append(points.XYs, plotter.XY{X: max(s.Detection.Seconds(), 0.001), Y: max(s.MistakesPerDay, none)})
				points.Labels = append(points.Labels, plain(s.Threshold))
			}
		}
		if points.XYs == nil {
			continue
		}
		labels, err := plotter.NewLabels(points)
		if err != nil {
			return err
		}
		labels.Offset = vg.Point{X: 4, Y: 4}
		p.Add(labels)
		lines = append(lines, model.String(), points.XYs)
	}
	if err := plotutil.AddLinePoints(p, lines...); err != nil {
		return err
	}
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = p.X.Min/1.2, p.X.Max*1.5, none/1.5, max(p.Y.Max*2, none*10)
	p.X.Scale, p.Y.Scale = plot.LogScale{}, plot.LogScale{}
	p.X.Tick.Marker, p.Y.Tick.Marker = ticks(0, 1, 2, 5), ticks(none, 1)

	image, err := p.WriterTo(24*vg.Centimeter, 15*vg.Centimeter, "svg")
	if err == nil {
		_, err = image.WriteTo(w)
	}
	return err
}

// placeOfNone returns where a logarithmic axis shows no mistakes: a power of ten well below the fewest.
func placeOfNone(scores []Score) float64 {
	var rates []float64
	for _, s := range scores {
		if s.Mistakes > 0 {
			rates = append(rates, s.MistakesPerDay)
		}
	}
	if rates == nil {
		return 1
	}
	return math.Pow10(int(math.Floor(math.Log10(slices.Min(rates) / 3))))
}

// ticks marks some multiples of each power of ten, and calls one value zero.
func ticks(zero float64, multiples ...float64) plot.TickerFunc {
	return func(low, high float64) (marks []plot.Tick) {
		for power := int(math.Floor(math.Log10(low))); math.Pow10(power) <= high; power++ {
			for _, multiple := range multiples {
				if value := multiple * math.Pow10(power); value == zero {
					marks = append(marks, plot.Tick{Value: value, Label: "0"})
				} else if value >= low && value <= high {
					marks = append(marks, plot.Tick{Value: value, Label: plain(value)})
				}
			}
		}
		return marks
	}
}

func plain(n float64) string { return strconv.FormatFloat(n, 'g', 6, 64) }
