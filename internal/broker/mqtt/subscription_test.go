package mqtt

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFilters(t *testing.T) {
	for _, filter := range []string{"#", "+", "a/+/b/#", "/", "$share/group/a/#"} {
		assert.True(t, validFilter(filter), filter)
	}
	for _, filter := range []string{"", "a#", "#/a", "a/#/#", "a/b+", "a\x00"} {
		assert.False(t, validFilter(filter), filter)
	}
}
