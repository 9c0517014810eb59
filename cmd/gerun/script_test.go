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
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("SAVED", filepath.Join(here, "../../testdata/savedmodels"))
			env.Setenv("TEXT", filepath.Join(here, "../../text/testdata"))
			env.Setenv("SMALL", filepath.Join(here, "testdata", "small.pbtxt"))
			env.Setenv("ENDLESS", filepath.Join(here, "testdata", "endless.pbtxt"))
			return os.CopyFS(filepath.Join(env.WorkDir, "digits"), os.DirFS(filepath.Join(here, "../../examples/digits")))
		},
	})
}
