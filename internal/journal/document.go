package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.uber.org/zap"
)

// documentVersion is that of the envelope, and of what components put in it.
const documentVersion = 1

type document struct {
	Version int             `json:"version"`
	Value   json.RawMessage `json:"value"`
}

// OpenClient returns a component's storage. If the collector has none, it warns, and returns a *Memory.
func OpenClient(ctx context.Context, host component.Host, setting string, kind component.Kind, id component.ID, logger *zap.Logger) (storage.Client, error) {
	extension, err := FindStorage(host, setting)
	if errors.Is(err, ErrNoStorage) {
		logger.Warn("There is no storage extension, so this component will remember nothing after a restart")
	} else if err != nil {
		return nil, err
	}
	if extension == nil {
		return &Memory{}, nil
	}
	return extension.GetClient(ctx, kind, id, "")
}

// DocumentWrite returns the write that stores a small value whole, as JSON.
func DocumentWrite(key string, value any) (*storage.Operation, error) {
	encoded, err := json.Marshal(value)
	if err == nil {
		encoded, err = json.Marshal(document{documentVersion, encoded})
	}
	return storage.SetOperation(key, encoded), err
}

// SaveDocument makes that write.
func SaveDocument(ctx context.Context, client storage.Client, key string, value any) error {
	write, err := DocumentWrite(key, value)
	if err != nil {
		return err
	}
	return client.Batch(ctx, write)
}

// LoadDocument reads what SaveDocument stored. It leaves the value alone if there is nothing.
func LoadDocument(ctx context.Context, client storage.Client, key string, value any) error {
	encoded, err := client.Get(ctx, key)
	if err != nil || encoded == nil {
		return err
	}
	var stored document
	if err = json.Unmarshal(encoded, &stored); err == nil && stored.Version != documentVersion {
		err = fmt.Errorf("it is of version %d, and this program reads %d", stored.Version, documentVersion)
	}
	if err == nil {
		err = json.Unmarshal(stored.Value, value)
	}
	if err != nil {
		return fmt.Errorf("the stored %q cannot be read: %w", key, err)
	}
	return nil
}
