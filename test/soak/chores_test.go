//go:build integration && linux

package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// passing is in the name of each rule that comes and goes.
const passing = "passing"

// runDevices has a fleet of 100 meters, and boats that hang up in the middle of a sentence, half of them with a reset.
func (r *rig) runDevices() {
	reading := func(round int) string { return fmt.Sprintf(`{"meter": "meter-%d", "volts": 230.5}`, round%100) }
	send := func(network, address, text string, reset bool) error {
		connection, err := net.Dial(network, address)
		if err != nil {
			return err
		}
		_, err = io.WriteString(connection, text)
		if reset {
			time.Sleep(300 * time.Millisecond)
			err = errors.Join(err, connection.(*net.TCPConn).SetLinger(0))
		}
		return errors.Join(err, connection.Close())
	}
	r.every(500*time.Millisecond, "a device on TCP", func(round int) error {
		return send("tcp", r.addresses["DEVICE_TCP"], strings.Repeat("$SDDPT,0.5,0.5,*7B\r\n", 10)+"$SDDPT,0.5,0.5,*00\r\n$SDD", round%2 == 0)
	})
	r.every(250*time.Millisecond, "a device on UDP", func(round int) error { return send("udp", r.addresses["DEVICE_UDP"], reading(round), false) })
	r.every(500*time.Millisecond, "a device on HTTP", func(round int) error {
		_, err := call(http.MethodPost, "http://"+r.addresses["DEVICE_HTTP"], "application/json", reading(round))
		return err
	})
}

// runJobs has jobs on the agent that ping, and jobs that hang until a rule of the server cancels them.
func (r *rig) runJobs() {
	r.every(time.Second, "a job's pings", func(round int) error {
		_, err := get(fmt.Sprintf("http://%s/ping/a-key-for-the-soak/job-%d/%s", r.addresses["JOBS"], round/2, []string{"start", "0"}[round%2]))
		return err
	})
	r.every(5*time.Second, "a job that hangs", func(int) error {
		if r.command("reflex", "run", "--endpoint", r.addresses["JOBS"], "--name", "stuck", "--", "sleep", "60").Run() == nil {
			return errors.New("it was not cancelled")
		}
		return nil
	})
}

// operate does what people do: look at consoles, edit rules, load probes, and meddle with the broker.
func (r *rig) operate() {
	for _, c := range r.collectors() {
		r.every(time.Millisecond, c.name+"'s watchdog", func(int) error { c.watchdog.Until("WATCHDOG=1"); return nil })
	}
	pages := []string{
		"/overview", "/rules", "/rules/unpaid", "/rules/overdue/waiting", "/alerts", "/actions", "/audit", "/matches", "/peers", "/nodes", "/schemas",
	}
	for _, member := range r.members {
		r.browse(member, append([]string{"/cluster"}, pages...), "/matches/live")
	}
	r.browse(r.server, append([]string{
		"/history?limit=20", "/nodes/agent/probes/host_probe", "/nodes/local/probes/device", "/nodes/local/probes/rabbitmq_topology",
	}, pages...), "/matches/live", "/nodes/agent/probes/host_probe/events", "/nodes/local/probes/device/events")

	r.every(30*time.Second, "an edit of a file", func(round int) (err error) {
		for _, c := range append([]*collector{r.server}, r.members...) {
			err = errors.Join(err, c.writeRules("passing.epl", passingRule(fmt.Sprint(passing, "_", round), round)))
		}
		return err
	})
	r.every(45*time.Second, "an edit in a console", func(round int) error {
		_, err := r.server.api("PUT /rules/" + passing + " " + passingRule(passing, round))
		return err
	})
	r.every(5*time.Second, "loading a probe", func(round int) error {
		_, err := r.server.api([]string{"PUT", "DELETE"}[round%2] + " /nodes/agent/probes/command_probe%2Fraid {}")
		return err
	})
	r.every(10*time.Second, "drift", func(round int) error {
		r.rabbitMQ.API(r.t, []string{"PUT", "DELETE"}[round%2], fmt.Sprint("queues/%2F/stray-", round/2), map[string]any{"durable": true})
		return nil
	})
}

func passingRule(name string, round int) string {
	return fmt.Sprintf("@Name('%s') select shop, count(*) as n from order.placed(amount > %d)#tumble(5 sec) group by shop;", name, round%100)
}

func (r *rig) browse(c *collector, pages []string, streams ...string) {
	r.every(time.Second, c.name+"'s pages", func(round int) error {
		_, err := c.api("GET " + pages[round%len(pages)])
		return err
	})
	r.every(3*time.Second, c.name+"'s streams", func(round int) error { return c.peek(streams[round%len(streams)]) })
	r.every(2*time.Minute, c.name+"'s evidence", func(round int) error {
		if round == 0 {
			return nil // nothing has matched yet
		}
		matches, err := c.api("GET /matches")
		_, why := c.api("GET /matches/" + gjson.Get(matches, "value.0.uid").String() + "/evidence")
		_, try := c.api("POST /rules/draft/try " + passingRule("draft", round))
		return errors.Join(err, why, try)
	})
}

// peek reads a stream for a second, and hangs up.
func (c *collector) peek(path string) error {
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.console+"/api/v1"+path, http.NoBody)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	time.AfterFunc(time.Second, hangUp)
	if _, err := io.Copy(io.Discard, response.Body); !errors.Is(err, context.Canceled) {
		return fmt.Errorf("%s ended by itself: %s", path, response.Status)
	}
	return nil
}

// interrupt makes the brokers' clients and the JMX probe connect again.
func (r *rig) interrupt() {
	for _, name := range gjson.GetBytes(r.rabbitMQ.API(r.t, http.MethodGet, "connections", nil), "#.name").Array() {
		r.rabbitMQ.API(r.t, http.MethodDelete, "connections/"+url.PathEscape(name.String()), nil)
	}
	for _, server := range r.restartable {
		server.Stop()
		server.Start()
	}
}
