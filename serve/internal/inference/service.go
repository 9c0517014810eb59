// Package inference serves the Open Inference Protocol of KServe and Triton, over REST and over gRPC.
package inference

import (
	"context"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/graph"
	pb "github.com/gerun/gerun/serve/internal/inferencepb"
	"github.com/gerun/gerun/serve/internal/models"
	"github.com/gerun/gerun/serve/internal/status"
	"github.com/gerun/gerun/tensor"
)

// Service is what the two transports share.
type Service struct {
	Models *models.Repository
	// Ready reports whether the server takes requests.
	Ready func() bool
	// MostBytes bounds a request, after any decompression, and Timeout its time.
	MostBytes int64
	Timeout   time.Duration
}

// Register adds the routes of both transports.
func (s *Service) Register(mux *http.ServeMux) {
	s.registerREST(mux)
	s.registerGRPC(mux)
}

// IsHealthCheck reports whether a path only asks whether the server is up.
func IsHealthCheck(path string) bool {
	return slices.Contains([]string{"/v2/health/live", "/v2/health/ready", grpcService + "ServerLive", grpcService + "ServerReady"}, path)
}

func serverMetadata() *pb.ServerMetadata {
	metadata := &pb.ServerMetadata{Name: "gerun", Version: "(unknown)", Extensions: []string{"binary_tensor_data", "sequence"}}
	if info, ok := debug.ReadBuildInfo(); ok {
		metadata.Version = info.Main.Version
	}
	return metadata
}

func (s *Service) index() *pb.RepositoryIndex {
	index := &pb.RepositoryIndex{}
	for _, model := range s.Models.Index() {
		state := &pb.ModelState{Name: model.Name, Version: model.Version, State: "READY"}
		if !model.Ready {
			state.State, state.Reason = "UNAVAILABLE", "it did not load"
		}
		index.Models = append(index.Models, state)
	}
	return index
}

func (s *Service) checkModel(ctx context.Context, name, version string) error {
	model, err := s.Models.Acquire(ctx, name, version)
	if err == nil {
		model.Release()
	}
	return err
}

func (s *Service) modelMetadata(ctx context.Context, name, version string) (*pb.ModelMetadata, error) {
	model, err := s.Models.Acquire(ctx, name, version)
	if err != nil {
		return nil, err
	}
	defer model.Release()
	metadata := &pb.ModelMetadata{Name: name, Platform: model.Platform}
	for _, state := range s.Models.Index() {
		if state.Name == name && state.Ready {
			metadata.Versions = append(metadata.Versions, state.Version)
		}
	}
	if model.Program == nil {
		return metadata, nil
	}
	for _, input := range model.Program.Plan().Inputs {
		metadata.Inputs = append(metadata.Inputs, describe(input.Name, input.Desc))
	}
	for _, output := range model.Outputs() {
		metadata.Outputs = append(metadata.Outputs, describe(output.Name, output.Desc))
	}
	return metadata, nil
}

// describe gives a tensor of unknown rank one free dimension, since the protocol cannot say less.
func describe(name string, d graph.Desc) *pb.TensorMetadata {
	if !d.Ranked {
		d.Shape = tensor.Shape{-1}
	}
	return &pb.TensorMetadata{Name: name, Datatype: datatypes[d.DType], Shape: dimsOf(d.Shape)}
}

// parameters are those of a request or a tensor, each as text.
type parameters map[string]string

func (p parameters) isTrue(name string) bool { return p[name] == "true" }

// checkSupported refuses the extensions that would change what a tensor means.
func (p parameters) checkSupported(role, name string) error {
	for _, extension := range []string{"shared_memory_region", "classification"} {
		if value := p[extension]; value != "" && value != "0" {
			return status.Invalid("%s %q: the parameter %s is not supported", role, name, extension)
		}
	}
	return nil
}

// request is an inference request of either transport.
type request struct {
	model, version string
	parameters     parameters
	feeds          gerun.Feeds
	// outputs is empty for all of them.
	outputs []string
}

// addInput adds the tensor that read returns, and names the input in any error.
func (r *request) addInput(name, datatype string, shape []int64, p parameters, read func(layout) (*tensor.Tensor, error)) error {
	if err := p.checkSupported("input", name); err != nil {
		return err
	}
	if r.feeds[name] != nil {
		return status.Invalid("input %q is given twice", name)
	}
	l, err := layoutOf(datatype, shape)
	if err == nil {
		r.feeds[name], err = read(l)
	}
	if err != nil {
		return status.Invalid("input %q: %w", name, err)
	}
	return nil
}

type namedTensor struct {
	name string
	*tensor.Tensor
}

// infer returns the outputs that were asked for, and the version of the model that made them.
func (s *Service) infer(ctx context.Context, r *request) (outputs []namedTensor, version string, err error) {
	timeout, err := s.timeoutOf(r.parameters)
	if err != nil {
		return nil, "", err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	model, err := s.Models.Acquire(ctx, r.model, r.version)
	if err != nil {
		return nil, "", err
	}
	defer model.Release()
	if model.Program == nil {
		return nil, "", status.Invalid("model %q takes text, through /v1/embeddings or /v1/completions", r.model)
	}
	if _, err := pick(model, r.outputs); err != nil { // before the run has had any effect
		return nil, "", err
	}
	var results []*tensor.Tensor
	step := models.SequenceStep{ID: r.parameters["sequence_id"], Start: r.parameters.isTrue("sequence_start"), End: r.parameters.isTrue("sequence_end")}
	ran := model
	switch {
	case len(step.ID) > longestSequenceID:
		err = status.Invalid("a sequence_id may have at most %d bytes", longestSequenceID)
	case step.ID != "" && step.ID != "0":
		ran, results, err = s.Models.Step(ctx, model, step, r.feeds)
		if err == nil {
			defer ran.Release()
		}
	case step.Start || step.End:
		err = status.Invalid("sequence_start and sequence_end need a sequence_id")
	default:
		results, err = model.Infer(ctx, r.feeds)
	}
	if err != nil {
		return nil, "", err
	}
	picked, err := pick(ran, r.outputs)
	for _, at := range picked {
		name := ran.Outputs()[at].Name
		if datatypes[results[at].DType()] == "" {
			return nil, "", status.Invalid("output %q is %s, for which the protocol has no datatype", name, results[at])
		}
		outputs = append(outputs, namedTensor{name, results[at]})
	}
	return outputs, ran.Version(), err
}

const longestSequenceID = 256

// timeoutOf heeds Triton's parameter, which is in microseconds, where it is shorter than the server's own.
func (s *Service) timeoutOf(p parameters) (time.Duration, error) {
	if p["timeout"] == "" {
		return s.Timeout, nil
	}
	microseconds, err := strconv.ParseUint(p["timeout"], 10, 64)
	if err != nil {
		return 0, status.Invalid("the parameter timeout is a number of microseconds, not %.40q", p["timeout"])
	}
	if microseconds == 0 || microseconds > uint64(s.Timeout.Microseconds()) {
		return s.Timeout, nil
	}
	return time.Duration(microseconds) * time.Microsecond, nil
}

// pick returns the indexes of the named outputs, or with no names of all.
func pick(model *models.Model, names []string) (indexes []int, err error) {
	var all []string
	for i, output := range model.Outputs() {
		all, indexes = append(all, output.Name), append(indexes, i)
	}
	if len(names) > 0 {
		indexes = nil
	}
	for _, name := range names {
		at := slices.Index(all, name)
		if at < 0 {
			return nil, status.Invalid("%q is not one of the outputs %q", name, all)
		}
		if slices.Contains(indexes, at) {
			return nil, status.Invalid("output %q is asked for twice", name)
		}
		indexes = append(indexes, at)
	}
	return indexes, nil
}
