package rules

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/flyball-go/flyball/internal/yamlfile"
)

// formatVersion is the newest version of the file format, and that of a file which states none.
const formatVersion = 1

// Read reads a rules file. Its errors name their line, as do those that [New] and
// [Set.Apply] go on to find, such as a key function that the program lacks.
func Read(r io.Reader) (Config, error) {
	text, err := yamlfile.ReadAll(r)
	if err != nil {
		return Config{}, err
	}
	root, err := yamlfile.ReadDocument(bytes.NewReader(endLine.ReplaceAll(text, nil)))
	if err != nil {
		return Config{}, err
	}
	var config Config
	if _, err := yamlfile.ReadMapping(root, []yamlfile.Field{
		yamlfile.Version(formatVersion),
		{Key: "trusted_proxies", Read: config.readProxies},
		{Key: "rules", Read: config.readRules},
		yamlfile.Choice("end", new(string), "true"),
	}, "rules"); err != nil {
		return Config{}, err
	}
	return config, nil
}

// endLine is "end: true", which older files have and which means nothing. It is blanked,
// so that a rule appended after it joins the list.
var endLine = regexp.MustCompile(`(?m)^end: +true(?: +#.*| *\r?)$`)

func (c *Config) readProxies(list *yaml.Node) error {
	if list.Kind == yaml.SequenceNode && len(list.Content) == 0 {
		return nil
	}
	return yamlfile.Texts("trusted_proxies", new([]string), c.addProxy).Read(list)
}

func (c *Config) addProxy(text string) error {
	proxy, err := parseProxy(text)
	c.TrustedProxies = append(c.TrustedProxies, proxy)
	return err
}

func (c *Config) readRules(list *yaml.Node) error {
	items, err := yamlfile.ReadList("rules", list)
	if err != nil {
		return err
	}
	var size size
	for _, item := range items {
		r := Rule{line: item.Line}
		if _, err := yamlfile.ReadMapping(item, slices.Concat(r.fields(), r.limitFields(), []yamlfile.Field{{Key: "fleet", Read: r.readFleet}}), "name"); err != nil {
			return err
		}
		if err := size.add(&r); err != nil {
			return r.blame(err)
		}
		c.Rules = append(c.Rules, r)
	}
	return nil
}

func (r *Rule) limitFields() (fields []yamlfile.Field) {
	for _, limit := range fileLimits() {
		fields = append(fields, yamlfile.Field{Key: limit.kind(), Read: func(node *yaml.Node) error {
			if r.Limit != nil {
				return yamlfile.ErrorAt(node, fmt.Errorf("a rule has one limit: give %s a rule of its own", limit.kind()))
			}
			r.Limit = limit
			all, required := limit.fields()
			if node.Tag == "!!null" && len(required) == 0 {
				return nil
			}
			_, err := yamlfile.ReadMapping(node, all, required...)
			return err
		}})
	}
	return fields
}
