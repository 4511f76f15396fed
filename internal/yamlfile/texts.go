package yamlfile

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxTexts bounds a list, which aliases could otherwise have read many times over.
const maxTexts = 1000

// Texts is a field of one text or a list of them, each of which must pass check.
func Texts(key string, values *[]string, check func(string) error) Field {
	read := func(node *yaml.Node) error {
		items := itemsOf(node)
		if len(items) == 0 || len(items) > maxTexts {
			return ErrorAt(node, fmt.Errorf("%s has %d values: give from 1 to %d, or leave it out", key, len(items), maxTexts))
		}
		for _, item := range items {
			if item = resolve(item); item.Kind != yaml.ScalarNode {
				return ErrorAt(item, fmt.Errorf("%s must be a single value or a list of them", key))
			}
			text := strings.TrimSpace(item.Value)
			if err := check(text); err != nil {
				return ErrorAt(item, err)
			}
			*values = append(*values, text)
		}
		return nil
	}
	checkAll := func() error {
		for _, text := range *values {
			if err := check(text); err != nil {
				return err
			}
		}
		return nil
	}
	return Field{Key: key, Read: read, Check: checkAll}
}

// RejectNull is for a [Texts] field in which a null must not pass for the text that spells it.
func RejectNull(key string, value *yaml.Node) error {
	for _, item := range itemsOf(value) {
		if resolve(item).Tag == "!!null" {
			return ErrorAt(item, fmt.Errorf("%s has no value: give one, or leave it out", key))
		}
	}
	return nil
}
