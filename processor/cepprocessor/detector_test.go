package cepprocessor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/registry"
)

func TestAPipelineThatPushesBackConvictsOnlyTheDead(t *testing.T) {
	for name, obstacle := range map[string]func() error{
		"refused": func() error { return errDown },
		"stalled": func() error { time.Sleep(20 * second); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			running(t, "@Name('down') select source from peer.suspect(level = 'low');", func(r *rig) {
				r.pipeline.replyWith(func(matches bool) error {
					if since := time.Since(r.began); !matches && since > time.Minute && since < 2*time.Minute {
						return obstacle()
					}
					return nil
				})
				for time.Since(r.began) < 4*time.Minute {
					r.pass(second)
					beats := event("heartbeat", time.Now(), "source", "lives")
					if time.Since(r.began) < time.Minute {
						addEvent(beats, "heartbeat", time.Now(), "source", "dies")
					}
					_ = r.try(beats) // this sender neither queues nor retries
				}
				require.Len(t, r.rows(), 1)
				require.Contains(t, r.rows()[0], "dies")

				require.Len(t, registry.Detectors(), 1)
				for _, reader := range registry.Detectors() {
					phi, _ := reader.Phi("dies")
					require.Greater(t, phi, 8.0)
					require.Len(t, reader.Peers(), 2)
				}
			})
		})
	}
}
