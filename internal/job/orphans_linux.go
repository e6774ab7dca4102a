package job

import "golang.org/x/sys/unix"

// adoptOrphans keeps even a process that detaches itself below this one, where a cancel finds it.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
