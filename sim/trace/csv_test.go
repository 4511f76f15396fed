package trace_test

import (
	"fmt"
	"log"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/flyball-go/flyball/sim/trace"
)

const clean = "id,timestamp,duration\n1,2024-03-05 13:00:00,0.5\n2,2024-03-05 13:00:01.5,1.5\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	stamps := func(first, second string) string {
		return strings.NewReplacer("2024-03-05 13:00:00", first, "2024-03-05 13:00:01.5", second).Replace(clean)
	}
	for name, file := range map[string]string{
		"clean":            clean,
		"CRLF, no last":    strings.TrimSpace(strings.ReplaceAll(clean, "\n", "\r\n")),
		"BOM":              "\ufefftimestamp,duration\n2024-03-05 13:00:00,0.5\n2024-03-05 13:00:01.5,1.5\n",
		"UTF-16":           utf16,
		"tabs":             strings.ReplaceAll(clean, ",", "\t"),
		"decimal commas":   strings.NewReplacer(",", ";", ".", ",").Replace(clean),
		"spaces":           strings.ReplaceAll(clean, ",", " , "),
		"title":            "Requests on Tuesday\n\n" + clean,
		"blank rows":       strings.ReplaceAll(clean, "\n", "\n,,\n\n"),
		"header spelling":  strings.Replace(clean, "timestamp", `"@Time_Stamp (UTC)"`, 1),
		"header repeated":  strings.Replace(clean, "2,", "id,timestamp,duration\n2,", 1),
		"out of order":     "timestamp,duration\n2024-03-05 13:00:01.5,1500\n2024-03-05 13:00:00,500\n",
		"date apart":       "Date,Time,duration\n2024-03-05,13:00:00,1\n2024-03-05,13:00:01.5,3\n",
		"zones":            stamps("2024-03-05T14:00:00+01:00", "2024-03-05T13:00:01.5Z"),
		"day first":        stamps("05.03.2024 13:00:00", "5.3.2024 13:00:01.5"),
		"Unix seconds":     stamps("1709643600", "1709643601.5"),
		"Unix millis":      stamps("1709643600000", "1709643601500"),
		"Unix nanoseconds": stamps("1709643600000000000", "1709643601500000000"),
	} {
		got, err := trace.ReadCSV(strings.NewReader(file))
		want := &trace.Trace{
			Start:      time.Date(2024, 3, 5, 13, 0, 0, 0, time.UTC),
			Requests:   []trace.Request{{At: 0, Size: 0.5}, {At: 1500 * time.Millisecond, Size: 1.5}},
			SizeColumn: "duration",
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: read %+v, %v", name, got, err)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                                      "timestamp column",
		"a,b\n1,2\n":                            "timestamp column",
		"timestamp\r1709643600\r":               "carriage return",
		"timestamp\n":                           "no rows",
		"timestamp,value\n1709643600,94\n":      `line 1: column "value"`,
		"title\n" + clean + "3,yesterday,1\n":   `line 5: column "timestamp": cannot read "yesterday"`,
		clean + "3,,1\n":                        `line 4: column "timestamp": the timestamp is missing`,
		clean + "3,03/05/2024 13:00:00,1\n":     "day or the month first",
		clean + "3,45356.54,1\n":                "unit is unknown",
		clean + "3,1.70964E+12,1\n":             "line 4",
		clean + "3,0001-01-01 00:00:00,1\n":     "not between",
		clean + "3,2026-03-05 13:00:00,1\n":     "limit is 366 days",
		clean + "3,2024-03-05 13:00:00,-1\n":    `line 4: column "duration"`,
		clean + `3,2024-03-05 13:00:00,"1,234"`: "thousands",
		clean + "3,\"2024-03-05\n":              "line 4",
	} {
		if _, err := trace.ReadCSV(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error is %v, want %q", file, err, want)
		}
	}
}

func TestMissingSizesAreUnknown(t *testing.T) {
	got, err := trace.ReadCSV(strings.NewReader(clean + "3,2024-03-05 13:00:02,N/A\n"))
	if err != nil || got.Requests[2].Size != trace.UnknownSize || got.Requests[1].Size != 1.5 {
		t.Errorf("read %+v, %v", got, err)
	}
}

func TestBusyRateIgnoresIdleSpellsAndCoarseClocks(t *testing.T) {
	for _, resolution := range []time.Duration{1, time.Second} {
		var recorded trace.Trace
		for i := range 10_000 {
			at := time.Duration(i)*time.Second/250 + time.Duration(i/5000)*time.Hour
			recorded.Requests = append(recorded.Requests, trace.Request{At: at.Truncate(resolution)})
		}
		if got := recorded.BusyRate(); math.Abs(float64(got)-250) > 1 {
			t.Errorf("at a resolution of %v, the busy rate is %v, want 250", resolution, got)
		}
	}
}

func ExampleReadCSV() {
	recorded, err := trace.ReadCSV(strings.NewReader("timestamp\n2024-03-05T13:00:00Z\n2024-03-05T13:01:30Z\n"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(recorded.Requests), recorded.Span())
	// Output: 2 1m30s
}
