package jobprobe

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/otelcol-reflex/reflex/internal/job"
)

const wrapperTimeout = 10 * time.Second

// wrapper is the connection of one `reflex run`.
type wrapper struct {
	writing    sync.Mutex
	connection *websocket.Conn
}

func (w *wrapper) send(order job.Order) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	_ = w.connection.SetWriteDeadline(time.Now().Add(wrapperTimeout)) // it only notes the time
	return w.connection.WriteJSON(order)
}

func (j *jobs) serveWrapper(response http.ResponseWriter, request *http.Request) {
	upgrader := websocket.Upgrader{CheckOrigin: func(r *http.Request) bool { return r.Header.Get("Origin") == "" }} // no web page
	connection, err := upgrader.Upgrade(response, request, nil)
	if err != nil {
		return // the upgrader has answered
	}
	defer connection.Close()
	defer context.AfterFunc(request.Context(), func() { _ = connection.Close() })()
	connection.SetReadLimit(job.MaxReport)

	w := &wrapper{connection: connection}
	var report job.Report
	_ = connection.SetReadDeadline(time.Now().Add(wrapperTimeout))
	if connection.ReadJSON(&report) != nil || report.Secret == "" || report.Started.IsZero() {
		return
	}
	_ = connection.SetReadDeadline(time.Time{})
	defer j.book.disconnected(job.ID(report.Secret), w)
	for secret := report.Secret; report.Secret == secret; {
		if err := j.book.report(report, w); err != nil {
			j.warn("A job's report cannot be taken", err)
			return
		}
		if report.End != nil {
			_ = w.send(job.Order{Recorded: true}) // a wrapper that misses this reports again
			return
		}
		if connection.ReadJSON(&report) != nil {
			return
		}
	}
}
