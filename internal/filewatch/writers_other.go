//go:build !linux

package filewatch

// Other systems do not say when a writer closes a file, so only time tells.
type writerMonitor struct{}

func newWriterMonitor() *writerMonitor       { return nil }
func (*writerMonitor) isWriting(string) bool { return false }
func (*writerMonitor) close()                {}
