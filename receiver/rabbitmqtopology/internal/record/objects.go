package record

import (
	"errors"
	"fmt"
	"strings"

	"github.com/otelcol-reflex/reflex/internal/topology"
)

// table is one of the record's three. Each also has arguments, description, cluster_name and id.
type table struct {
	kind    topology.Kind
	columns string
	fields  func(*topology.Object) []any // pointers, in the columns' order
}

func (t table) name() string { return "rmq_" + string(t.kind) + "s" }

var tables = []table{
	{topology.Queue, "name, vhost, durable, auto_delete", func(o *topology.Object) []any {
		return []any{&o.Name, &o.VHost, &o.Durable, &o.AutoDelete}
	}},
	{topology.Exchange, "name, vhost, type, durable, auto_delete, internal", func(o *topology.Object) []any {
		return []any{&o.Name, &o.VHost, &o.Type, &o.Durable, &o.AutoDelete, &o.Internal}
	}},
	{topology.Binding, "source, vhost, destination, destination_type, routing_key", func(o *topology.Object) []any {
		return []any{&o.Source, &o.VHost, &o.Destination, (*string)(&o.DestinationType), &o.RoutingKey}
	}},
}

// Objects returns the record. It is read anew each time, since people may edit the tables.
func (t *Tx) Objects() (topology.Set, error) {
	var all []*topology.Object
	for _, table := range tables {
		if err := t.eachObject(table, func(_ int64, o *topology.Object) { all = append(all, o) }); err != nil {
			return nil, err
		}
	}
	set := make(topology.Set, len(all))
	for _, o := range all {
		if !o.Key().Implicit() { // rows that were copied from the broker's lists have these
			set.Add(o)
		}
	}
	return set, nil
}

func (t *Tx) eachObject(table table, visit func(id int64, o *topology.Object)) error {
	var row topology.Object
	var id int64
	var arguments string
	query := "SELECT id, coalesce(arguments, ''), coalesce(description, ''), " + table.columns + " FROM " + table.name() + " WHERE cluster_name = ? ORDER BY id"
	err := t.each(query, []any{t.cluster}, append([]any{&id, &arguments, &row.Description}, table.fields(&row)...), func() (err error) {
		o := row
		o.DestinationType = topology.Kind(strings.ToLower(string(o.DestinationType)))
		if o.Arguments, err = topology.ParseArguments(arguments); err != nil {
			return err
		} else if o.VHost == "" {
			return errors.New("vhost is empty; the default one is /")
		} else if table.kind == topology.Binding && o.DestinationType != topology.Queue && o.DestinationType != topology.Exchange {
			return fmt.Errorf("destination_type must be queue or exchange, not %q", row.DestinationType)
		}
		o.Normalize(table.kind)
		visit(id, &o)
		id = 0
		return nil
	})
	if err != nil && id != 0 { // it is scanned first, so it is known even if another column cannot be
		return fmt.Errorf("the row of %s with id %d: %w", table.name(), id, err)
	}
	return err
}

// Edit writes edits to the record.
func (t *Tx) Edit(edits []topology.Edit) error {
	for _, table := range tables {
		replaced := map[topology.Key]bool{}
		var rows [][]any
		for _, edit := range edits {
			if key := edit.Key(); key.Kind != table.kind {
				continue
			} else if edit.Before != nil {
				replaced[key] = true
			}
			if o := edit.After; o != nil {
				rows = append(rows, append(table.fields(o), o.Arguments.String(), storable(o.Description)))
			}
		}
		var ids []any
		if len(replaced) > 0 {
			// Rows are found by what they mean, since one that was written by hand may spell its arguments any way.
			err := t.eachObject(table, func(id int64, o *topology.Object) {
				if replaced[o.Key()] {
					ids = append(ids, id)
				}
			})
			if err != nil {
				return err
			}
		}
		if err := t.delete(table.name(), ids); err != nil {
			return err
		}
		if err := t.insert(table.name(), table.columns+", arguments, description", rows); err != nil {
			return err
		}
	}
	return nil
}
