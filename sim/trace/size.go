package trace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// largestSize keeps the sum of a trace's sizes finite.
const largestSize = 1e18

// noValue is how tools write a missing number.
var noValue = []string{"", "-", "na", "n/a", "nan", "null", "none"}

func parseSize(text string) (float64, error) {
	if slices.Contains(noValue, strings.ToLower(text)) {
		return UnknownSize, nil
	}
	whole, fraction, hasComma := strings.Cut(text, ",")
	if hasComma && len(fraction) == 3 && whole != "0" && len(whole) <= 3 {
		return 0, fmt.Errorf("the comma in %q may mark thousands or a fraction: write the number without it", text)
	}
	size, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || !(size >= 0 && size <= largestSize) {
		return 0, fmt.Errorf("%.40q is not a plain number from 0 to %g: correct it, or rename the column to have sizes drawn", text, largestSize)
	}
	return size, nil
}

// scaleSizes brings the mean of the known sizes to one. If none is above zero,
// it makes them all unknown and reports false.
func scaleSizes(requests []Request) bool {
	var sum, known float64
	for _, request := range requests {
		if request.Size != UnknownSize {
			sum += request.Size
			known++
		}
	}
	for i := range requests {
		if size := &requests[i].Size; sum == 0 {
			*size = UnknownSize
		} else if *size != UnknownSize {
			*size = *size / sum * known
		}
	}
	return sum > 0
}
