package registry

import (
	"errors"

	"go.opentelemetry.io/collector/component"

	"github.com/otelcol-reflex/reflex/internal/detector"
)

var (
	detectorSettings table[detector.Settings]
	detectors        table[detector.Reader]
)

// PublishDetectorSettings has every processor run its failure detector with the settings of the extension id.
func PublishDetectorSettings(id component.ID, settings detector.Settings) Withdraw {
	return detectorSettings.publish(id, settings)
}

// DetectorSettings returns the published settings, or else the defaults.
func DetectorSettings() (detector.Settings, error) {
	published := detectorSettings.snapshot()
	if len(published) > 1 {
		return detector.Settings{}, errors.New("service::extensions may list only one phi_accrual")
	}
	for _, settings := range published {
		return settings, nil
	}
	return detector.DefaultSettings(), nil
}

// PublishDetector offers the failure detector of the processor id. The reader must be safe for concurrent use.
func PublishDetector(id component.ID, reader detector.Reader) Withdraw {
	return detectors.publish(id, reader)
}

// Detectors returns the failure detectors of the running processors.
func Detectors() map[component.ID]detector.Reader { return detectors.snapshot() }
