package main

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/importer/tensorflow/checkpoint"
	"github.com/gerun/gerun/tensor"
)

var (
	checkpointFile = regexp.MustCompile(`\.(index|meta|data-\d{5}-of-\d{5})$`)
	checkpointName = regexp.MustCompile(`\.ckpt(-\d+)?$`)
)

// checkpointPrefix returns the prefix of the TensorFlow checkpoint that a path stands for, or "" for an .npz archive.
func checkpointPrefix(path string) string {
	if checkpointFile.MatchString(path) {
		return checkpointFile.ReplaceAllString(path, "")
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return ""
	}
	if _, err := os.Stat(path + checkpoint.IndexSuffix); err == nil || checkpointName.MatchString(path) {
		return path
	}
	return ""
}

// checkpointFiles returns the files that a path of variables stands for.
func checkpointFiles(path string) []string {
	if prefix := checkpointPrefix(path); prefix != "" {
		return []string{prefix + checkpoint.IndexSuffix, prefix + checkpoint.DataSuffix}
	}
	return []string{path}
}

// readVariables reads the file of --load-variables. An archive has its note as its comment.
func readVariables(path string, model *gerun.Model, maxBytes int64) (gerun.Checkpoint, error) {
	if path == "" {
		return gerun.Checkpoint{}, nil
	}
	if prefix := checkpointPrefix(path); prefix != "" {
		return model.ReadCheckpoint(prefix)
	}
	variables, err := readArchive(path, maxBytes)
	if err != nil {
		return gerun.Checkpoint{}, err
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return gerun.Checkpoint{}, inFile(path, err)
	}
	return gerun.Checkpoint{Variables: variables, Note: archive.Comment}, archive.Close()
}

func writeVariables(w io.Writer, c gerun.Checkpoint) error {
	archive := tensor.NewNPZWriter(w)
	if err := archive.SetComment(c.Note); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Variables)) {
		if err := archive.Add(name, c.Variables[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}

// trainingNote is saved with the variables, so that the same training can go on from where its data was.
type trainingNote struct {
	Init      []string         `json:"init"`
	Targets   []string         `json:"targets"`
	Positions map[string]int64 `json:"positions"`
}

// checkpoint is what --save-variables writes.
func (f *runFlags) checkpoint(session *gerun.Session) (gerun.Checkpoint, error) {
	c, note := gerun.Checkpoint{Variables: session.Variables()}, trainingNote{f.init, f.targets, session.Positions()}
	if len(note.Targets) == 0 || len(note.Positions) == 0 {
		return c, nil
	}
	text, err := json.Marshal(note)
	c.Note = string(text)
	return c, err
}

// resumeData moves the iterators to where they were, if the variables were saved by a run of the same nodes.
// Any other run, such as an evaluation, reads its data from the start.
func (f *runFlags) resumeData(j *job) error {
	var note trainingNote
	resumes := json.Unmarshal([]byte(j.note), &note) == nil && slices.Equal(note.Init, f.init) && slices.Equal(note.Targets, f.targets)
	if !resumes || f.restartData {
		return nil
	}
	if err := j.session.SetPositions(note.Positions); err != nil {
		return fmt.Errorf("%s: %w; --restart-data reads from the start", f.variables, err)
	}
	for _, name := range slices.Sorted(maps.Keys(note.Positions)) {
		j.say("iterator %q goes on after element %d; --restart-data reads from the start", name, note.Positions[name])
	}
	return nil
}
