package cepprocessor

import (
	"context"
	"fmt"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/otelcol-reflex/reflex/internal/journal"
)

// sharedDocument is a value that is stored whole, and that every member of a cluster sees.
type sharedDocument interface {
	// Load is cheap. It returns nil if nothing was ever stored, and bytes that must not be changed.
	Load(ctx context.Context) ([]byte, error)
	// Update stores what change makes of the latest value, unless that fails. It may call change more than once.
	Update(ctx context.Context, change func(old []byte) ([]byte, error)) error
}

// The storage client of what the console shows and changes, and the document's key there.
const consoleStorage, documentKey = "console", "rules"

// memoryConsoles holds a *journal.Memory for each id without storage. It outlives a SIGHUP.
var memoryConsoles sync.Map

func (s *service) openConsoleStorage(ctx context.Context, host component.Host) (storage.Client, error) {
	if !s.durable() {
		memory, _ := memoryConsoles.LoadOrStore(s.id, &journal.Memory{})
		return memory.(*journal.Memory), nil
	}
	extension, err := journal.FindStorage(host, s.config.Storage)
	if err != nil {
		return nil, err
	}
	client, err := extension.GetClient(ctx, component.KindProcessor, s.id, consoleStorage)
	if err != nil {
		return nil, fmt.Errorf("opening the storage of the console's rules (is another collector using it, or is its file damaged?): %w", err)
	}
	return client, nil
}

// localDocument is the sharedDocument of a collector that is alone.
type localDocument struct {
	client storage.Client

	mu    sync.Mutex
	value []byte
}

func openLocalDocument(ctx context.Context, client storage.Client) (*localDocument, error) {
	value, err := client.Get(ctx, documentKey)
	return &localDocument{client: client, value: value}, err
}

func (d *localDocument) Load(context.Context) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.value, nil
}

func (d *localDocument) Update(ctx context.Context, change func(old []byte) ([]byte, error)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	value, err := change(d.value)
	if err != nil {
		return err
	}
	if err := d.client.Batch(ctx, storage.SetOperation(documentKey, value)); err != nil {
		return fmt.Errorf("the change cannot be stored: %w", err)
	}
	d.value = value
	return nil
}
