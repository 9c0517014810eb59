// Asmgen writes the x86 assembly of package kernels. It is a module of its own,
// so that gerun's users don't download avo. Run "go generate" in this folder.
//
// Each family of kernels has one file here, which registers itself and carries
// its own go:generate line:
//
//	//go:generate go run . -out ../scale_amd64.s -stubs ../scale_stubs_amd64.go -pkg kernels scale
//	func init() { families["scale"] = scale }
//
// A family whose routines take a pointer to a struct leaves out -stubs, declares
// them by hand, and reaches the struct's members through [field].
package main

import (
	"bytes"
	"flag"
	"log"
	"os"

	"github.com/mmcloughlin/avo/build"
)

// families maps a family's name to a function that emits its routines for one
// instruction set.
var families = map[string]func(simd){}

func main() {
	flag.Parse()
	emit, ok := families[flag.Arg(0)]
	if !ok {
		log.Fatalf("no family of kernels is called %q", flag.Arg(0))
	}
	build.ConstraintExpr("!purego")
	emit(avx2)
	emit(avx512)
	build.Generate()
	if usesFields {
		if err := includeOffsets(); err != nil {
			log.Fatal(err)
		}
	}
}

// includeOffsets adds the header in which the compiler lists the offsets of
// struct members. Avo has no way to ask for it.
func includeOffsets() error {
	var path string
	for i, arg := range os.Args[:len(os.Args)-1] {
		if arg == "-out" {
			path = os.Args[i+1]
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text = bytes.Replace(text, []byte("!purego\n"), []byte("!purego\n\n#include \"go_asm.h\"\n"), 1)
	return os.WriteFile(path, text, 0o600)
}
