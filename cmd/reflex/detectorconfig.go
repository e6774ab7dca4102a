package main

import (
	"context"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"

	"github.com/otelcol-reflex/reflex/internal/detector"
)

// loadDetectorSettings returns the settings of the phi_accrual extension that a config runs, or else the defaults.
func loadDetectorSettings(ctx context.Context, file string) (detector.Settings, error) {
	settings := detector.DefaultSettings()
	if file == "" {
		return settings, nil
	}
	whole, err := readConfig(ctx, file)
	if err != nil {
		return settings, err
	}
	var config struct {
		Service struct {
			Extensions []component.ID `mapstructure:"extensions"`
		} `mapstructure:"service"`
	}
	if err := whole.Unmarshal(&config, confmap.WithIgnoreUnused()); err != nil {
		return settings, err
	}
	for _, id := range config.Service.Extensions {
		if id.Type().String() == "phi_accrual" {
			key := "extensions" + confmap.KeyDelimiter + id.String()
			section, err := whole.Sub(key)
			if err == nil {
				settings, err = detector.ParseSettings(section)
			}
			if err != nil {
				return settings, fmt.Errorf("%s: %w", key, err)
			}
			return settings, nil
		}
	}
	return settings, nil
}
