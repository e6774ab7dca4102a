package broker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"go.opentelemetry.io/collector/component"
)

// DeadLettersConfig says where a receiver sets messages aside.
type DeadLettersConfig struct {
	Directory string `mapstructure:"directory"`
	// MaxMiB is the size of the file at which the receiver stops, rather than lose a message or fill the disk.
	MaxMiB int64 `mapstructure:"max_mib"`
}

// Validate implements confmap's Validator.
func (c DeadLettersConfig) Validate() error {
	if c.Directory == "" || c.MaxMiB < 1 {
		return errors.New("directory must not be empty, and max_mib must be at least 1")
	}
	return nil
}

// deadLetter is a line of the file.
type deadLetter struct {
	Version     int       `json:"version"`
	Arrived     time.Time `json:"arrived"`
	Error       string    `json:"error"`
	Destination string    `json:"destination"`
	ID          string    `json:"id,omitempty"`
	Time        time.Time `json:"time,omitzero"`
	ContentType string    `json:"content_type,omitempty"`
	Headers     any       `json:"headers,omitempty"`
	Body        []byte    `json:"body"`
}

// deadLetters is a file of JSON lines. A broker's own dead-lettering cannot serve: MQTT has none, RabbitMQ
// drops what is rejected unless the queue says otherwise, and an account may well be unable to publish.
// The file is open only while it is written, so an operator may move it away at any time.
type deadLetters struct {
	path   string
	maxMiB int64
}

func newDeadLetters(config DeadLettersConfig, id component.ID) deadLetters {
	name := id.Type().String()
	if id.Name() != "" {
		name += "-" + url.QueryEscape(id.Name())
	}
	return deadLetters{path: filepath.Join(config.Directory, name+".jsonl"), maxMiB: config.MaxMiB}
}

// check finds out at the start, not at the first bad message, whether the file could be made. It leaves nothing behind.
func (d deadLetters) check() error {
	directory := filepath.Dir(d.path)
	for _, err := os.Stat(directory); errors.Is(err, fs.ErrNotExist) && directory != filepath.Dir(directory); _, err = os.Stat(directory) {
		directory = filepath.Dir(directory)
	}
	file, err := os.CreateTemp(directory, ".reflex-")
	if err != nil {
		return fmt.Errorf("dead_letters::directory must be one that the collector can write in: %w", err)
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// add returns once the messages are on disk.
func (d deadLetters) add(messages []*Incoming) (err error) {
	if err := os.MkdirAll(filepath.Dir(d.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(d.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	info, err := file.Stat()
	if err != nil {
		return err
	} else if info.Size()/mebibyte >= d.maxMiB {
		return fmt.Errorf("%s has reached dead_letters::max_mib; move it away", d.path)
	}

	var lines []byte
	last := []byte{'\n'}
	if _, _ = file.ReadAt(last, info.Size()-1); last[0] != '\n' { // a crash or a full disk cut the last line short
		lines = append(lines, '\n')
	}
	for _, m := range messages {
		letter := deadLetter{
			Version: 1, Arrived: m.arrived.UTC(), Error: m.Fault.Error(),
			Destination: m.Destination, ID: m.ID, ContentType: m.ContentType, Body: m.Body,
		}
		if year := m.Time.UTC().Year(); year >= 1970 && year <= 9999 { // JSON takes no other
			letter.Time = m.Time.UTC()
		}
		if len(m.Headers) > 0 {
			letter.Headers = Plain(m.Headers)
		}
		line, err := json.Marshal(letter)
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	if _, err := file.Write(lines); err != nil {
		return err
	}
	return file.Sync()
}
