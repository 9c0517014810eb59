package main

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
)

func TestONNXScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/onnx",
		Setup: func(env *testscript.Env) error {
			return errors.Join(encodeAll(env.WorkDir, ".onnx", new(onnxpb.ModelProto)), encodeAll(env.WorkDir, ".pb", new(onnxpb.TensorProto)))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// "status N ARGS..." runs gerun, and expects that status.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := strconv.Itoa(execute(t.Context(), args[1:], console{nil, ts.Stdout(), ts.Stderr()})); got != args[0] {
					ts.Fatalf("the status is %s, want %s", got, args[0])
				}
			},
		},
	})
}

// encodeAll rewrites the files with that extension from protobuf's text form, which the scripts hold, to the binary one.
func encodeAll(root, extension string, message proto.Message) error {
	return filepath.WalkDir(root, func(name string, _ os.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != extension {
			return err
		}
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if err := prototext.Unmarshal(text, message); err != nil {
			return err
		}
		data, err := proto.Marshal(message)
		return errors.Join(err, os.WriteFile(name, data, 0o600))
	})
}

func TestAFailingCasesNameStaysText(t *testing.T) {
	const reversesText = "\u202e"
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, reversesText, "test_data_set_0"), 0o700); err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	execute(t.Context(), []string{"test", root}, console{nil, &printed, &printed})
	if got := printed.String(); strings.Contains(got, reversesText) || !strings.Contains(got, `\u202e: `) {
		t.Errorf("printed %q", got)
	}
}
