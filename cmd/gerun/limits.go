package main

import (
	"errors"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/gerun/gerun/internal/base/limit"
)

func registerLimits(flags *pflag.FlagSet, limits *limit.Limits) {
	*limits = limit.Default
	flags.Var((*bytesFlag)(&limits.TensorBytes), "max-tensor-bytes", "refuse a tensor of more `BYTES`, such as 500MB")
	flags.IntVar(&limits.Nodes, "max-nodes", limits.Nodes, "refuse a graph of more than `N` nodes, with its functions expanded")
	flags.IntVar(&limits.Nesting, "max-nesting", limits.Nesting, "refuse functions, branches and loops nested more than `N` deep")
}

func checkLimits(limits limit.Limits) error {
	if limits.TensorBytes < 1 || limits.Nodes < 1 || limits.Nesting < 1 {
		return usagef("--max-tensor-bytes, --max-nodes and --max-nesting must be at least 1")
	}
	return nil
}

// bytesFlag is a size, with or without a unit.
type bytesFlag int64

func (b *bytesFlag) Type() string { return "bytes" }

func (b *bytesFlag) String() string {
	if *b == 0 {
		return "0" // which the help leaves out
	}
	return humanize.IBytes(uint64(*b))
}

func (b *bytesFlag) Set(flag string) error {
	size, err := humanize.ParseBytes(flag)
	if err != nil || strings.Contains(flag, ",") { // which would read 1,5GB as 15GB
		return errors.New("write a size, such as 1000000, 500MB or 1.5GiB")
	}
	*b = bytesFlag(min(size, math.MaxInt64))
	return nil
}
