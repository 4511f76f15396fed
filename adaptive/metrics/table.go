package metrics

import (
	"cmp"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// Every series has these two labels.
const (
	limiterLabel = "limiter"
	ruleLabel    = "rule"
)

// maxLabels is the number that flyball_requests_total has.
const maxLabels = 5

func label(name, value string) *dto.LabelPair { return &dto.LabelPair{Name: &name, Value: &value} }

// A family is the series of one metric name.
type family struct {
	desc       *prometheus.Desc
	kind       dto.MetricType
	labelNames []string // beside the limiter and the rule
}

// A series has all its labels but for the limiter and the rule. Scrapes share
// those, where [prometheus.NewConstMetric] would check and copy each every time.
type series struct {
	family
	labels            []*dto.LabelPair // sorted by name
	limiterAt, ruleAt int
}

func (f family) with(values ...string) *series {
	limiter, rule := label(limiterLabel, ""), label(ruleLabel, "")
	labels := []*dto.LabelPair{limiter, rule}
	for i, name := range f.labelNames {
		labels = append(labels, label(name, values[i]))
	}
	slices.SortFunc(labels, func(a, b *dto.LabelPair) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return &series{family: f, labels: labels, limiterAt: slices.Index(labels, limiter), ruleAt: slices.Index(labels, rule)}
}

// A table says how to read each series from a snapshot.
type table[S any] []row[S]

type row[S any] struct {
	*series
	// A row has a value or a histogram.
	value     func(*S) float64
	histogram func(*S) *dto.Histogram
	// exists is nil for a series that always does.
	exists func(*S) bool
}

func (t *table[S]) add(series *series, value func(*S) float64) { t.addIf(nil, series, value) }

func (t *table[S]) addIf(exists func(*S) bool, series *series, value func(*S) float64) {
	t.insert(row[S]{series: series, value: value, exists: exists})
}

// insert keeps the rows in the order of their labels, which saves the registry most of its sorting.
func (t *table[S]) insert(r row[S]) {
	at, _ := slices.BinarySearchFunc(*t, r, func(a, b row[S]) int {
		return slices.CompareFunc(a.labels, b.labels, func(a, b *dto.LabelPair) int { return cmp.Compare(a.GetValue(), b.GetValue()) })
	})
	*t = slices.Insert(*t, at, r)
}

// A scrape is where samples go, and whose they are.
type scrape struct {
	out           chan<- prometheus.Metric
	limiter, rule *dto.LabelPair
}

func (t table[S]) send(to *scrape, snapshot *S) {
	for i := range t {
		r := &t[i]
		if r.exists != nil && !r.exists(snapshot) {
			continue
		}
		s := &sample{series: r.series}
		copy(s.labels[:], r.labels)
		s.labels[r.limiterAt], s.labels[r.ruleAt] = to.limiter, to.rule
		if r.histogram != nil {
			s.histogram = r.histogram(snapshot)
		} else {
			s.value = r.value(snapshot)
		}
		to.out <- s
	}
}

// A sample is a [prometheus.Metric].
type sample struct {
	series    *series
	labels    [maxLabels]*dto.LabelPair
	value     float64
	histogram *dto.Histogram
}

func (s *sample) Desc() *prometheus.Desc { return s.series.desc }

func (s *sample) Write(out *dto.Metric) error {
	out.Label = slices.Clip(s.labels[:len(s.series.labels)]) // a wrapping registry appends its own
	switch {
	case s.histogram != nil:
		out.Histogram = s.histogram
	case s.series.kind == dto.MetricType_COUNTER:
		out.Counter = &dto.Counter{Value: &s.value}
	default:
		out.Gauge = &dto.Gauge{Value: &s.value}
	}
	return nil
}
