// Package filewatch follows a file's changes, and skips what it holds while it is being written.
//
// It reads the path anew each time, so it follows renames and swapped symbolic links, on
// any file system and whatever the file's times say.
package filewatch

import (
	"bytes"
	"io"
	"os"
	"time"
)

const (
	// A change is seen within pollInterval and counts once it has lasted settleTime,
	// which together stay under a second.
	pollInterval = 500 * time.Millisecond
	settleTime   = 400 * time.Millisecond
	// After maxWriteStall with no change, a writer that has not closed the file is taken to have finished.
	maxWriteStall = time.Minute
)

// Content is what a path held at one time.
type Content struct {
	// Text is cut one byte past the size limit.
	Text []byte
	Err  error
}

func (c Content) equal(other Content) bool {
	return bytes.Equal(c.Text, other.Text) && (c.Err == nil) == (other.Err == nil)
}

// A Watcher is for one goroutine.
type Watcher struct {
	path    string
	maxSize int64
	writers *writerMonitor
	latest  Content // that was returned
}

// Open returns a watcher, which must be closed, and the file's content. If the file
// has only just been written, it first waits for it to settle.
func Open(path string, maxSize int64) (*Watcher, Content) {
	w := &Watcher{path: path, maxSize: maxSize, writers: newWriterMonitor()}
	w.latest, _ = w.read()
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && time.Since(info.ModTime()).Abs() < settleTime {
		w.latest, _ = w.settle(w.latest, nil)
	}
	return w, w.latest
}

// Next blocks until the file has settled with other content. It returns false once stop is closed.
func (w *Watcher) Next(stop <-chan struct{}) (Content, bool) {
	for sleep(pollInterval, stop) {
		content, _ := w.read()
		if content.equal(w.latest) {
			continue
		}
		if content, ok := w.settle(content, stop); ok && !content.equal(w.latest) {
			w.latest = content
			return content, true
		}
	}
	return Content{}, false
}

// settle reads until the content has stopped changing and no writer is at work.
func (w *Watcher) settle(previous Content, stop <-chan struct{}) (Content, bool) {
	for changed := time.Now(); sleep(settleTime, stop); {
		content, beingWritten := w.read()
		if !content.equal(previous) {
			previous, changed = content, time.Now()
		} else if !beingWritten || time.Since(changed) >= maxWriteStall {
			return content, true
		}
	}
	return Content{}, false
}

// read asks about writers first: one that finished after the reading would vouch for a part.
func (w *Watcher) read() (_ Content, beingWritten bool) {
	beingWritten = w.writers.isWriting(w.path)
	file, err := os.Open(w.path)
	if err != nil {
		return Content{Err: err}, false
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, w.maxSize+1))
	return Content{text, err}, beingWritten
}

// Close frees what the watcher holds of the system's.
func (w *Watcher) Close() { w.writers.close() }

func sleep(span time.Duration, stop <-chan struct{}) bool {
	select {
	case <-time.After(span):
		return true
	case <-stop:
		return false
	}
}
