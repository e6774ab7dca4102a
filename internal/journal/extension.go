package journal

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// InMemory is the value of a `storage` setting that asks for nothing to be saved.
const InMemory = "memory"

// ErrNoStorage is returned when a `storage` setting is empty and the collector has no storage extension.
var ErrNoStorage = errors.New(`there is no storage extension, so a restart would lose all state. Add:

extensions:
  file_storage: {directory: ./state, create_directory: true, fsync: true}
service:
  extensions: [file_storage]

or accept the loss with "storage: memory"`)

// FindStorage returns the extension that a component's `storage` setting means: the one that it names,
// or the only one if it is empty. For InMemory it returns nil.
func FindStorage(host component.Host, setting string) (storage.Extension, error) {
	if setting == InMemory {
		return nil, nil //nolint:nilnil // no extension is the answer
	}
	var names []string
	var only storage.Extension
	for id, extension := range host.GetExtensions() {
		if candidate, ok := extension.(storage.Extension); ok {
			if id.String() == setting {
				return candidate, nil
			}
			names, only = append(names, id.String()), candidate
		}
	}
	slices.Sort(names)
	choices := strings.Join(append(names, InMemory), ", ")
	switch {
	case setting != "":
		return nil, fmt.Errorf("storage: %q is not a storage extension in service::extensions; choose from %s", setting, choices)
	case len(names) == 0:
		return nil, ErrNoStorage
	case len(names) > 1:
		return nil, fmt.Errorf("storage: there are several storage extensions; choose from %s", choices)
	}
	return only, nil
}
