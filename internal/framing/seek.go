package framing

// maxNoise is the most noise that is gathered for one report, and so is looked through again at each read.
const maxNoise = 256

// Measure returns the length of the frame that begins data, which may be more than is there. While it cannot tell,
// it returns any length past data's. It fails if no frame begins there.
type Measure func(data []byte) (int, error)

// Split cuts a stream in which frames can be told from noise. A run of noise is given as a frame, for its
// decoder to refuse.
func (m Measure) Split(data []byte, ended bool) (int, []byte, error) {
	noise := 0
	for ; noise < min(len(data), maxNoise); noise++ {
		switch size, err := m(data[noise:]); {
		case err != nil, size > len(data)-noise && ended:
		case size > len(data)-noise:
			return 0, nil, nil
		case noise == 0:
			return size, data[:size], nil
		default:
			return noise, data[:noise], nil
		}
	}
	if noise == 0 || noise < maxNoise && !ended {
		return 0, nil, nil
	}
	return noise, data[:noise], nil
}

// Each gives out the frames and the noise in a whole message.
func (m Measure) Each(message []byte, out Sink) {
	for len(message) > 0 {
		used, part, _ := m.Split(message, true) // at the end it neither fails nor waits
		size, err := m(message)
		if err == nil && size != used {
			err = ErrUnfinished
		}
		out(part, err)
		message = message[used:]
	}
}
