package trace

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a trace.
const (
	MaxRequests = 50_000_000
	MaxSpan     = 366 * 24 * time.Hour

	// The header must be within the file's first headerLines and headerBytes.
	headerLines = 20
	headerBytes = 64 << 10
)

// timeColumns are the usual names of a request's time, the likeliest first.
var timeColumns = []string{"timestamp", "datetime", "starttime", "time", "ts", "date"}

// sizeColumns are the usual names of a measure of a request's work. Only
// proportions are used, so its unit does not matter.
var sizeColumns = []string{"generatedtokens", "outputtokens", "completiontokens", "duration", "durationms", "elapsed", "latency", "latencyms", "requesttime", "responsetime"}

// countColumns mark a row as many requests, which would be misread as one.
var countColumns = []string{"value", "count", "requests", "requestss", "requestcount", "rate", "rps", "qps", "metricvalue"}

// ReadCSV reads a CSV file that has one request a row and a timestamp column.
// Rows may be in any order. An error names the line at fault.
func ReadCSV(r io.Reader) (*Trace, error) {
	text := bufio.NewReaderSize(transform.NewReader(r, textunicode.BOMOverride(encoding.Nop.NewDecoder())), headerBytes)
	head, err := text.Peek(headerBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	header, err := findHeader(head)
	if err != nil {
		return nil, err
	}
	if _, err := text.Discard(header.end); err != nil {
		return nil, err
	}
	requests, err := header.readRequests(text)
	if err != nil {
		return nil, err
	}
	return assemble(requests, cell(header.cells, header.size))
}

// absent is the index of a column that a file lacks.
const absent = -1

type header struct {
	line      int
	end       int // offset of the first row
	separator rune
	cells     []string

	time, date, size int // columns
}

// findHeader passes over any title to the first line that names a time column.
func findHeader(head []byte) (header, error) {
	var h header
	for line := range bytes.Lines(head) {
		if h.line++; h.line > headerLines {
			break
		}
		if bytes.ContainsRune(bytes.TrimSpace(line), '\r') {
			return h, fmt.Errorf("line %d: lines end in a lone carriage return: save the file with LF or CRLF", h.line)
		}
		h.end += len(line)
		h.cells, h.separator = splitWidest(line)
		if h.time = h.find(timeColumns...); h.time == absent {
			continue
		}
		h.date, h.size = h.find("date"), h.find(sizeColumns...)
		if count := h.find(countColumns...); count != absent {
			return h, fmt.Errorf("line %d: column %q suggests that a row is a count or a rate, but a trace has one row for each request: rename the column if this file does too",
				h.line, cell(h.cells, count))
		}
		return h, nil
	}
	return h, fmt.Errorf("no header in the first %d lines has a timestamp column: name it one of %s", headerLines, strings.Join(timeColumns, ", "))
}

// find returns the column with the first of the names that the header has.
func (h *header) find(names ...string) int {
	for _, name := range names {
		if column := slices.IndexFunc(h.cells, func(cell string) bool { return plainName(cell) == name }); column != absent {
			return column
		}
	}
	return absent
}

// splitWidest splits a line by whichever usual separator gives the most cells.
// A lone cell gets a separator that no date contains.
func splitWidest(line []byte) (cells []string, separator rune) {
	for _, candidate := range "\t;,|" {
		if split, err := newReader(bytes.NewReader(line), candidate).Read(); err == nil && len(split) > len(cells) {
			cells, separator = split, candidate
		}
	}
	return cells, separator
}

func newReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// plainName makes "@Time_Stamp (UTC)" read as "timestamp".
func plainName(cell string) string {
	cell, _, _ = strings.Cut(cell, "(")
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, cell)
}

// readRequests returns the rows in the file's order, timed from the Unix epoch.
func (h *header) readRequests(rows io.Reader) ([]Request, error) {
	var requests []Request
	var clock timeParser
	for reader := newReader(rows, h.separator); ; {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return requests, nil
		}
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w", h.line+broken.StartLine, broken.Err)
		}
		if err != nil {
			return nil, err
		}
		if h.isFiller(row) {
			continue
		}
		request, err := h.parse(row, &clock)
		if len(requests) == MaxRequests {
			err = fmt.Errorf("more than the limit of %d requests", MaxRequests)
		}
		if err != nil {
			line, _ := reader.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", h.line+line, err)
		}
		requests = append(requests, request)
	}
}

// isFiller is true of a blank row, and of the header again where files were joined.
func (h *header) isFiller(row []string) bool {
	stamp := cell(row, h.time)
	return stamp == cell(h.cells, h.time) || stamp == "" && strings.TrimSpace(strings.Join(row, "")) == ""
}

func (h *header) parse(row []string, clock *timeParser) (request Request, err error) {
	stamp := cell(row, h.time)
	if h.date != absent && h.date != h.time && timeOfDay.MatchString(stamp) {
		stamp = cell(row, h.date) + " " + stamp
	}
	if request.At, err = clock.parse(stamp); err != nil {
		return request, fmt.Errorf("column %q: %w", cell(h.cells, h.time), err)
	}
	if request.Size, err = parseSize(cell(row, h.size)); err != nil {
		return request, fmt.Errorf("column %q: %w", cell(h.cells, h.size), err)
	}
	return request, nil
}

func cell(row []string, column int) string {
	if column == absent || column >= len(row) {
		return ""
	}
	return strings.TrimSpace(row[column])
}

// assemble puts requests in order, and makes their times and sizes relative.
func assemble(requests []Request, sizeColumn string) (*Trace, error) {
	if len(requests) == 0 {
		return nil, errors.New("no rows follow the header")
	}
	slices.SortFunc(requests, func(a, b Request) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Size, b.Size)) })
	first, last := requests[0].At, requests[len(requests)-1].At
	start := time.Unix(0, int64(first)).UTC()
	if last-first > MaxSpan {
		return nil, fmt.Errorf("the timestamps run from %s to %s: the limit is %d days",
			start.Format(time.DateOnly), start.Add(last-first).Format(time.DateOnly), MaxSpan/(24*time.Hour))
	}
	for i := range requests {
		requests[i].At -= first
	}
	if !scaleSizes(requests) {
		sizeColumn = ""
	}
	return &Trace{Start: start, Requests: requests, SizeColumn: sizeColumn}, nil
}
