package rules

import (
	"errors"
	"fmt"
	"maps"
	"net/textproto"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/internal/yamlfile"
)

// A headerName is spelled as each protocol stores it, so that looking it up allocates nothing.
type headerName struct{ http, grpc string }

func spell(name string) headerName {
	return headerName{textproto.CanonicalMIMEHeaderKey(name), strings.ToLower(name)}
}

func (h headerName) values(request *adaptive.Request) []string {
	switch {
	case request.Header == nil:
		return nil
	case request.Method == "":
		return request.Header.Values(h.grpc)
	}
	return request.Header.Values(h.http)
}

func (h headerName) first(request *adaptive.Request) string {
	if values := h.values(request); len(values) > 0 {
		return strings.TrimSpace(values[0])
	}
	return ""
}

// A headerMatch is one of a rule's [Rule.Headers].
type headerMatch struct {
	name     headerName
	accepted []string
}

const anyValue = "*"

func newHeaderMatches(headers map[string][]string) (matches []headerMatch) {
	for name, accepted := range headers {
		matches = append(matches, headerMatch{spell(name), slices.Clone(accepted)})
	}
	return matches
}

// matches tries every value, so that a client cannot escape a rule by sending one more.
func (m *headerMatch) matches(request *adaptive.Request) bool {
	if m.name.grpc == "host" { // net/http keeps it out of the header
		return m.accepts(request.Host)
	}
	values := m.name.values(request)
	if len(values) == 0 {
		return m.accepts("")
	}
	return slices.ContainsFunc(values, m.accepts)
}

func (m *headerMatch) accepts(value string) bool {
	value = strings.TrimSpace(value)
	return slices.ContainsFunc(m.accepted, func(accepted string) bool {
		return accepted == anyValue && value != "" || strings.EqualFold(accepted, value)
	})
}

// maxHeaders bounds the lookups that one rule adds to a call.
const maxHeaders = 16

var errHeaderCount = fmt.Errorf("header must have from 1 to %d names, or be left out", maxHeaders)

func (r *Rule) readHeaders(mapping *yaml.Node) error {
	if mapping.Kind != yaml.MappingNode {
		return yamlfile.ErrorAt(mapping, errors.New("header must be names with values, such as {X-Plan: free}"))
	}
	entries, err := yamlfile.Entries(mapping)
	if err != nil {
		return err
	}
	if len(entries) == 0 || len(entries) > maxHeaders {
		return yamlfile.ErrorAt(mapping, errHeaderCount)
	}
	r.Headers = make(map[string][]string)
	for _, entry := range entries {
		if err := yamlfile.CheckWord("a header's name", entry.Key.Value); err != nil {
			return yamlfile.ErrorAt(entry.Key, err)
		}
		if err := yamlfile.RejectNull(entry.Key.Value, entry.Value); err != nil {
			return err
		}
		var values []string
		if err := yamlfile.Texts(entry.Key.Value, &values, func(string) error { return nil }).Read(entry.Value); err != nil {
			return err
		}
		r.Headers[entry.Key.Value] = values
	}
	return nil
}

// checkHeaders quotes no value, which may be a credential.
func (r *Rule) checkHeaders() error {
	if len(r.Headers) > maxHeaders {
		return errHeaderCount
	}
	given := make(map[string]bool)
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		if err := yamlfile.CheckWord("a header's name", name); err != nil {
			return err
		}
		switch {
		case len(r.Headers[name]) == 0:
			return fmt.Errorf("header %s has no value to match", name)
		case given[strings.ToLower(name)]:
			return fmt.Errorf("header %s is given twice", name)
		}
		given[strings.ToLower(name)] = true
	}
	return nil
}
