package evidence

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/otelcol-reflex/reflex/internal/registry"
)

func TestAStoreKeepsItsBudgetAndOwnsUpToEveryLoss(t *testing.T) {
	type added struct {
		at            int64
		header, entry []byte
	}
	for seed := range uint64(20) {
		random, s, all := rand.New(rand.NewPCG(seed, 0)), &store{budget: 20_000}, map[string][]added{}
		h := header{id: 1}
		for at := range int64(2000) {
			if random.IntN(20) == 0 {
				h = header{id: h.id + 1, data: fmt.Append(nil, "header ", at)}
			}
			name, entry := fmt.Sprint(random.IntN(1+random.IntN(1+int(seed*seed)))), fmt.Append(make([]byte, 1<<random.IntN(1+random.IntN(14))), at)
			s.add(s.lane(name), at, &h, entry)
			all[name] = append(all[name], added{at, h.data, entry})
			require.LessOrEqual(t, s.bytes, s.budget)
		}
		for _, l := range s.copyLanes(func(string) bool { return true }) {
			kept := map[string][]byte{}
			for header, entry := range l.entries() {
				kept[string(entry)] = header
			}
			for _, a := range all[l.name] {
				header, found := kept[string(a.entry)]
				require.True(t, found && bytes.Equal(header, a.header) || !found && a.at <= l.lost, "seed %d, lane %s, at %d", seed, l.name, a.at)
			}
		}
	}
}

func TestSendersCannotMakeLanesWithoutEnd(t *testing.T) {
	w := newWorld(t, New(patient), schemas)
	w.send("", 3*maxRecordLanes, func(i int, record plog.LogRecord) { record.SetEventName(fmt.Sprint("type-", i)) })
	w.play("1s A n=1")
	require.LessOrEqual(t, len(w.records.lanes), maxRecordLanes+1)

	_, rows := w.try(registry.Draft{Text: "select n from A"})
	require.Equal(t, []string{`1s {"n":1}`}, rows)
}
