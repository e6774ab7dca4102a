package devicereceiver

import (
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

// maxHeld bounds the memory of all the uploads that one listener is reading or has not yet answered.
const maxHeld = 4 * greatestMaxFrame

// eachUpload gives the body, or each file of a form.
func eachUpload(request *http.Request, take func(name string, content io.Reader) error) error {
	if media, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type")); media != "multipart/form-data" {
		return take(strings.TrimPrefix(request.URL.Path, "/"), request.Body)
	}
	form, err := request.MultipartReader()
	for files := 0; err == nil; {
		var part *multipart.Part
		if part, err = form.NextPart(); err == io.EOF { //nolint:errorlint // a form that is cut short wraps io.EOF
			if files == 0 {
				return errors.New("the form holds no file")
			}
			return nil
		} else if err == nil && part.FileName() != "" {
			files++
			err = take(part.FileName(), part)
		}
	}
	return err
}

// budget counts what is written to it against maxHeld, for one request.
type budget struct {
	spent *atomic.Int64
	own   int64
}

func (b *budget) Write(data []byte) (int, error) {
	if b.own += int64(len(data)); b.spent.Add(int64(len(data))) > maxHeld {
		return 0, refusal{errBusy, http.StatusServiceUnavailable}
	}
	return len(data), nil
}

func (b *budget) release() { b.spent.Add(-b.own) }

// patientBody has a deadline only while it is read. One that passed later would end a request that is waiting.
type patientBody struct {
	io.Reader
	setDeadline func(time.Time) error
	patience    time.Duration
}

func (b patientBody) Read(into []byte) (int, error) {
	_ = b.setDeadline(time.Now().Add(b.patience)) // on a closed connection the read fails too
	n, err := b.Reader.Read(into)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return n, errIdle
	}
	_ = b.setDeadline(time.Time{})
	return n, err
}

// patiently ends the requests whose body stalls. It must be outermost, since unpacking reads the body too.
func patiently(next http.Handler, patience time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		setDeadline, inner := http.NewResponseController(w).SetReadDeadline, *request
		inner.Body = io.NopCloser(patientBody{request.Body, setDeadline, patience})
		next.ServeHTTP(w, &inner)
		_ = setDeadline(time.Now().Add(patience)) // the server reads what is left
	})
}
