module github.com/otelcol-reflex/reflex

go 1.26.0
