package console

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"
)

const (
	// sessionLife is a shift. An unused login link lasts as long.
	sessionLife = 12 * time.Hour
	// maxSessions is for each name, so that no one can end another's by opening many.
	maxSessions = 100

	sessionKeyHeader    = "Reflex-Session-Key"
	sessionKeyParameter = "session_key"
)

// sessions stand in for tokens in browsers. A request needs both halves of one. The cookie is out of a script's
// reach, but browsers send it to every port of the host; the key stays with this origin, but may appear in a URL.
type sessions struct {
	clock  clockwork.Clock
	cookie string // its name, which has the port in it so that two consoles on a host do not share it

	mu          sync.Mutex
	byID        map[string]*session
	code        string // of the login link, until it is used
	codeExpires time.Time
}

type session struct {
	identity
	// Key must come with the cookie: as the header Reflex-Session-Key, or the parameter session_key.
	Key     string    `json:"key"`
	Expires time.Time `json:"expires"`

	id string
}

func (s *sessions) newCode() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.code, s.codeExpires = rand.Text(), s.clock.Now().Add(sessionLife)
	return s.code
}

func (s *sessions) redeem(code string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.code == "" || !sameSecret(code, s.code) {
		return false
	}
	s.code = ""
	return s.clock.Now().Before(s.codeExpires)
}

func (s *sessions) open(who identity) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.clock.Now()
	maps.DeleteFunc(s.byID, func(_ string, old *session) bool { return !now.Before(old.Expires) })
	var oldest *session
	held := 0
	for _, old := range s.byID {
		if old.Name == who.Name {
			if held++; oldest == nil || old.Expires.Before(oldest.Expires) {
				oldest = old
			}
		}
	}
	if held >= maxSessions {
		delete(s.byID, oldest.id)
	}
	opened := &session{identity: who, Key: rand.Text(), Expires: now.Add(sessionLife), id: rand.Text()}
	s.byID[opened.id] = opened
	return opened
}

// find returns the request's session, or nil.
func (s *sessions) find(r *http.Request) *session {
	key := cmp.Or(r.Header.Get(sessionKeyHeader), r.URL.Query().Get(sessionKeyParameter))
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, cookie := range r.CookiesNamed(s.cookie) {
		if found := s.byID[cookie.Value]; found != nil && sameSecret(key, found.Key) && s.clock.Now().Before(found.Expires) {
			return found
		}
	}
	return nil
}

func (s *sessions) end(ended *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byID, ended.id)
}

func (s *sessions) setCookie(c *call, id string, maxAge time.Duration) {
	http.SetCookie(c.w, &http.Cookie{ //nolint:gosec // Secure where there is TLS, which loopback need not have
		Name: s.cookie, Value: id, Path: apiRoot, MaxAge: int(maxAge.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: c.r.TLS != nil || c.r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (c *console) sessionRoutes() []route {
	return []route{
		newRoute("logIn", http.MethodPost, "/session", "Trade a login link's code, or the Authorization header, for a browser's session", c.logIn).
			taking(login{}).openTo(roleAnyone),
		newRoute("whoAmI", http.MethodGet, "/session", "Say who is asking", func(call *call, _ none) (identity, error) { return call.caller, nil }),
		newRoute("logOut", http.MethodDelete, "/session", "End the session", c.logOut).openTo(roleViewer),
	}
}

type login struct {
	// What follows #login= in the link that the console printed. It works once.
	Code string `json:"code,omitempty"`
}

func (c *console) logIn(call *call, _ none) (*session, error) {
	var body login
	if err := call.readJSON(maxBody, &body); err != nil {
		return nil, err
	}
	who, known := identity{roleOperator, roleOperator}, c.sessions.redeem(body.Code)
	if !known {
		who, known = c.checkCredentials(call.r)
	}
	if !known {
		return nil, errUnknownCaller
	}
	opened := c.sessions.open(who)
	c.sessions.setCookie(call, opened.id, sessionLife)
	return opened, nil
}

func (c *console) logOut(call *call, _ none) (*none, error) {
	if s := c.sessions.find(call.r); s != nil {
		c.sessions.end(s)
	}
	c.sessions.setCookie(call, "", -time.Second)
	return nil, nil
}
