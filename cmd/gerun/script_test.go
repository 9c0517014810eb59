package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"gerun": main}) }

// TestScripts runs the command as a user would. Each script starts with a copy of examples/digits.
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("SAVED", filepath.Join(examples, "..", "testdata", "savedmodels"))
			env.Setenv("SMALL", filepath.Join(examples, "..", "cmd", "gerun", "testdata", "small.pbtxt"))
			return os.CopyFS(filepath.Join(env.WorkDir, "digits"), os.DirFS(filepath.Join(examples, "digits")))
		},
	})
}
