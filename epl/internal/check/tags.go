package check

import (
	"slices"

	"github.com/otelcol-reflex/reflex/epl/internal/ir"
	"github.com/otelcol-reflex/reflex/epl/internal/types"
)

// taggedEvent returns a match as an event whose members are its tags.
func (s *statement) taggedEvent(tagged *ir.Tagged) operand {
	row := types.RowOf("", nil)
	for _, tag := range tagged.Tags {
		t := tag.Schema.Type
		if tag.Array {
			t = types.ListOf(t)
		}
		row.Fields = append(row.Fields, types.Field{Name: tag.Name, Type: t})
	}
	event := s.eventOf(tagged.Source, row, nil)
	event.member = func(i int) operand { return s.tagOperand(tagged, tagged.Tags[i]) }
	return event
}

func (s *statement) tagOperand(tagged *ir.Tagged, tag *ir.Tag) operand {
	column := func(from int) *ir.Expr { return s.column(tagged.Source, tagged.Column(tag, from)) }
	if tag.Schema.Name == "" {
		return plain(invalid)
	} else if !tag.Array {
		return operand{
			row: tag.Schema.Type, schema: tag.Schema,
			member:  func(i int) operand { return plain(column(i)) },
			time:    func() *ir.Expr { return column(ir.TagTime) },
			present: func() *ir.Expr { return s.not(s.tree, s.isNull(s.tree, column(ir.TagTime))) },
		}
	}
	column = func(from int) *ir.Expr {
		// What an array collects of each match inside the repeat: whether its tag was matched, or its own items.
		for array := tag; array.Item != nil; array = array.Item {
			if array.Item.Array {
				tagged.Column(array.Item, ir.TagList)
			} else {
				tagged.Column(array.Item, ir.TagTime)
			}
		}
		return s.column(tagged.Source, tagged.Column(tag, from))
	}
	return operand{
		count: func() *ir.Expr { return column(ir.TagCount) },
		list: func() *ir.Expr {
			for i := range tag.Schema.Type.Fields {
				keepInItems(tagged, tag, i)
			}
			return column(ir.TagList)
		},
		item: func(place *ir.Expr) operand {
			row := &ir.Expr{Op: ir.OpItem, Type: tag.Schema.Type, Args: []*ir.Expr{column(ir.TagList), place}}
			return s.itemOperand(tagged, tag, row)
		},
	}
}

// itemOperand is one event of an array tag, whose rows then hold the members that are read of it.
func (s *statement) itemOperand(tagged *ir.Tagged, tag *ir.Tag, row *ir.Expr) operand {
	return operand{
		row:     tag.Schema.Type,
		present: func() *ir.Expr { return s.not(s.tree, s.isNull(s.tree, row)) },
		member: func(i int) operand {
			keepInItems(tagged, tag, i)
			return plain(row).opened().member(i)
		},
	}
}

func keepInItems(tagged *ir.Tagged, tag *ir.Tag, column int) {
	if slices.Contains(tag.ItemColumns, column) {
		return
	}
	tag.ItemColumns, tag.Schema.Used[column] = append(tag.ItemColumns, column), true
	if item := tag.Item; item != nil && item.Array {
		keepInItems(tagged, item, column)
	} else if item != nil {
		tagged.Column(item, column)
	}
}
