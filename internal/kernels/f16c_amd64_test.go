//go:build !purego

package kernels

import (
	"testing"

	"github.com/klauspost/cpuid/v2"
)

func TestNoAssemblyWithoutF16C(t *testing.T) {
	found := cpuid.CPU
	defer func() { cpuid.CPU = found }()
	cpuid.CPU.Disable(cpuid.F16C)
	if got := supportedISAs(); len(got) != 1 {
		t.Errorf("got %v, want only the portable kernels", got)
	}
}
