package run

// Share is an engine's part in a program that has several partitions.
type Share struct {
	Index int
	// Secondary says that the events being sent have their primary copy in another partition.
	Secondary bool
}
