package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flyball-go/flyball/signals"
	"github.com/flyball-go/flyball/sim"
)

const (
	chartWidth    = 60
	chartHeight   = 8
	stepsInColumn = sim.Steps / chartWidth

	goodMark, badMark, refusedMark = '█', 'x', '·'
)

// charts draws each result's scored attempts over time, all to one scale.
func charts(results ...*sim.Result) string {
	columns := make([][]sim.Counts, len(results))
	tallest := 1
	for i, r := range results {
		for steps := range slices.Chunk(r.Timeline[:], stepsInColumn) {
			column := sim.Sum(steps)
			columns[i] = append(columns[i], column)
			tallest = max(tallest, column.Attempts()-column.Unscored)
		}
	}

	var text strings.Builder
	length := results[0].Length
	top := rateLabel(signals.Per(float64(tallest)*chartWidth, length))
	for i, r := range results {
		fmt.Fprintf(&text, "\n%s\n", r.Policy)
		for row, label := chartHeight-1, top; row >= 0; row, label = row-1, "" {
			level := (float64(row) + 0.5) / chartHeight * float64(tallest)
			fmt.Fprintf(&text, "%10s │%s\n", label, marksAt(level, columns[i]))
		}
		fmt.Fprintf(&text, "%10s └%s %v\n", "0", strings.Repeat("─", chartWidth), brief(length))
	}
	fmt.Fprintf(&text, "%12s%c good   %c late or failed   %c refused\n", "", goodMark, badMark, refusedMark)
	return text.String()
}

func marksAt(level float64, columns []sim.Counts) string {
	marks := make([]rune, len(columns))
	for i, c := range columns {
		switch {
		case level < float64(c.Good):
			marks[i] = goodMark
		case level < float64(c.Good+c.Late+c.Failed):
			marks[i] = badMark
		case level < float64(c.Attempts()-c.Unscored):
			marks[i] = refusedMark
		default:
			marks[i] = ' '
		}
	}
	return strings.TrimRight(string(marks), " ")
}

func rateLabel(rate signals.QPS) string {
	if rate >= 100 && rate < 1e8 {
		return fmt.Sprintf("%.0f/s", rate)
	}
	return fmt.Sprintf("%.2g/s", rate)
}
