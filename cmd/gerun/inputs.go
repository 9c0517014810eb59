package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/tensor"
)

// readInputs reads the values of --input.
func readInputs(flags []string, maxBytes int64) (gerun.Feeds, error) {
	feeds := gerun.Feeds{}
	for _, flag := range flags {
		read, err := readInput(flag, maxBytes)
		if err != nil {
			return nil, err
		}
		for name, t := range read {
			if feeds[name] != nil {
				return nil, usagef("input %q is given twice", name)
			}
			feeds[name] = t
		}
	}
	return feeds, nil
}

func readInput(flag string, maxBytes int64) (gerun.Feeds, error) {
	if strings.EqualFold(filepath.Ext(flag), ".npz") {
		return readArchive(flag, maxBytes)
	}
	name, file, named := strings.Cut(flag, "=")
	if strings.EqualFold(filepath.Ext(flag), ".pb") {
		if !named {
			name, file = "", flag
		}
		return readProtoTensor(name, file, maxBytes)
	}
	if !named {
		return nil, usagef("--input %s: give FILE.npz, NAME=FILE.npy or [NAME=]FILE.pb", flag)
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	t, err := tensor.ReadNPY(bufio.NewReader(f), maxBytes)
	return gerun.Feeds{name: t}, inFile(file, err)
}

func readArchive(file string, maxBytes int64) (gerun.Feeds, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	tensors, err := tensor.ReadNPZ(f, info.Size(), maxBytes)
	return tensors, inFile(file, err)
}

func inFile(file string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", file, err)
}
