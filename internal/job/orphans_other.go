//go:build unix && !linux

package job

// adoptOrphans needs Linux.
func adoptOrphans() {}
