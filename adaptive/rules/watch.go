package rules

import (
	"bytes"
	"fmt"

	"github.com/flyball-go/flyball/internal/filewatch"
	"github.com/flyball-go/flyball/internal/yamlfile"
)

// Watch returns a set with the rules of a file, and applies each change to it
// within a second until the set is closed. A file that turns bad or goes missing
// leaves the last good rules in force: see [Stats.Reloads] and [Options.Logger].
//
// It follows renames and swapped symbolic links. It waits for a file that is still
// changing or, on Linux, that its writer has not closed.
func Watch(path string, options Options) (*Set, error) {
	watcher, content := filewatch.Open(path, yamlfile.MaxSize)
	s, err := load(path, content, options)
	if err != nil {
		watcher.Close()
		return nil, err
	}
	s.watcher.Go(func() {
		defer watcher.Close()
		for content, ok := watcher.Next(s.closing); ok; content, ok = watcher.Next(s.closing) {
			config, err := parse(content)
			_ = s.reload(path, &config, err) // it is in the stats and the log
		}
	})
	return s, nil
}

func load(path string, content filewatch.Content, options Options) (*Set, error) {
	if content.Err != nil {
		return nil, content.Err // it names the path
	}
	config, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s, err := newSet(&config, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func parse(content filewatch.Content) (Config, error) {
	if content.Err != nil {
		return Config{}, content.Err
	}
	return Read(bytes.NewReader(content.Text))
}
