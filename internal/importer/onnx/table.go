package onnx

import (
	"fmt"

	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/onnx/onnxpb"
)

// The domains that have mappings.
const (
	domainONNX      = "ai.onnx"
	domainML        = "ai.onnx.ml"
	domainPreview   = "ai.onnx.preview"
	domainTraining  = "ai.onnx.preview.training"
	domainMicrosoft = "com.microsoft"
)

// newestOpsets are those of ONNX 1.22. A later one may give an op another meaning.
var newestOpsets = map[string]int{domainONNX: 27, domainML: 5, domainPreview: 1, domainTraining: 1, domainMicrosoft: 1}

type (
	// A mapping may leave out, or give as zero ports, the outputs that the node does not want.
	mapping = importer.Mapping[*node]
	// table maps the op names of one domain. Each ops_*.go file registers a family or a few.
	table = importer.Table[*node]
)

var (
	// mappings is keyed by qualified names.
	mappings = importer.Common[*node]()
	direct   = importer.Direct[*node]
)

// register adds ops of the default domain.
func register(family table) { mappings.Add(family) }

func registerIn(domain string, family table) {
	for name, m := range family {
		register(table{qualified(domain, name): m})
	}
}

// Ops lists the ONNX ops that have a mapping. Those outside the default domain have theirs and a dot before the name.
func Ops() []string { return mappings.Names() }

func domainOf(written string) string {
	if written == "" {
		return domainONNX
	}
	return written
}

func qualified(domain, name string) string {
	if domain == domainONNX {
		return name
	}
	return domain + "." + name
}

// opsetsOf returns the versions of the domains that have mappings.
func opsetsOf(imports []*onnxpb.OperatorSetIdProto) map[string]int {
	opsets := map[string]int{}
	for _, opset := range imports {
		if domain := domainOf(opset.GetDomain()); newestOpsets[domain] > 0 {
			opsets[domain] = int(opset.GetVersion())
		}
	}
	return opsets
}

// opset returns the version that the scope imports of a domain that has mappings.
func (s *scope) opset(domain string) (int, error) {
	version := s.opsets[domain]
	switch newest := newestOpsets[domain]; {
	case version > newest:
		return 0, s.refuse(fmt.Errorf("the model uses opset %d of %s, and the newest supported is %d: export it with an older one", version, domain, newest))
	case version > 0:
		return version, nil
	case newest == 1:
		return 1, nil // the only one that could be meant
	default:
		return 0, fmt.Errorf("the model imports no opset of the domain %s", domain)
	}
}
