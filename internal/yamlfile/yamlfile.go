// Package yamlfile reads the YAML files that users write, strictly: an unknown
// key, a repeated one or a value out of range is an error that names its line.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxSize is the limit on a file, in bytes.
const MaxSize = 4 << 20

// ReadAll returns a file's text, unless it is above [MaxSize].
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err == nil && len(data) > MaxSize {
		return nil, fmt.Errorf("the file is above the limit of %d MiB", MaxSize>>20)
	}
	return data, err
}

// ReadDocument returns the root of a file's one document.
func ReadDocument(r io.Reader) (*yaml.Node, error) {
	data, err := ReadAll(r)
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainSyntax(data, err)
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, ErrorAt(&document, errors.New("a second document: a file holds only one"))
		default:
			root = document.Content[0]
		}
	}
}

// explainSyntax points at what pasting can bring into a file.
func explainSyntax(data []byte, err error) error {
	lineAt := func(offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }
	if at := markdownFence.FindIndex(data); at != nil {
		return fmt.Errorf("line %d: a Markdown fence is not YAML: keep only the lines between the fences", lineAt(at[0]))
	}
	if at := bytes.IndexAny(data, "\t\u00a0`"); at >= 0 {
		return fmt.Errorf("%w: look for a tab, a no-break space or a backquote, which pasting can bring in; the first is on line %d", err, lineAt(at))
	}
	return err
}

var markdownFence = regexp.MustCompile("(?m)^\ufeff? *(```|~~~)")

// ReadMapping sets the fields that a mapping names, in any letter case, and
// returns its values by key.
func ReadMapping(mapping *yaml.Node, fields []Field, required ...string) (map[string]*yaml.Node, error) {
	if mapping.Kind != yaml.MappingNode {
		return nil, ErrorAt(mapping, fmt.Errorf("expected keys with values: the keys here are %s", keysOf(fields)))
	}
	entries, err := Entries(mapping)
	if err != nil {
		return nil, err
	}
	values := make(map[string]*yaml.Node)
	for _, entry := range entries {
		index := slices.IndexFunc(fields, func(f Field) bool { return f.Key == entry.Name })
		if index < 0 {
			return nil, ErrorAt(entry.Key, fmt.Errorf("unknown key %.40q: the keys here are %s", entry.Name, keysOf(fields)))
		}
		values[entry.Name] = entry.Value
		if err := fields[index].read(entry.Key, entry.Value); err != nil {
			return nil, err
		}
	}
	for _, key := range required {
		if values[key] == nil {
			return nil, ErrorAt(mapping, fmt.Errorf("%s is missing", key))
		}
	}
	return values, nil
}

func (f Field) read(key, value *yaml.Node) error {
	switch {
	case f.Read != nil:
		return f.Read(value)
	case f.Set == nil:
		return nil
	case value.Kind != yaml.ScalarNode:
		return ErrorAt(key, fmt.Errorf("%s must be a single value", f.Key))
	}
	if err := f.Set(strings.TrimSpace(value.Value)); err != nil {
		return ErrorAt(key, err)
	}
	return ErrorAt(key, f.check())
}

// ReadList returns the items of the list that is the value of a key.
func ReadList(key string, list *yaml.Node) ([]*yaml.Node, error) {
	if list.Kind != yaml.SequenceNode {
		return nil, ErrorAt(list, fmt.Errorf("%s must be a list", key))
	}
	items := make([]*yaml.Node, len(list.Content))
	for i, item := range list.Content {
		items[i] = resolve(item)
	}
	return items, nil
}

// ErrorAt puts a node's line before an error. It returns nil for nil.
func ErrorAt(node *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", node.Line, err)
}

func keysOf(fields []Field) string {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.Key
	}
	return strings.Join(keys, ", ")
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
