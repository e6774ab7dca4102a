package amqp1

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type recording struct {
	net.Conn
	reader io.Reader
}

func (r recording) Read(p []byte) (int, error) { return r.reader.Read(p) }

func rewrite(stream []byte) ([]byte, error) {
	return io.ReadAll(&opaqueConn{Conn: recording{reader: iotest.HalfReader(bytes.NewReader(stream))}})
}

func frame(body string) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(frameHeaderSize+len(body))), "\x02\x00\x00\x00"+body...)
}

func TestOnlyTheBytesOfMessagesAreWrapped(t *testing.T) {
	others := slices.Concat([]byte("AMQP\x00\x01\x00\x00"), frame(""), frame("\x00\x53\x13\xc0\x02\x01\x43rest"), frame("\x00\x53\x14\xc0\x02\x01\x43"))
	for _, descriptor := range transferDescriptors {
		for _, fields := range []string{"\xc0\x02\x01\x43", "\xd0\x00\x00\x00\x05\x00\x00\x00\x01\x43"} {
			got, err := rewrite(slices.Concat(others, frame(descriptor+fields+"AMQP!"), others))
			require.NoError(t, err)
			assert.Equal(t, slices.Concat(others, frame(descriptor+fields+"\x00\x53\x75\xb0\x00\x00\x00\x05AMQP!"), others), got)
		}
	}
	_, err := rewrite([]byte("HTTP/1.1 400 Bad Request"))
	assert.ErrorContains(t, err, "does not speak AMQP 1.0")
}

func FuzzFramesStayFrames(f *testing.F) {
	f.Add(frame("\x00\x53\x14\xc0\x02\x01\x43payload"))
	f.Add(frame("\x00\x53\x14\xd0\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		for rest, _ := rewrite(stream); len(rest) > 0; {
			size := frameHeaderSize
			if !bytes.HasPrefix(rest, []byte("AMQP")) {
				size = int(binary.BigEndian.Uint32(rest))
			}
			require.True(t, size >= frameHeaderSize && size <= len(rest))
			rest = rest[size:]
		}
	})
}
