package journal

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"sync"

	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// Memory is a storage client whose values last as long as it does. The zero value is empty.
type Memory struct {
	mu     sync.Mutex
	values map[string][]byte
}

// Get implements storage.Client.
func (m *Memory) Get(ctx context.Context, key string) ([]byte, error) {
	op := storage.GetOperation(key)
	err := m.Batch(ctx, op)
	return op.Value, err
}

// Set implements storage.Client.
func (m *Memory) Set(ctx context.Context, key string, value []byte) error {
	return m.Batch(ctx, storage.SetOperation(key, value))
}

// Delete implements storage.Client.
func (m *Memory) Delete(ctx context.Context, key string) error {
	return m.Batch(ctx, storage.DeleteOperation(key))
}

// Batch implements storage.Client.
func (m *Memory) Batch(_ context.Context, ops ...*storage.Operation) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil {
		m.values = map[string][]byte{}
	}
	for _, op := range ops {
		switch op.Type {
		case storage.Get:
			op.Value = bytes.Clone(m.values[op.Key])
		case storage.Set:
			m.values[op.Key] = bytes.Clone(op.Value)
		case storage.Delete:
			delete(m.values, op.Key)
		}
	}
	return nil
}

// Close implements storage.Client. The values stay.
func (m *Memory) Close(context.Context) error { return nil }

// Clone returns a copy of what is stored now: what a crash at this moment would leave.
func (m *Memory) Clone() *Memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	return &Memory{values: maps.Clone(m.values)}
}

// Walk implements storage.Walker.
func (m *Memory) Walk(ctx context.Context, visit storage.WalkFunc) error {
	var all []*storage.Operation
	for key, value := range m.Clone().values {
		ops, err := visit(key, value)
		all = append(all, ops...)
		if errors.Is(err, storage.SkipAll) {
			break
		} else if err != nil {
			return err
		}
	}
	return m.Batch(ctx, all...)
}
