package ir

// Partition says how a statement's input can be divided among engines without changing its rows.
// It is keyed, or Free, or else Obstacle says why one engine must see everything.
type Partition struct {
	Inputs []PartitionInput
	// Stores has the column by which each named window or table that it uses is divided.
	// All the statements that use a store agree on it.
	Stores   map[*Store]int
	Free     bool // no event affects another, so any division will do
	Obstacle string
}

// PartitionInput is the key of the events that one filter takes. Key reads Filter.Source, and has the same
// length for each input. Without one, every engine needs the events.
type PartitionInput struct {
	Filter *Filter
	Key    []*Expr
}
