//go:build purego || !(amd64 || arm64)

package integer

func supportedISAs() []*isa { return []*isa{portable} }
