package trace

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// layouts are the spellings of a time that can be read in only one way. Each
// also takes a fraction of a second. A time with no zone is UTC.
var layouts = []string{
	time.RFC3339,
	time.DateTime,
	"2006-01-02T15:04:05",
	"2006-01-02T15:04:05Z0700",
	"2006-01-02 15:04:05Z07:00",
	"2006-01-02 15:04:05Z07",
	"2006-01-02 15:04:05 Z07:00",
	"2006-01-02 15:04:05 Z0700",
	"2006-01-02 15:04:05 -0700 MST",
	"2006-01-02 15:04:05 UTC",
	"2006-01-02 3:04:05 PM",
	"2006/1/2 15:04:05",
	"2.1.2006 15:04:05",
	"2 Jan 2006 15:04:05",
	"2-Jan-2006 15:04:05",
	"Jan 2, 2006 15:04:05",
	"Jan 2, 2006 3:04:05 PM",
	"Jan 2, 2006 @ 15:04:05",
	"02/Jan/2006:15:04:05 -0700",
	"Mon, 02 Jan 2006 15:04:05 GMT",
	time.RFC1123Z,
}

// The years that a timestamp may lie in. The range is narrow enough that a Unix
// time's size tells its unit.
var (
	earliest = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
	latest   = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)
)

var (
	dayOrMonthFirst = regexp.MustCompile(`^\d\d?[/-]\d\d?[/-]\d\d`)
	timeOfDay       = regexp.MustCompile(`^\d\d?:\d\d`)
)

// A timeParser remembers the last layout that fitted, since a file rarely changes it.
type timeParser struct{ layout int }

// parse returns the time since the Unix epoch.
func (p *timeParser) parse(stamp string) (time.Duration, error) {
	if stamp == "" {
		return 0, errors.New("the timestamp is missing")
	}
	if !strings.ContainsFunc(stamp, func(r rune) bool { return (r < '0' || r > '9') && r != '.' && r != ',' }) {
		return parseUnix(stamp)
	}
	for range layouts {
		at, err := time.Parse(layouts[p.layout], stamp)
		if err != nil {
			p.layout = (p.layout + 1) % len(layouts)
			continue
		}
		if at.Before(earliest) || at.After(latest) {
			return 0, fmt.Errorf("%q is not between %d and %d", stamp, earliest.Year(), latest.Year())
		}
		return time.Duration(at.UnixNano()), nil
	}
	if dayOrMonthFirst.MatchString(stamp) {
		return 0, fmt.Errorf("%q may have the day or the month first: write it as 2006-01-02 15:04:05", stamp)
	}
	return 0, fmt.Errorf("cannot read %.40q as a time: write it as 2006-01-02 15:04:05.000 or as a Unix time", stamp)
}

func parseUnix(stamp string) (time.Duration, error) {
	whole, fraction, _ := strings.Cut(strings.Replace(stamp, ",", ".", 1), ".")
	count, err := strconv.ParseInt(whole, 10, 64)
	part, fractionErr := strconv.ParseFloat("0."+fraction, 64)
	if err == nil && fractionErr == nil {
		for _, unit := range []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond} {
			if count >= earliest.UnixNano()/int64(unit) && count <= latest.UnixNano()/int64(unit) {
				return time.Duration(count)*unit + time.Duration(part*float64(unit)+0.5), nil
			}
		}
	}
	return 0, fmt.Errorf("%.40q is not a Unix time between %d and %d in seconds, milliseconds, microseconds or nanoseconds, so its unit is unknown",
		stamp, earliest.Year(), latest.Year())
}
