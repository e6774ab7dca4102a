package framing

import (
	"bufio"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const testMax = 8

// starred measures frames of a star, a digit, and so many more bytes.
var starred Measure = func(data []byte) (int, error) {
	switch {
	case data[0] != '*' || len(data) > 1 && (data[1] < '0' || data[1] > '6'):
		return 0, errors.New("no star")
	case len(data) < 2:
		return 2, nil
	}
	return 2 + int(data[1]-'0'), nil
}

// In what is wanted, a frame that is refused begins with an exclamation mark.
var cases = []struct {
	config Config
	split  bufio.SplitFunc
	stream string
	want   []string
}{
	{Config{}, nil, "a\r\n\nb\rc\nd", []string{"a", "b", "c", "d"}},
	{Config{Line: true}, bufio.ScanWords, "1234 678\n123456789abc\nok\n123456789", []string{"1234 678", "!12345678", "ok", "!12345678"}},
	{Config{Delimiter: "<>"}, nil, "a<b<><>1234567<<>123456789<>z<", []string{"a<b", "1234567<", "!12345678", "z<"}},
	{Config{DelimiterHex: "ff"}, nil, "a\n\xffb\xff", []string{"a\n", "b"}},
	{Config{Delimiter: "</r>", KeepDelimiter: true}, nil, "<r>\n</r><r>b</r>\n", []string{"<r>\n</r>", "<r>b</r>", "\n"}},
	{Config{None: true}, nil, "a\nb", []string{"a\nb"}},
	{Config{Fixed: 3}, nil, "abcdefg", []string{"abc", "def", "!g"}},
	{Config{Length: &Prefix{Length: Length{Size: 2}}}, nil, "\x00\x02ab\x00\x00\x00\x09123456789\x00\x01c\x00\x02d", []string{"ab", "!\x00\x09", "c", "!\x00\x02d"}},
	{Config{Length: &Prefix{Length{Offset: 1, Size: 2, ByteOrder: "little", Adjust: -3}, true}}, nil, "T\x04\x00aT\x02\x00T\x04\x00b", []string{"T\x04\x00a", "!T\x02\x00"}},
	{Config{Length: &Prefix{Length: Length{Size: 4}}}, nil, "\xff\xff\xff\xff\x00\x00\x00\x01a", []string{"!\xff\xff\xff\xff"}},
	{Config{}, starred.Split, "*2ab??*9*0*5x*1c", []string{"*2ab", "??*9", "*0", "*5x", "*1c"}},
	{Config{}, func([]byte, bool) (int, []byte, error) { panic("as asked") }, "a", []string{"!a"}},
}

// cut feeds a stream in parts of the sizes that size gives.
func cut(t *testing.T, rule *Rule, stream string, size func() int) (frames []string) {
	cutter := rule.NewCutter()
	for ended := false; !ended; {
		part := []byte(stream[:min(size(), len(stream))])
		stream, ended = stream[len(part):], len(part) == 0
		lost := cutter.Feed(part, ended, func(frame []byte, err error) {
			if frames = append(frames, string(frame)); err != nil {
				frames[len(frames)-1] = "!" + string(frame)
			}
		})
		require.LessOrEqual(t, len(cutter.held), testMax+maxNoise+8)
		if clear(part); lost != nil { // the caller's buffer is used again
			break
		}
	}
	return frames
}

func TestFrames(t *testing.T) {
	for _, c := range cases {
		rule, err := c.config.Rule(c.split, testMax)
		require.NoError(t, err)
		for size := 1; size <= len(c.stream); size++ {
			assert.Equal(t, c.want, cut(t, rule, c.stream, func() int { return size }), "%q in parts of %d", c.stream, size)
		}
	}
}

func TestABrokenStreamsLastLineIsNoFrame(t *testing.T) {
	rule, err := Config{}.Rule(nil, testMax)
	require.NoError(t, err)
	cutter := rule.NewCutter()
	require.NoError(t, cutter.Feed([]byte("12,3"), false, nil))
	cutter.Abort(func(_ []byte, refusal error) { err = refusal })
	assert.ErrorIs(t, err, ErrUnfinished)
}

func TestABrokenStreamKeepsTheFramesBehindADamagedLength(t *testing.T) {
	rule, err := Config{}.Rule(starred.Split, testMax)
	require.NoError(t, err)
	cutter, whole := rule.NewCutter(), map[string]bool{}
	require.NoError(t, cutter.Feed([]byte("*6*1a*3"), false, nil))
	cutter.Abort(func(frame []byte, err error) { whole[string(frame)] = err == nil })
	assert.Equal(t, map[string]bool{"*6": false, "*1a": true, "*3": false}, whole)
}

func TestASplitThatNeverEndsAFrameIsStopped(t *testing.T) {
	rule, err := Config{}.Rule(bufio.ScanWords, testMax)
	require.NoError(t, err)
	cutter := rule.NewCutter()
	assert.ErrorContains(t, cutter.Feed([]byte(strings.Repeat("x", 2*maxHeader)), false, func([]byte, error) {}), "max_frame_size")
}

// FuzzCutter demands the same frames however a stream is cut.
func FuzzCutter(f *testing.F) {
	for _, c := range cases {
		f.Add(c.stream, uint64(1))
	}
	f.Add(strings.Repeat("?", 2*maxNoise)+"*1a", uint64(2))
	f.Fuzz(func(t *testing.T, stream string, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		for _, c := range cases[:len(cases)-1] {
			rule, err := c.config.Rule(c.split, testMax)
			require.NoError(t, err)
			require.Equal(t, cut(t, rule, stream, func() int { return len(stream) }), cut(t, rule, stream, func() int { return 1 + random.IntN(12) }))
		}
	})
}
