package rules

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/flyball-go/flyball/adaptive"
)

const (
	longestPattern = 1024
	// longestSegment bounds a pattern's segments, so that a path's can be folded on the stack.
	longestSegment = 128
)

// A pattern is a rule's path.
type pattern struct {
	segments []string // in lower case; an empty one stands for any
	subtree  bool     // any more may follow
}

func parsePattern(text string) (pattern, error) {
	bad := func(advice string) error { return fmt.Errorf("path is %.80q: %s", text, advice) }
	switch {
	case len(text) > longestPattern:
		return pattern{}, bad(fmt.Sprintf("it must be at most %d bytes", longestPattern))
	case !strings.HasPrefix(text, "/"):
		return pattern{}, bad("it must start with /")
	case strings.ContainsAny(text, "?# \t\r\n"):
		return pattern{}, bad("it must be one path, with no query or spaces")
	case text == "/":
		return pattern{}, nil
	case strings.HasSuffix(text, "/"):
		return pattern{}, bad("drop the last / for that path alone, or add * for all below it too")
	}
	var p pattern
	var rest string
	if rest, p.subtree = strings.CutSuffix(text, "/*"); rest == "" {
		return p, nil
	}
	for segment := range strings.SplitSeq(rest[1:], "/") {
		literal, ok := parseSegment(segment)
		if !ok {
			return pattern{}, bad(fmt.Sprintf("each segment must be {name} for any one, * at the end for any number, or up to %d bytes of plain text", longestSegment))
		}
		p.segments = append(p.segments, literal)
	}
	return p, nil
}

// parseSegment refuses other routers' wildcards, and text that no path is read as.
func parseSegment(segment string) (literal string, ok bool) {
	if strings.HasPrefix(segment, "{") && strings.HasSuffix(segment, "}") {
		return "", !strings.ContainsAny(segment[1:len(segment)-1], "{}.$")
	}
	literal, err := url.PathUnescape(segment)
	read, _ := nextSegment(literal)
	plain := err == nil && !strings.ContainsAny(segment, "{}*") && !strings.HasPrefix(segment, ":")
	return string(fold(nil, literal)), plain && read == literal && read != "" && read != ".." && len(read) <= longestSegment
}

// nextSegment reads a path as the most lenient servers do: a backslash is a slash,
// ;parameters do not count, and nor do empty and "." segments. At the end it returns "".
func nextSegment(path string) (segment, rest string) {
	for path != "" {
		end, parameters := 0, len(path)
		for ; end < len(path) && path[end] != '/' && path[end] != '\\'; end++ {
			if path[end] == ';' {
				parameters = min(parameters, end)
			}
		}
		segment, path = path[:min(end, parameters)], path[min(end+1, len(path)):]
		if segment != "" && segment != "." {
			return segment, path
		}
	}
	return "", ""
}

// fold appends text with its ASCII letters in lower case.
func fold(to []byte, text string) []byte {
	for _, c := range []byte(text) {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		to = append(to, c)
	}
	return to
}

// resolve carries out a path's ".." segments, and reports whether there were any.
func resolve(path string) (resolved string, climbs bool) {
	if !strings.Contains(path, "..") {
		return path, false
	}
	var kept []string
	for segment, rest := nextSegment(path); segment != ""; segment, rest = nextSegment(rest) {
		if segment == ".." {
			kept, climbs = kept[:max(len(kept)-1, 0)], true
		} else {
			kept = append(kept, segment)
		}
	}
	return strings.Join(kept, "/"), climbs
}

// A node of the tree of patterns holds the rules whose pattern ends there. So
// matching costs what the path is long, however many rules there are.
type node struct {
	literal        map[string]*node
	wildcard       *node
	exact, subtree []*rule
}

func (n *node) add(p pattern, r *rule) {
	for _, segment := range p.segments {
		n = n.child(segment)
	}
	if p.subtree {
		n.subtree = append(n.subtree, r)
	} else {
		n.exact = append(n.exact, r)
	}
}

func (n *node) child(segment string) *node {
	if segment == "" {
		if n.wildcard == nil {
			n.wildcard = new(node)
		}
		return n.wildcard
	}
	if n.literal == nil {
		n.literal = make(map[string]*node)
	}
	if n.literal[segment] == nil {
		n.literal[segment] = new(node)
	}
	return n.literal[segment]
}

// match adds a claim for each rule that matches.
func (n *node) match(claims []claim, request *adaptive.Request, path string) []claim {
	var folded [longestSegment]byte
	for n != nil {
		claims = include(claims, n.subtree, request)
		if n.literal == nil && n.wildcard == nil && n.exact == nil {
			break
		}
		var segment string
		if segment, path = nextSegment(path); segment == "" {
			return include(claims, n.exact, request)
		}
		if n.wildcard != nil {
			claims = n.wildcard.match(claims, request, path)
		}
		if len(segment) > longestSegment {
			break
		}
		n = n.literal[string(fold(folded[:0], segment))]
	}
	return claims
}

// include keeps the claims in order of rank, with one for each rule.
func include(claims []claim, rules []*rule, request *adaptive.Request) []claim {
	for _, r := range rules {
		if !r.matches(request) {
			continue
		}
		place := len(claims)
		for place > 0 && claims[place-1].rank > r.rank {
			place--
		}
		if place > 0 && claims[place-1].rule == r {
			continue
		}
		claims = append(claims, claim{rule: r})
		for i := len(claims) - 1; i > place; i-- {
			claims[i], claims[i-1] = claims[i-1], claims[i]
		}
	}
	return claims
}
