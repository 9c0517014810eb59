package tensorflow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/importer/tensorflow/tfpb"
)

const (
	defaultSignature = "serving_default"
	// These two only point to a node.
	initSignature  = "__saved_model_init_op"
	trainSignature = "__saved_model_train_op"
)

// declareSignature gives the model the inputs and outputs of one signature, each under its key, in the keys' order.
func declareSignature(model *importer.Model, meta *tfpb.MetaGraphDef, name string) error {
	signatures := meta.GetSignatureDef()
	model.Signatures = slices.DeleteFunc(slices.Sorted(maps.Keys(signatures)), func(name string) bool {
		return name == initSignature || name == trainSignature
	})
	if name == "" && len(model.Signatures) == 1 {
		name = model.Signatures[0]
	}
	if wanted := cmp.Or(name, defaultSignature); !slices.Contains(model.Signatures, wanted) {
		err := fmt.Errorf("the model has no signature %q: choose one of %q with --signature", wanted, model.Signatures)
		if len(model.Signatures) == 0 {
			err = fmt.Errorf("the model was saved without signatures, so it has no %q: save it with one, or name its outputs", wanted)
		}
		if name != "" {
			return err
		}
		model.NoOutputs = err
		return nil
	}
	model.Signature = cmp.Or(name, defaultSignature)
	if err := declareTensors(model, signatures[model.Signature]); err != nil {
		return fmt.Errorf("signature %q: %w", model.Signature, err)
	}
	return nil
}

// signatureTensor is one tensor of a signature.
type signatureTensor struct {
	key  string
	info *tfpb.TensorInfo
	port graph.Port
}

func (t signatureTensor) desc() graph.Desc {
	dtype, _ := t.info.GetDtype().DType() // a type that is not supported stays unknown
	if t.info.GetTensorShape() == nil {
		return graph.Desc{DType: dtype}
	}
	return descOf(dtype, t.info.GetTensorShape())
}

func declareTensors(model *importer.Model, signature *tfpb.SignatureDef) error {
	g := model.Graph
	inputs, err := findTensors(g, signature.GetInputs())
	if err != nil {
		return err
	}
	outputs, err := findTensors(g, signature.GetOutputs())
	if err != nil {
		return err
	}
	fed := map[graph.Port]graph.Port{}
	for _, input := range inputs {
		if _, twice := fed[input.port]; !twice {
			fed[input.port] = feedAt(g, input)
			if len(fed[input.port].Node.Inputs()) == 0 { // one with a default need not be fed
				model.Inputs = append(model.Inputs, input.key)
			}
		}
		g.Alias(input.key, fed[input.port])
	}
	// An output may have an input's key, as a stream's state does. The Input node knows its own.
	model.OutputDescs = map[string]graph.Desc{}
	for _, output := range outputs {
		model.OutputDescs[output.key] = output.desc()
		g.Alias(output.key, cmp.Or(fed[output.port], output.port))
		model.Outputs = append(model.Outputs, output.key)
	}
	return nil
}

// feedAt returns the Input that stands for a signature's input, which need not be a placeholder.
func feedAt(g *graph.Graph, input signatureTensor) graph.Port {
	n := input.port.Node
	if declared, ok := n.Op.(graph.Input); ok {
		n.Op = graph.Input{Name: input.key, Desc: declared.Desc}
		return input.port
	}
	dtype, _ := input.info.GetDtype().DType() // the ops that read it check a type that is not stated
	fed := g.Add(n.Name()+"/fed", graph.Input{Name: input.key, Desc: graph.Desc{DType: dtype}}).From(n).Out(0)
	g.MoveUses(input.port, fed)
	return fed
}

func findTensors(g *graph.Graph, infos map[string]*tfpb.TensorInfo) ([]signatureTensor, error) {
	var tensors []signatureTensor
	for _, key := range slices.Sorted(maps.Keys(infos)) {
		tensors = appendParts(tensors, key, infos[key])
	}
	for i, t := range tensors {
		var err error
		tensors[i].port, err = signaturePort(g, t.info.GetName())
		if err != nil {
			return nil, fmt.Errorf("%q: %w", t.key, err)
		}
	}
	return tensors, nil
}

// signaturePort is Graph.Port, but lets an unsupported node have the output, since it may be fed or not asked for.
func signaturePort(g *graph.Graph, name string) (graph.Port, error) {
	if strings.Count(name, ":") > 1 { // that form is for functions
		return g.Port(name)
	}
	p, err := (&scope{graph: g}).port(name)
	if err != nil {
		return g.Port(name)
	}
	if p.Index >= p.Node.NumOutputs() {
		return p, p.Node.Errorf("has no output %d", p.Index)
	}
	return p, nil
}

// appendParts appends the plain tensors that make up a signature's input or output, which may be sparse or ragged.
func appendParts(tensors []signatureTensor, key string, info *tfpb.TensorInfo) []signatureTensor {
	if sparse := info.GetCooSparse(); sparse != nil {
		const int64s = tfpb.DataType_DT_INT64
		return append(tensors,
			signatureTensor{key: key + "/indices", info: &tfpb.TensorInfo{Name: sparse.GetIndicesTensorName(), Dtype: int64s}},
			signatureTensor{key: key + "/values", info: &tfpb.TensorInfo{Name: sparse.GetValuesTensorName(), Dtype: info.GetDtype()}},
			signatureTensor{key: key + "/dense_shape", info: &tfpb.TensorInfo{Name: sparse.GetDenseShapeTensorName(), Dtype: int64s}})
	}
	if info.GetCompositeTensor() == nil {
		return append(tensors, signatureTensor{key: key, info: info})
	}
	for i, component := range info.GetCompositeTensor().GetComponents() {
		tensors = appendParts(tensors, fmt.Sprintf("%s/%d", key, i), component)
	}
	return tensors
}
