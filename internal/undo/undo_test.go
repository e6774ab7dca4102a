package undo

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryStepRunsOnceLastFirst(t *testing.T) {
	var list List
	var ran []string
	list.AddFunc(func() { ran = append(ran, "first") })
	list.Add(func(context.Context) error {
		ran = append(ran, "failing")
		return io.ErrClosedPipe
	})
	assert.ErrorIs(t, list.Run(t.Context()), io.ErrClosedPipe)
	assert.NoError(t, list.Run(t.Context()))
	assert.Equal(t, []string{"failing", "first"}, ran)
}
