package filewatch

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"syscall"
)

// A writerMonitor learns from inotify whether a file was written and not closed since.
// Where inotify is unavailable or blind, as to another machine's writes, it says no.
type writerMonitor struct {
	inotify int // negative if there is none
	// The directory's watch sees a new file's first writes. The file's own sees those made
	// through another name, as to a file that is mounted into a container.
	directory, file int
	writing         bool
}

func newWriterMonitor() *writerMonitor {
	inotify, _ := syscall.InotifyInit1(syscall.IN_NONBLOCK | syscall.IN_CLOEXEC)
	return &writerMonitor{inotify: inotify, directory: -1, file: -1}
}

func (m *writerMonitor) close() { _ = syscall.Close(m.inotify) }

func (m *writerMonitor) isWriting(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	if err != nil || m.inotify < 0 {
		return false
	}
	const writes = syscall.IN_MODIFY | syscall.IN_CLOSE_WRITE
	m.watch(&m.directory, filepath.Dir(target), writes|syscall.IN_MOVED_TO|syscall.IN_EXCL_UNLINK)
	m.watch(&m.file, target, writes)
	var events [4096]byte
	for {
		length, err := syscall.Read(m.inotify, events[:])
		if err != nil || length == 0 {
			return m.writing
		}
		m.apply(events[:length], filepath.Base(target))
	}
}

// watch points a watch descriptor at what the path names now.
func (m *writerMonitor) watch(descriptor *int, path string, mask uint32) {
	current, _ := syscall.InotifyAddWatch(m.inotify, path, mask)
	if current != *descriptor {
		_, _ = syscall.InotifyRmWatch(m.inotify, uint32(*descriptor)) // it is gone already if its file is
		*descriptor, m.writing = current, false
	}
}

func (m *writerMonitor) apply(events []byte, fileName string) {
	for len(events) > 0 {
		var event struct { // of inotify(7), before its name
			Watch                    int32
			Mask, Cookie, NameLength uint32
		}
		start, _ := binary.Decode(events, binary.NativeEndian, &event)
		end := start + int(event.NameLength)
		name := string(bytes.TrimRight(events[start:end], "\x00"))
		if watch := int(event.Watch); watch == m.file || watch == m.directory && name == fileName || event.Mask&syscall.IN_Q_OVERFLOW != 0 {
			m.writing = event.Mask&syscall.IN_MODIFY != 0
		}
		events = events[end:]
	}
}
