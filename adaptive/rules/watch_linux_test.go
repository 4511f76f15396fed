package rules_test

import (
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestWatchWaitsForAWriterThatStalls(t *testing.T) {
	for name, prepare := range map[string]func(folder){
		"in place": func(folder) {},
		"anew":     func(f folder) { f.must(os.Remove(f.at("rules.yaml"))) },
		"through a link": func(f folder) {
			f.must(os.Mkdir(f.at("real"), 0o700))
			f.must(os.Rename(f.at("rules.yaml"), f.at("real/file")))
			f.must(os.Symlink("real/file", f.at("rules.yaml")))
			time.Sleep(time.Second)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := folder{t, t.TempDir()}
				f.write("rules.yaml", named("a"))
				set := f.watch()
				prepare(f)
				writer, err := os.Create(f.at("rules.yaml"))
				f.must(err)
				for _, half := range halves {
					_, err := writer.WriteString(half)
					f.must(err)
					f.write("neighbour", nil)
					time.Sleep(30 * time.Second)
					f.expect(set, "a", 0, 0)
				}
				f.must(writer.Close())
				f.expect(set, "b", 1, 0)
			})
		})
	}
}

func TestWatchOutlastsAWriterThatNeverCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := folder{t, t.TempDir()}
		f.write("rules.yaml", named("a"))
		set := f.watch()
		writer, err := os.Create(f.at("rules.yaml"))
		f.must(err)
		defer writer.Close()
		_, err = writer.Write(named("b"))
		f.must(err)
		time.Sleep(time.Minute + time.Second)
		f.expect(set, "b", 1, 0)
	})
}
