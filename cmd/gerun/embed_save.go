package main

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gerun/gerun/internal/cli/journal"
	"github.com/gerun/gerun/internal/cli/result"
	"github.com/gerun/gerun/tensor"
)

// embeddedLines is where embed's results go. Those that it saves also go to a journal, if the rows can be read again.
type embeddedLines struct {
	to      io.Writer
	journal *journal.Journal
	done    journal.Progress
}

func (f *embedFlags) checkSaving() error {
	if f.save.path != "" && !strings.EqualFold(filepath.Ext(f.save.path), ".jsonl") {
		return usagef("--save takes a .jsonl file")
	}
	if f.resume && !f.resumable() {
		return usagef("--resume needs --save, and --rows from a regular file")
	}
	return nil
}

func (f *embedFlags) resumable() bool {
	info, err := os.Stat(string(f.rows))
	return f.save.path != "" && f.rows != "-" && err == nil && info.Mode().IsRegular()
}

// openLines starts the file of --save, or with --resume fills it as far as the run before had come.
func (f *embedFlags) openLines(in invocation) (*embeddedLines, error) {
	if f.save.path == "" {
		return &embeddedLines{to: in.stdout}, nil
	}
	if err := f.save.create(); err != nil {
		return nil, err
	}
	lines := &embeddedLines{to: f.save.file}
	if !f.resumable() {
		return lines, nil
	}
	identity, err := f.identify(in)
	if err != nil {
		return nil, err
	}
	lines.journal, lines.done, err = takeUpJournal(in.console, f.save.path, identity, f.resume, lines)
	return lines, err
}

// identify digests the rows, the flags, and the files of the folder that hold settings or an ONNX model.
func (f *embedFlags) identify(in invocation) (journal.Identity, error) {
	files, folder := in.files(), in.args[0]
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".json") || strings.Contains(name, ".onnx") {
			files.add(theModel, false, filepath.Join(folder, name))
		}
		return err
	})
	identity, failure := identify(in.flags, files)
	return identity, cmp.Or(err, failure)
}

// Add implements result.Sink, for a part whose one output is the text of its lines.
func (l *embeddedLines) Add(part result.Part) error {
	_, err := l.to.Write(part.Outputs[0].Bytes())
	return err
}

func (l *embeddedLines) addBatch(text []byte, rows int) error {
	part := result.Part{Rows: rows, Outputs: []result.Output{{Tensor: tensor.Vector(text...)}}}
	l.done.Batches, l.done.Rows = l.done.Batches+1, l.done.Rows+rows
	if err := l.Add(part); err != nil || l.journal == nil {
		return err
	}
	return l.journal.Add(part, l.done)
}
