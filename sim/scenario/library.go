package scenario

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
)

//go:embed library/*.yaml
var library embed.FS

// Names lists the built-in scenarios, in alphabetical order.
func Names() []string {
	entries, _ := fs.ReadDir(library, "library") // the folder is embedded, so this cannot fail
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".yaml")
	}
	return names
}

// Source returns the YAML of a built-in scenario.
func Source(name string) (string, error) {
	source, err := library.ReadFile("library/" + name + ".yaml")
	if err != nil {
		return "", fmt.Errorf("no built-in scenario is called %q", name)
	}
	return string(source), nil
}

// Builtin returns a built-in scenario.
func Builtin(name string) (*Scenario, error) {
	source, err := Source(name)
	if err != nil {
		return nil, err
	}
	s, err := Read(strings.NewReader(source))
	if err != nil {
		return nil, fmt.Errorf("built-in scenario %s: %w", name, err)
	}
	s.Name = name
	return s, nil
}
