package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/internal/cli/explain"
	"github.com/gerun/gerun/internal/cli/feed"
	"github.com/gerun/gerun/internal/cli/journal"
)

// mayReplace gives the flag whose file another may write over, since it is read first and the new one is its next version.
var mayReplace = map[string]string{"--save": "--expect", "--save-variables": "--load-variables"}

const theModel = "the model"

// fileUse is a file that a command reads or writes.
type fileUse struct {
	// by is the flag that names it, or what else it is.
	by, path string
	written  bool
	// info is nil if there is no such file yet.
	info fs.FileInfo
}

type fileUses []fileUse

func (u *fileUses) add(by string, written bool, paths ...string) {
	for _, path := range paths {
		if path != "" {
			info, _ := os.Stat(path)
			*u = append(*u, fileUse{by, path, written, info})
		}
	}
}

// addStream adds a standard stream that the shell has connected to a file.
func (u *fileUses) addStream(by string, written bool, stream any) {
	if file, ok := stream.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			*u = append(*u, fileUse{by, info.Name(), written, info})
		}
	}
}

// files lists what a command line names. A flag's help tells its part: it takes a FILE, and if it writes that, says so first.
func (in invocation) files() fileUses {
	var uses fileUses
	uses.add(theModel, false, in.args...)
	in.flags.Visit(func(flag *pflag.Flag) {
		by, values := "--"+flag.Name, []string{flag.Value.String()}
		if repeated, ok := flag.Value.(pflag.SliceValue); ok {
			values = repeated.GetSlice()
		}
		takes, usage := pflag.UnquoteUsage(flag)
		for _, value := range values {
			switch {
			case by == "--rows" && value == "-":
				uses.addStream("standard input", false, in.stdin)
			case by == "--input" || by == "--rows":
				uses.add(by, false, feed.Files(value)...)
			case by == "--save-variables" || by == "--load-variables":
				uses.add(by, by == "--save-variables", checkpointFiles(value)...)
			case by == "--dump":
				uses.add(by, true, explain.DumpedFiles(value)...)
			case by == "--save":
				uses.add(by, true, value)
				uses.add("the journal of --save", true, journal.Path(value))
			case strings.Contains(takes, "FILE"):
				uses.add(by, strings.HasPrefix(usage, "write "), value)
			}
		}
	})
	uses.addStream("standard output", true, in.stdout)
	return uses
}

// filesWith also lists the files that the model has opened so far, such as its weights and its datasets.
func (in invocation) filesWith(program *gerun.Program) fileUses {
	uses := in.files()
	uses.add(theModel, false, program.Files()...)
	return uses
}

// check refuses a command that would write over a file that it reads, or write two things to one file.
func (u fileUses) check() error {
	written := slices.DeleteFunc(slices.Clone(u), func(use fileUse) bool { return !use.written })
	for _, w := range written {
		for _, other := range u {
			switch {
			case w.by == other.by || mayReplace[w.by] == other.by || !sameFile(w, other):
			case other.written:
				return usagef("%s and %s both name the file %s", w.by, other.by, w.path)
			default:
				return usagef("%s would write over %s, which %s: choose another file", w.by, other.path, other.role())
			}
		}
	}
	return nil
}

func (u fileUse) role() string {
	if u.by == theModel {
		return "is the model or a file that it reads"
	}
	return "is read as " + u.by
}

// sameFile sees through links of either kind, also to the folder of a file that is yet to be made.
func sameFile(a, b fileUse) bool {
	if a.info != nil || b.info != nil {
		return a.info != nil && b.info != nil && os.SameFile(a.info, b.info)
	}
	folderA, nameA := filepath.Split(a.path)
	folderB, nameB := filepath.Split(b.path)
	infoA, errA := os.Stat(folderA + ".")
	infoB, errB := os.Stat(folderB + ".")
	return nameA == nameB && errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
