package epl_test

import (
	"bytes"
	"fmt"
	"log"
	"net/url"
	"time"

	"github.com/otelcol-reflex/reflex/epl"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	type Person struct {
		Name string
		Age  int
	}
	program, err := epl.Compile(`
		create schema Person(name string, age int);
		select name, avg(age) as mean from Person#length(2)`)
	must(err)
	engine := program.NewEngine(time.Now())
	engine.Listen(func(m *epl.Match) { fmt.Println(m.Get("name"), m.Get("mean")) })
	for _, person := range []Person{{"Ada", 30}, {"Bo", 40}, {"Cy", 20}} {
		must(engine.Send("Person", person))
	}
	// Output:
	// Ada 30
	// Bo 35
	// Cy 30
}

func ExampleEngine_AdvanceTo() {
	program, err := epl.Compile(`
		create schema Request(id string);
		create schema Reply(id string);
		@Message('no reply to {id}')
		select r.id as id from pattern [every r=Request -> (timer:interval(30 sec) and not Reply(id = r.id))]`)
	must(err)
	start := time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)
	engine := program.NewEngine(start)
	engine.Listen(func(m *epl.Match) { fmt.Println(m.Time.Format(time.TimeOnly), m.Message()) })
	must(engine.Send("Request", map[string]any{"id": "a"}))
	must(engine.Send("Request", map[string]any{"id": "b"}))
	must(engine.AdvanceTo(start.Add(10 * time.Second)))
	must(engine.Send("Reply", map[string]any{"id": "a"}))
	must(engine.AdvanceTo(start.Add(time.Hour)))
	// Output: 09:00:30 no reply to b
}

func ExampleWithFunction() {
	hostOf := func(address string) (string, error) {
		parsed, err := url.Parse(address)
		if err != nil {
			return "", err
		}
		return parsed.Hostname(), nil
	}
	program, err := epl.Compile(`
		create schema Visit(address string);
		select host_of(address) as host from Visit`, epl.WithFunction("host_of", hostOf))
	must(err)
	engine := program.NewEngine(time.Now())
	engine.Listen(func(m *epl.Match) { fmt.Println(m.Get("host")) })
	must(engine.Send("Visit", []any{"https://example.com:8443/cart"}))
	must(engine.Send("Visit", []any{"::"}))
	// Output:
	// example.com
	// <nil>
}

func ExampleWithAggregate() {
	type Trade struct{ Price, Shares float64 }
	type Totals struct{ Paid, Shares float64 }
	meanPrice := epl.Aggregate[Totals, Trade, float64]{
		Enter:  func(t *Totals, in Trade) { t.Paid, t.Shares = t.Paid+in.Price*in.Shares, t.Shares+in.Shares },
		Leave:  func(t *Totals, in Trade) { t.Paid, t.Shares = t.Paid-in.Price*in.Shares, t.Shares-in.Shares },
		Result: func(t Totals) float64 { return t.Paid / t.Shares },
	}
	program, err := epl.Compile(`
		create schema Trade(price double, shares double);
		select mean_price(price, shares) as mean from Trade#length(2)`, epl.WithAggregate("mean_price", meanPrice))
	must(err)
	engine := program.NewEngine(time.Now())
	engine.Listen(func(m *epl.Match) { fmt.Println(m.Get("mean")) })
	for _, trade := range []Trade{{10, 1}, {20, 3}, {40, 1}} {
		must(engine.Send("Trade", trade))
	}
	// Output:
	// 10
	// 17.5
	// 25
}

func ExampleProgram_Restore() {
	program, err := epl.Compile(`create schema Tick(); @Name('ticks') select count(*) as n from Tick`)
	must(err)
	engine := program.NewEngine(time.Now())
	must(engine.Send("Tick", []any{}))
	var saved bytes.Buffer
	_, err = engine.Snapshot().WriteTo(&saved)
	must(err)

	snapshot, err := epl.ReadSnapshot(&saved)
	must(err)
	engine, changes, err := program.Restore(snapshot)
	must(err)
	engine.Listen(func(m *epl.Match) { fmt.Println(changes.Kept, m.Get("n")) })
	must(engine.Send("Tick", []any{}))
	// Output: [ticks] 2
}
