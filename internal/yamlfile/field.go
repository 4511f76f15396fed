package yamlfile

import (
	"cmp"
	"encoding"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// A Field ties a key to its value and its range, so that values from files and
// from Go are checked alike.
type Field struct {
	Key string
	// Set parses a single value, and Get gives it back as Set takes it.
	Set func(text string) error
	Get func() string
	// Check, if set, says whether the value is in range.
	Check func() error
	// Read takes the place of Set for a list or a mapping, and names the line in
	// its own errors. With neither, the value is left to the caller.
	Read func(*yaml.Node) error
}

// Text is a field of any text.
func Text(key string, value *string) Field {
	return Field{Key: key, Set: func(text string) error { *value = text; return nil }, Get: func() string { return *value }}
}

// Span is a field of a duration with a unit.
func Span(key string, value *time.Duration, least, most time.Duration) Field {
	field := ranged(key, value, least, most, "a duration with a unit, such as 250ms", time.ParseDuration)
	set := field.Set
	field.Set = func(text string) error {
		if hours, ok := inHours(text); ok {
			return fmt.Errorf("%s is %.40q: the largest unit is the hour, so write %vh", key, text, hours)
		}
		return set(text)
	}
	return field
}

var daysOrWeeks = regexp.MustCompile(`^(\d{1,4}(?:\.\d+)?) ?(d|days?|w|weeks?)$`)

func inHours(text string) (hours float32, ok bool) {
	match := daysOrWeeks.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return 0, false
	}
	count, err := strconv.ParseFloat(match[1], 64)
	if match[2][0] == 'w' {
		count *= 7
	}
	return float32(24 * count), err == nil
}

// Count is a field of a whole number.
func Count(key string, value *int, least, most int) Field {
	return ranged(key, value, least, most, "a whole number", func(text string) (int, error) {
		// Helm writes a million as 1e+06.
		if number, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, "e+") {
			text = strconv.FormatFloat(number, 'f', -1, 64)
		}
		return strconv.Atoi(text)
	})
}

// Number is a field of any number in a range, which NaN never is.
func Number[T ~float64](key string, value *T, least, most T) Field {
	return ranged(key, value, least, most, "a number", func(text string) (T, error) {
		parsed, err := strconv.ParseFloat(text, 64)
		return T(parsed), err
	})
}

func ranged[T cmp.Ordered](key string, value *T, least, most T, kind string, parse func(string) (T, error)) Field {
	set := func(text string) (err error) {
		if *value, err = parse(text); err != nil {
			return fmt.Errorf("%s is %.40q: it must be %s", key, text, kind)
		}
		return nil
	}
	check := func() error {
		if *value >= least && *value <= most {
			return nil
		}
		return fmt.Errorf("%s is %v: it must be from %v to %v", key, *value, least, most)
	}
	return Field{Key: key, Set: set, Get: func() string { return fmt.Sprint(*value) }, Check: check}
}

// Choice is a field of one of some lower-case words, read in any letter case.
func Choice[T ~string](key string, value *T, options ...T) Field {
	set := func(text string) error { *value = T(strings.ToLower(text)); return nil }
	check := func() error {
		if slices.Contains(options, *value) {
			return nil
		}
		return fmt.Errorf("%s is %.40q: it must be one of %v", key, *value, options)
	}
	return Field{Key: key, Set: set, Get: func() string { return string(*value) }, Check: check}
}

// A Name is a value that is spelled as a lower-case word, such as a mode.
type Name interface {
	encoding.TextUnmarshaler
	fmt.Stringer
}

// Named is a field of a value that parses its own name, read in any letter case.
func Named(key string, value Name) Field {
	set := func(text string) error { return value.UnmarshalText([]byte(strings.ToLower(text))) }
	return Field{Key: key, Set: set, Get: value.String}
}

// Mapping is a field that holds other fields.
func Mapping(key string, fields []Field) Field {
	return Field{Key: key, Read: func(node *yaml.Node) error {
		_, err := ReadMapping(node, fields)
		return err
	}}
}

// Version is the field `version`, which takes 1 up to the newest.
func Version(newest int) Field { return Count("version", new(newest), 1, newest) }

// CheckAll returns the error of the first field out of range.
func CheckAll(fields []Field) error {
	for _, f := range fields {
		if err := f.check(); err != nil {
			return err
		}
	}
	return nil
}

func (f Field) check() error {
	if f.Check == nil {
		return nil
	}
	return f.Check()
}

// CheckWord allows only text that is safe in a header, a label and a log.
func CheckWord(what, word string) error {
	const (
		allowed   = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"
		maxLength = 64
	)
	if word == "" || len(word) > maxLength || strings.Trim(word, allowed) != "" {
		return fmt.Errorf("%s is %.80q: it must be from 1 to %d letters, digits, dots, dashes and underscores", what, word, maxLength)
	}
	return nil
}
