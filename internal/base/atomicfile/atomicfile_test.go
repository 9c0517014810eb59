package atomicfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheOldFileStaysUntilCommit(t *testing.T) {
	for want, commit := range map[string]bool{"old": false, "new": true} {
		folder := t.TempDir()
		path := filepath.Join(folder, "out")
		if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
			t.Fatal(err)
		}
		f, err := Create(path)
		if err != nil {
			t.Fatal(err)
		}
		if _, err = f.Write([]byte("new")); err == nil && commit {
			err = f.Commit()
		}
		f.Discard()
		got, _ := os.ReadFile(path)
		if left, _ := os.ReadDir(folder); err != nil || string(got) != want || len(left) != 1 {
			t.Errorf("got %q among %d files and error %v, want only %q", got, len(left), err, want)
		}
	}
}

func TestAFailureNamesTheDestination(t *testing.T) {
	folder := t.TempDir()
	f, err := Create(filepath.Join(folder, "out"))
	if err != nil {
		t.Fatal(err)
	}
	DiscardAll()
	_, err = f.Write([]byte("late"))
	if left, _ := os.ReadDir(folder); err == nil || !strings.HasSuffix(err.Error(), "out: file already closed") || len(left) > 0 {
		t.Errorf("got %v, and %d files are left", err, len(left))
	}
}
