package cepprocessor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/otelcol-reflex/reflex/epl"
	"github.com/otelcol-reflex/reflex/internal/registry"
)

const ordersFile = "create schema Order(id string, amount double);\n"

func (r *rig) book() registry.Rulebook { return registry.Rulebooks()[r.id] }

func change(verb registry.Verb, name, text string) registry.Change {
	return registry.Change{Verb: verb, TextID: registry.TextID{Kind: registry.RuleText, Name: name}, Text: text, By: "token ann"}
}

func (r *rig) tryChange(verb registry.Verb, name, text string) error {
	return r.book().Apply(r.t.Context(), change(verb, name, text))
}

func (r *rig) change(verb registry.Verb, name, text string) {
	r.t.Helper()
	require.NoError(r.t, r.tryChange(verb, name, text))
}

// order sends one, and returns the matches that it gave, without their times.
func (r *rig) order(id string) (rows []string) {
	before := len(r.rows())
	r.sendNow("Order", "id", id, "amount", 10.0)
	r.pass(3 * time.Second)
	for _, row := range r.rows()[before:] {
		row, _, _ = strings.Cut(row, " @")
		rows = append(rows, row)
	}
	return rows
}

func TestAStoredRuleKeepsItsStateThroughOthersChangesAndRestarts(t *testing.T) {
	bothWaysOfStopping(t, ordersFile, func(r *rig, stop func()) {
		r.change(registry.Put, "total", "// so far\r\nselect count(*) as n from Order")
		assert.Equal(r.t, []string{"total n=1"}, r.order("a"))
		r.change(registry.Put, "each", "insert into Id select id from Order; select id from Id")
		r.change(registry.Pause, "each", "")
		stop()
		r.start()
		assert.Equal(r.t, []string{"total n=2"}, r.order("b"))
		r.change(registry.Resume, "each", "")
		r.change(registry.Delete, "total", "")
		assert.Equal(r.t, []string{"each id=c"}, r.order("c"))
	})
}

func TestAChangeIsInForceWhenItReturnsThoughAnotherIsStillTakingOver(t *testing.T) {
	running(t, ordersFile+"@Name('x') select id from Order(id = 'none')", func(r *rig) {
		r.sendNow("Order", "id", "waiting")
		r.change(registry.Put, "one", "select 1 as n from Order(amount > 0)")
		r.change(registry.Put, "two", "select 2 as n from Order(amount > 0)")
		assert.Equal(t, []string{"one n=1", "two n=2"}, r.order("a"))
	})
}

func TestPausingAnUnnamedRuleRenamesNoOther(t *testing.T) {
	const first, second = "select 1 as n from Order;\n", "select 2 as n from Order;\n"
	running(t, ordersFile+first+second, func(r *rig) {
		r.change(registry.Pause, "rules-1", "")
		assert.Equal(t, []string{"rules-2 n=2"}, r.order("a"))
		r.writeRules(ordersFile + second)
		r.pass(2 * time.Second)
		assert.Equal(t, []string{"rules-1 n=2"}, r.order("b"), "the pause does not pass to the rule that now has the name")
	})
}

func TestDeclarationsThatSourcesRepeatStayInTheSameWords(t *testing.T) {
	const shared = "create variable int least = 5;\n"
	running(t, ordersFile+shared+"@Name('big') select id from Order(amount > least)", func(r *rig) {
		r.change(registry.Put, "too", shared+"select id from Order(amount > least)")
		r.change(registry.Pause, "big", "")
		assert.Equal(t, []string{"too id=a"}, r.order("a"))
		r.change(registry.Put, "limits", "create variable int most = 50")
		r.change(registry.Put, "small", "create variable int most = 50; select id from Order(amount < most)")
		assert.Len(t, r.order("b"), 2)
	})
}

func TestATextIsPausedByTheNameThatItWasStoredUnder(t *testing.T) {
	running(t, ordersFile, func(r *rig) {
		r.change(registry.Put, "both", "insert into Id select id from Order; @Name('one') select id from Id; @Name('two') select id from Id")
		r.change(registry.Pause, "both", "")
		assert.Empty(t, r.order("a"))
		r.change(registry.Resume, "both", "")
		assert.Len(t, r.order("b"), 2)
	})
}

func TestANewRuleDoesNotInheritThePauseOfOneThatIsGone(t *testing.T) {
	running(t, ordersFile+"@Name('ids') select id from Order", func(r *rig) {
		r.change(registry.Pause, "ids", "")
		r.writeRules(ordersFile)
		r.pass(2 * time.Second)
		r.change(registry.Put, "ids", "select id from Order")
		assert.Equal(t, []string{"ids id=a"}, r.order("a"))
	})
}

func TestAStoredRuleThatNeedsAPausedOneDoesNotStopAStart(t *testing.T) {
	const feed = "@Name('feed') insert into Fed select * from Order;"
	running(t, ordersFile+feed, func(r *rig) {
		r.change(registry.Put, "amounts", "select amount from Fed")
		restartWith := func(rules string) { r.stop(); r.writeRules(rules); r.start() }
		restartWith("create schema Order(id string);" + feed)
		r.change(registry.Pause, "feed", "")
		restartWith(ordersFile + feed)
		assert.Empty(t, r.order("a"))
		r.change(registry.Resume, "feed", "")
		assert.Equal(t, []string{"amounts amount=10.0"}, r.order("b"))
	})
}

func TestARefusalListsOnlyTheFirstFaults(t *testing.T) {
	running(t, ordersFile, func(r *rig) {
		var faults epl.Diagnostics
		require.ErrorAs(t, r.tryChange(registry.Put, "x", strings.Repeat("select idd from Order;\n", 2*maxFaults)), &faults)
		assert.Len(t, faults, maxFaults)
	})
}

func TestAnExportKeepsTheNamesAndPausesOfUnnamedStatements(t *testing.T) {
	running(t, ordersFile, func(r *rig) {
		r.change(registry.Put, "x", "select 1 as n from Order; select 2 as n from Order; select 3 as n from Order")
		r.change(registry.Pause, "x-1", "")
		r.writeRules(ordersFile + r.book().Edition().Texts[0].AsFile)
		r.pass(2 * time.Second)
		assert.Equal(t, []string{"x-2 n=2", "x n=3"}, r.order("a"))
	})
}

func TestChangesThatAreRefusedChangeNothing(t *testing.T) {
	running(t, ordersFile+"@Name('feed') insert into Big select id from Order;\n@Name('big') select id from Big", func(r *rig) {
		r.change(registry.Put, "pair", "@Name('helper') insert into Pair select id from Order; select id from Pair")
		stale, schema := change(registry.Put, "pair", "select id from Order"), change(registry.Put, "Refund", "create schema Other(id string)")
		namesake := change(registry.Put, "Order", "create schema OrderLine(id string)")
		stale.IfVersion, schema.Kind, namesake.Kind = new(0), registry.SchemaText, registry.SchemaText
		for want, refused := range map[string]registry.Change{
			"console:rules/x.epl:1:8: ":      change(registry.Put, "x", "select idd from Order"),
			"console:rules/x.epl:1:17: ":     change(registry.Put, "x", "/* é😀 ... .. */ @Action(to='nowhere') select id from Order"),
			"there is no statement here":     change(registry.Put, "x", "// create it later"),
			"use --data-raw":                 change(registry.Put, "x", ""),
			"this must declare Order":        namesake,
			"cannot be a name":               change(registry.Put, "x') @Drop //", "select id from Order"),
			"big is in the file":             change(registry.Put, "big", "select id from Order"),
			"feed is in the file":            change(registry.Delete, "feed", ""),
			"has a rule called big too":      change(registry.Put, "x", "@Name('big') select id from Order"),
			"has a rule called helper too":   change(registry.Put, "a", "@Name('helper') select id from Order"),
			"helper is a part of":            change(registry.Put, "helper", "select id from Order"),
			"other rules need feed":          change(registry.Pause, "feed", ""),
			"no rule called \"x\"":           change(registry.Pause, "x", ""),
			"is at version 1, by token ann":  stale,
			"this must declare Refund":       schema,
			"nothing called \"x\" was writt": change(registry.Delete, "x", ""),
		} {
			assert.ErrorContains(t, r.book().Apply(t.Context(), refused), want)
		}
		assert.ElementsMatch(t, []string{"big id=a", "pair id=a"}, r.order("a"))
		assert.Len(t, r.book().Edition().Texts, 1)
	})
}

func TestFilesCannotBreakAStoredRuleUnnoticed(t *testing.T) {
	running(t, ordersFile, func(r *rig) {
		r.change(registry.Put, "ids", "select id from Order")
		r.change(registry.Put, "amounts", "select amount from Order")
		r.writeRules("create schema Order(id string);")
		r.pass(2 * time.Second)
		assert.Contains(t, r.book().Edition().Refusal, "console:rules/amounts.epl:1:8")
		r.change(registry.Pause, "ids", "")
		assert.Equal(t, []string{"amounts amount=10.0"}, r.order("a"), "a pause works while the files are refused")
		r.change(registry.Resume, "ids", "")

		r.stop()
		r.start() // which must not fail, or the console could not mend it
		assert.Equal(t, []string{"ids id=b"}, r.order("b"))
		assert.Contains(t, r.reports(), "reflex.failure set_aside amounts")
		r.writeRules(ordersFile)
		r.pass(2 * time.Second)
		assert.Len(t, r.order("c"), 2, "it comes back by itself")
	})
}

func TestAnExportedRuleMovesToItsFileWithItsState(t *testing.T) {
	running(t, ordersFile, func(r *rig) {
		r.change(registry.Put, "a", "select count(*) as n from Order // all; of them")
		r.change(registry.Put, "b", "select id from Order; // each")
		r.order("x")
		texts := r.book().Edition().Texts
		r.writeRules(ordersFile + texts[0].AsFile + "\n" + texts[1].AsFile)
		r.pass(2 * time.Second)
		assert.Equal(t, []string{"a n=2", "b id=y"}, r.order("y"))
		r.change(registry.Delete, "a", "")
		assert.Equal(t, []string{"a n=3", "b id=z"}, r.order("z"))
	})
}

func TestAChangeByAnotherMemberIsPickedUp(t *testing.T) {
	running(t, ordersFile, func(r *rig) {
		require.NoError(t, r.book().(*rulebook).document.Update(t.Context(), func([]byte) ([]byte, error) {
			return []byte(`{"format": 1, "paused": {}, "texts": {
				"rules/here": {"versions": [{"version": 1, "text": "select id from Order"}], "name_at": 0},
				"rules/elsewhere": {"versions": [{"version": 1, "text": "select id from OnlyThere"}], "name_at": 0}}}`), nil
		}))
		r.pass(time.Second)
		assert.Equal(t, []string{"here id=a"}, r.order("a"))
		assert.Empty(t, r.book().Edition().Refusal)
	})
}

func TestAChangeThatCannotBeStoredDoesNotRun(t *testing.T) {
	running(t, ordersFile, func(r *rig) {
		r.disk.full.Store(true)
		require.ErrorContains(t, r.tryChange(registry.Put, "ids", "select id from Order"), "cannot be stored")
		r.disk.full.Store(false)
		r.pass(2 * time.Second)
		assert.Empty(t, r.order("a"))
	})
}

func TestFiringAlertsAreKnownAfterARestart(t *testing.T) {
	bothWaysOfStopping(t, ordersFile+"@Name('busy') @Alert select id from Order#time(1 hour) group by id having count(*) > 0", func(r *rig, stop func()) {
		r.order("a")
		r.pass(30 * time.Minute)
		r.order("b")
		stop()
		r.start()
		require.Len(r.t, r.book().Firing(), 2)
		r.pass(40 * time.Minute)
		require.Len(r.t, r.book().Firing(), 1)
		assert.Equal(r.t, epl.String("b").String(), r.book().Firing()[0].Columns[0].Value.String())
		r.change(registry.Pause, "busy", "")
		r.pass(time.Second)
		assert.Empty(r.t, r.book().Firing())
	})
}

func TestHistoryIsBoundedAndKeepsWhatStands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stored, _ := decodeStoredRules(nil)
		standing, now := map[string]string{}, time.Unix(0, 0)
		for i := range 100 {
			name, text := fmt.Sprint("r", rapid.IntRange(0, 3).Draw(t, "rule")), fmt.Sprint(i)+strings.Repeat(" ", rapid.SampledFrom([]int{0, 0, 100_000}).Draw(t, "size"))
			if now = now.Add(time.Second); standing[name] != "" && rapid.IntRange(0, 9).Draw(t, "delete") == 0 {
				require.NoError(t, stored.write(change(registry.Delete, name, ""), now))
				delete(standing, name)
			} else {
				require.NoError(t, stored.write(change(registry.Put, name, text), now))
				standing[name] = text
			}
		}
		bytes := 0
		for _, text := range stored.Texts {
			require.LessOrEqual(t, len(text.Versions), maxVersions)
			for _, version := range text.Versions[:len(text.Versions)-1] {
				bytes += len(version.Text)
			}
		}
		require.LessOrEqual(t, bytes, maxHistoryBytes)
		require.Len(t, stored.ids(), len(standing))
		for _, id := range stored.ids() {
			require.Equal(t, standing[id.Name], stored.Texts[keyOf(id)].latest().Text)
		}
	})
}
