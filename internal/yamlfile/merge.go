package yamlfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An Entry is a key of a mapping, with its value.
type Entry struct {
	// Name is the key in lower case.
	Name       string
	Key, Value *yaml.Node
}

// Both bounds keep aliases from multiplying a file, or from leading in a circle.
const (
	maxMerges  = 100
	maxEntries = 1000
)

// Entries returns a mapping's own entries, and then those that its merge key, <<, brings
// in and that are not yet given.
func Entries(mapping *yaml.Node) ([]Entry, error) {
	m := merger{given: make(map[string]bool)}
	if err := m.add(mapping); err != nil {
		return nil, err
	}
	return m.entries, nil
}

type merger struct {
	entries      []Entry
	given        map[string]bool
	merges, read int
}

func (m *merger) add(mapping *yaml.Node) error {
	var merged *yaml.Node
	own := make(map[string]bool)
	for pair := range slices.Chunk(mapping.Content, 2) {
		entry := Entry{Name: strings.ToLower(pair[0].Value), Key: pair[0], Value: resolve(pair[1])}
		switch m.read++; {
		case m.read > maxEntries:
			return ErrorAt(entry.Key, fmt.Errorf("there are over %d keys here", maxEntries))
		case own[entry.Name]:
			return ErrorAt(entry.Key, fmt.Errorf("%.40s is given twice", entry.Name))
		case entry.Key.Tag == "!!merge":
			merged = entry.Value
		case !m.given[entry.Name]:
			m.entries, m.given[entry.Name] = append(m.entries, entry), true
		}
		own[entry.Name] = true
	}
	if merged == nil {
		return nil
	}
	return m.merge(merged)
}

func (m *merger) merge(value *yaml.Node) error {
	for _, source := range itemsOf(value) {
		source = resolve(source)
		if source.Kind != yaml.MappingNode {
			return ErrorAt(source, errors.New("<< must be a mapping or a list of them, such as *defaults"))
		}
		if m.merges++; m.merges > maxMerges {
			return ErrorAt(source, fmt.Errorf("this merges itself, or over %d mappings", maxMerges))
		}
		if err := m.add(source); err != nil {
			return err
		}
	}
	return nil
}

// itemsOf takes a value that is not a list for a list of one.
func itemsOf(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}
