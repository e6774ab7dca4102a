package devicereceiver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.uber.org/zap"
)

const (
	// queuePatience is how long an upload waits for room before it is told to come again.
	queuePatience = 5 * time.Second
	// bodyPatience is the longest silence within a request, unless idle_timeout is less.
	bodyPatience = time.Minute
)

var errBusy = errors.New("the queue is full; send this again later")

type httpListener struct {
	*frontEnd
	config   *Listener
	listener net.Listener
	server   *http.Server
	held     atomic.Int64 // the bytes of the uploads that are in memory
	// handling is read-locked by each request, since the server may be closed while some are being answered.
	handling sync.RWMutex
}

// refusal is an error with the status that it is answered with.
type refusal struct {
	error
	status int
}

func (h *httpListener) open(ctx context.Context, host component.Host) (err error) {
	settings := confighttp.NewDefaultServerConfig()
	// A compressed body is bounded by this both before and after it is unpacked.
	settings.Auth, settings.MaxRequestBodySize, settings.WriteTimeout = h.config.Auth, h.MaxUploadSize, 0
	settings.ReadHeaderTimeout = min(h.IdleTimeout, bodyPatience)
	// A web page must not be able to post to a listener that only its reader's machine can reach.
	if h.server, err = settings.ToServer(ctx, host.GetExtensions(), h.receiver.Telemetry, http.NewCrossOriginProtection().Handler(h)); err != nil {
		return err
	}
	h.server.IdleTimeout, h.server.Handler = settings.ReadHeaderTimeout, patiently(h.server.Handler, settings.ReadHeaderTimeout)
	h.listener, err = h.listen(ctx, h.config)
	return err
}

func (h *httpListener) close() {
	if h.listener != nil {
		_ = h.listener.Close()
	}
}

func (h *httpListener) serve(ctx context.Context) {
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := h.server.Serve(h.listener); !errors.Is(err, http.ErrServerClosed) {
			h.receiver.Logger.Error("A listener has stopped", zap.String("front_end", h.label()), zap.Error(err))
		}
	})
	<-ctx.Done()
	grace, cancel := context.WithTimeout(h.receiver.draining, queuePatience)
	defer cancel()
	if h.server.Shutdown(grace) != nil {
		_ = h.server.Close()
	}
	serving.Wait()
	h.handling.Lock() // for good: a request that comes even later is turned away
}

// ServeHTTP answers once the pipeline has the upload's events.
func (h *httpListener) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var sum receipt
	var err error = refusal{errStopping, http.StatusServiceUnavailable}
	if h.handling.TryRLock() {
		defer h.handling.RUnlock()
		sum, err = h.take(w, request)
	}
	refused := refusal{status: http.StatusOK}
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		refused = refusal{h.tooLarge(), http.StatusRequestEntityTooLarge}
	case errors.As(err, &refused):
	case err != nil:
		refused = refusal{err, http.StatusBadRequest}
	case sum.Errors > 0 && sum.Events == 0:
		refused.status = http.StatusBadRequest
	}
	if refused.error != nil {
		sum.Error = refused.Error()
	}
	if refused.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(refused.status)
	_ = json.NewEncoder(w).Encode(sum) // the sender may have gone
}

func (h *httpListener) take(w http.ResponseWriter, request *http.Request) (sum receipt, err error) {
	if request.Method != http.MethodPost && request.Method != http.MethodPut {
		w.Header().Set("Allow", "POST, PUT")
		return sum, refusal{errors.New("send data with POST or PUT"), http.StatusMethodNotAllowed}
	}
	if len(request.URL.Query().Get("device")) > maxListed { // each of the upload's events would carry it
		return sum, fmt.Errorf("device must be at most %d bytes long", maxListed)
	}
	s, held, key := h.sessionOf(request), &budget{spent: &h.held}, request.Header.Get("Idempotency-Key")
	defer held.release()
	if request.ContentLength > h.MaxUploadSize {
		err = &http.MaxBytesError{}
	} else {
		err = eachUpload(request, func(name string, content io.Reader) error {
			if h.store == nil {
				content = io.TeeReader(content, held)
			}
			digest := sha256.New()
			if key != "" {
				content = io.TeeReader(content, digest)
			}
			p, err := h.parcelOf(request.Context(), s, name, content)
			if err != nil {
				return err
			}
			// The content counts too: devices behind one address, or one that has restarted, use the same keys.
			if key != "" {
				_, _ = fmt.Fprintf(digest, "%q%q%q%d", p.origin.Protocol, p.origin.Device, key, sum.Events+sum.Errors)
				p.origin.UID = hex.EncodeToString(digest.Sum(nil)[:16])
			}
			return h.deliver(request.Context(), p, &sum)
		})
	}
	if errors.As(err, new(*http.MaxBytesError)) {
		s.report(h.tooLarge())
	}
	return sum, err
}

// sessionOf lets a request name its device, unless the settings or a certificate do.
func (h *httpListener) sessionOf(request *http.Request) *session {
	if named := request.URL.Query().Get("device"); named != "" && h.ID == "" && !h.certified {
		return h.with(named)
	}
	peer, _ := netip.ParseAddrPort(request.RemoteAddr) // the server wrote it
	return h.called(knownAs(h.config.Identify, peer, request.TLS))
}

func (h *httpListener) parcelOf(ctx context.Context, s *session, name string, content io.Reader) (*parcel, error) {
	if h.store == nil {
		body, err := io.ReadAll(content)
		if err != nil {
			return nil, err
		}
		upload := session{frontEnd: s.frontEnd, lane: s.lane, known: s.known, device: s.device} // each file has its own header
		return upload.message(body, h.framed() || h.protocol.Streamed && !h.Framing.None), nil
	}
	file, err := h.store.Receive(content)
	if errors.As(err, new(*fs.PathError)) {
		return nil, s.unstored(err)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if file.Size == 0 {
		return nil, errors.New("the file is empty")
	}
	p, err := s.keep(ctx, file, name)
	if err != nil {
		return nil, s.unstored(err)
	}
	return p, nil
}

// unstored tells the rules why, and the sender only that it should try again.
func (s *session) unstored(err error) error {
	s.report(fmt.Errorf("a file cannot be stored: %w", err))
	return refusal{errors.New("the file cannot be stored; send it again later"), http.StatusServiceUnavailable}
}

func (h *httpListener) deliver(ctx context.Context, p *parcel, sum *receipt) error {
	done := make(chan receipt, 1)
	p.receipt = done
	waiting, cancel := context.WithTimeout(ctx, queuePatience)
	defer cancel()
	if !p.session.lane.add(waiting, p) {
		return refusal{errBusy, http.StatusServiceUnavailable}
	}
	select {
	case <-ctx.Done():
		return refusal{ctx.Err(), http.StatusServiceUnavailable}
	case r := <-done:
		if consumererror.IsPermanent(r.lost) {
			return refusal{errors.New("the pipeline refuses these events"), http.StatusInternalServerError}
		} else if r.lost != nil {
			return refusal{errStopping, http.StatusServiceUnavailable}
		}
		*sum = receipt{Events: sum.Events + r.Events, Errors: sum.Errors + r.Errors, Error: cmp.Or(r.Error, sum.Error)}
		return nil
	}
}
