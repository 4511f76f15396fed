package rules

import (
	"context"
	"fmt"
	"strings"

	"github.com/flyball-go/flyball/adaptive"
	"github.com/flyball-go/flyball/adaptive/internal/static"
	"github.com/flyball-go/flyball/internal/yamlfile"
)

// A Key says how a rule tells callers apart.
type Key string

const (
	// ByClient keys on the client's address, or its /64 network in IPv6.
	ByClient Key = "client"
	// ByRoute keys on the router's pattern or the gRPC method. Calls with neither share a key.
	ByRoute Key = "route"

	headerPrefix = "header:"
	funcPrefix   = "func:"
)

// ByHeader keys on the first value of a header or of gRPC metadata. A call without
// one is keyed on its client.
func ByHeader(name string) Key { return Key(headerPrefix + name) }

// ByFunc keys on what the function of that name in [Options.Keys] returns. A call
// for which that is empty is keyed on its client.
func ByFunc(name string) Key { return Key(funcPrefix + name) }

func (k Key) headerName() (string, bool) { return strings.CutPrefix(string(k), headerPrefix) }
func (k Key) funcName() (string, bool)   { return strings.CutPrefix(string(k), funcPrefix) }

func (k *Key) parse(text string) error {
	if text == "" {
		return Key(text).unknown()
	}
	kind, name, named := strings.Cut(text, ":")
	if *k = Key(strings.ToLower(kind)); named {
		*k += Key(":" + strings.TrimSpace(name))
	}
	return nil
}

func (k Key) check() error {
	if name, ok := k.headerName(); ok {
		return yamlfile.CheckWord("the key's header", name)
	}
	if _, isFunc := k.funcName(); isFunc || k == "" || k == ByClient || k == ByRoute {
		return nil
	}
	return k.unknown()
}

func (k Key) unknown() error {
	return fmt.Errorf("key is %.80q: it must be client, route, header:NAME or func:NAME", string(k))
}

// canonical has one spelling for each key, so that a respelled rule keeps its state.
func (k Key) canonical() Key {
	if name, ok := k.headerName(); ok {
		return ByHeader(strings.ToLower(name))
	}
	return k
}

// identifier returns the function that reads the key from a call.
func (k Key) identifier(trusted proxies, options *Options) func(context.Context, *adaptive.Request) static.Key {
	var read func(context.Context, *adaptive.Request) string
	if name, ok := k.headerName(); ok {
		header := spell(name)
		read = func(_ context.Context, request *adaptive.Request) string { return header.first(request) }
	} else if name, ok := k.funcName(); ok {
		read = options.Keys[name]
	} else if k == ByRoute {
		return func(_ context.Context, request *adaptive.Request) static.Key { return static.Key{Text: request.Route} }
	}
	return func(ctx context.Context, request *adaptive.Request) static.Key {
		if read != nil {
			if text := read(ctx, request); text != "" {
				return static.Key{Text: text}
			}
		}
		return static.Key{Address: network(trusted.client(request))}
	}
}
