package amqp1

import (
	"strings"
	"testing"

	"github.com/Azure/go-amqp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-reflex/reflex/internal/broker"
)

func TestEachKindOfBody(t *testing.T) {
	zeros := string(make([]byte, 2*maxNesting))
	for want, message := range map[string]*amqp.Message{
		"ab":             {Data: [][]byte{{'a'}, {'b'}}},
		zeros:            {Data: [][]byte{[]byte(zeros)}, Header: &amqp.MessageHeader{}, ApplicationProperties: map[string]any{"a": "b"}},
		"some text":      {Value: "some text"},
		"bytes":          {Value: []byte("bytes")},
		`[{"a":1},true]`: {Sequence: [][]any{{map[string]any{"a": uint8(1)}}, {true}}},
		`{"7":[1,2]}`:    {Value: map[any]any{int32(7): []int16{1, 2}}},
	} {
		raw, err := message.MarshalBinary()
		require.NoError(t, err)
		var m broker.Message
		require.NoError(t, decode(raw, &m))
		assert.Equal(t, want, string(m.Body))
	}
}

func TestDeepNestingDoesNotEndTheProcess(t *testing.T) {
	nested := func(depth int) []byte { return []byte("\x00\x53\x77" + strings.Repeat("\x00", depth-1)) }
	assert.ErrorContains(t, decode(nested(maxNesting), &broker.Message{}), "cannot be read")
	assert.ErrorContains(t, decode(nested(maxNesting+1), &broker.Message{}), "too large")
}

func FuzzCuttingTheBodyAddsNothing(f *testing.F) {
	f.Add([]byte("\x00\x53\x70\x45\x00\x53\x75\xa0\x05bytes\x00\x53\x77\xb1\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		flat, rest := cutFlatBody(raw)
		require.LessOrEqual(t, len(flat)+len(rest), len(raw))
	})
}
