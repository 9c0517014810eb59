package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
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
		_, err = f.Write([]byte("new"))
		if err == nil && commit {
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

func TestOnlyStaleFilesAreCleared(t *testing.T) {
	folder, random := t.TempDir(), strings.Repeat("A", 26)
	live, err := Create(filepath.Join(folder, "live"))
	if err != nil {
		t.Fatal(err)
	}
	_, lockErr := Lock(live.temporary.Name())
	files := []struct {
		name  string
		age   time.Duration
		stays bool
	}{
		{".gerun-" + random + ".partial", 0, !errors.Is(lockErr, ErrLocked)},
		{"." + random + ".partial", 0, true},
		{"." + random + "B.partial", 2 * staleAge, false},
		{".notes.partial", 2 * staleAge, true},
	}
	for _, f := range files {
		path, written := filepath.Join(folder, f.name), time.Now().Add(-f.age)
		if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Chtimes(path, written, written)); err != nil {
			t.Fatal(err)
		}
	}
	next, err := Create(filepath.Join(folder, "next"))
	if err != nil {
		t.Fatal(err)
	}
	next.Discard()
	for _, f := range files {
		if _, err := os.Stat(filepath.Join(folder, f.name)); (err == nil) != f.stays {
			t.Errorf("%s: got %v, want it to stay: %v", f.name, err, f.stays)
		}
	}
	if err := live.Commit(); err != nil {
		t.Errorf("a file that was being written: %v", err)
	}
}
