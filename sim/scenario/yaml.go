package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// formatVersion is the newest version of the file format, and that of a file which states none.
	formatVersion = 1
	// MaxFileSize is the limit on a scenario file, in bytes.
	MaxFileSize = 4 << 20
)

// Read reads a scenario in YAML. An error names the line or the field at fault.
func Read(r io.Reader) (*Scenario, error) {
	root, err := readDocument(r)
	if err != nil {
		return nil, err
	}
	s, version := &Scenario{Backoff: DefaultBackoff}, formatVersion
	fields := append(s.fields(), count("version", &version, 1, formatVersion), field{key: "phases"})
	values, err := readMapping(root, fields, "timeout", "phases")
	if err != nil {
		return nil, err
	}
	if s.Phases, err = readPhases(values["phases"]); err != nil {
		return nil, err
	}
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return s, nil
}

func readDocument(r io.Reader) (*yaml.Node, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("the file is above the limit of %d MiB", MaxFileSize>>20)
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
			return nil, err
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, errorAt(&document, errors.New("a second document: a file holds one scenario"))
		default:
			root = document.Content[0]
		}
	}
}

// readPhases lets each phase inherit from the one before all that it leaves out.
func readPhases(list *yaml.Node) ([]Phase, error) {
	if list.Kind != yaml.SequenceNode {
		return nil, errorAt(list, errors.New("phases must be a list"))
	}
	phases := make([]Phase, 0, len(list.Content))
	phase, required := DefaultPhase(), []string{"duration", "workers", "service"}
	for _, item := range list.Content {
		if phase.RampTo > 0 {
			phase.Rate, phase.RampTo = phase.RampTo, 0
		}
		values, err := readMapping(resolve(item), phase.fields(), required...)
		if err != nil {
			return nil, err
		}
		if ramp := values["ramp_to"]; ramp != nil && phase.RampTo == 0 {
			return nil, errorAt(ramp, errors.New("ramp_to is 0: it must be above 0"))
		}
		if err := phase.validate(); err != nil {
			return nil, errorAt(item, err)
		}
		phases, required = append(phases, phase), nil
	}
	return phases, nil
}

// readMapping sets the fields that a mapping names, and returns its values by key.
func readMapping(mapping *yaml.Node, fields []field, required ...string) (map[string]*yaml.Node, error) {
	if mapping.Kind != yaml.MappingNode {
		return nil, errorAt(mapping, errors.New("expected keys with values, such as `timeout: 1s`"))
	}
	values := make(map[string]*yaml.Node)
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := strings.ToLower(pair[0].Value), resolve(pair[1])
		if values[key] != nil {
			return nil, errorAt(pair[0], fmt.Errorf("%s is given twice", key))
		}
		values[key] = value
		if err := setField(fields, key, value); err != nil {
			return nil, errorAt(pair[0], err)
		}
	}
	for _, key := range required {
		if values[key] == nil {
			return nil, errorAt(mapping, fmt.Errorf("%s is missing", key))
		}
	}
	return values, nil
}

func setField(fields []field, key string, value *yaml.Node) error {
	var keys []string
	for _, f := range fields {
		switch {
		case f.key != key:
			keys = append(keys, f.key)
		case f.set == nil: // the caller reads it
			return nil
		case value.Kind != yaml.ScalarNode:
			return fmt.Errorf("%s must be a single value", key)
		default:
			if err := f.set(strings.TrimSpace(value.Value)); err != nil {
				return err
			}
			return f.check()
		}
	}
	return fmt.Errorf("unknown key %q: the keys here are %s", key, strings.Join(keys, ", "))
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func errorAt(node *yaml.Node, err error) error { return fmt.Errorf("line %d: %w", node.Line, err) }
