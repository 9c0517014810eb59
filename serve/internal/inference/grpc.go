package inference

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"

	"connectrpc.com/connect"

	"github.com/gerun/gerun"
	pb "github.com/gerun/gerun/serve/internal/inferencepb"
	"github.com/gerun/gerun/serve/internal/status"
	"github.com/gerun/gerun/tensor"
)

const grpcService = "/inference.GRPCInferenceService/"

// StreamPath is that of the one call that carries any number of requests. Limits apply to each of those.
const StreamPath = grpcService + "ModelStreamInfer"

func (s *Service) registerGRPC(mux *http.ServeMux) {
	limit := connect.WithHandlerOptions(connect.WithReadMaxBytes(int(s.MostBytes)), connect.WithCompressMinBytes(math.MaxInt))
	unary(mux, "ServerLive", limit, func(context.Context, *pb.Empty) (*pb.Health, error) { return &pb.Health{Ok: true}, nil })
	unary(mux, "ServerReady", limit, func(context.Context, *pb.Empty) (*pb.Health, error) { return &pb.Health{Ok: s.Ready()}, nil })
	unary(mux, "ServerMetadata", limit, func(context.Context, *pb.Empty) (*pb.ServerMetadata, error) { return serverMetadata(), nil })
	unary(mux, "RepositoryIndex", limit, func(context.Context, *pb.Empty) (*pb.RepositoryIndex, error) { return s.index(), nil })
	unary(mux, "ModelReady", limit, func(ctx context.Context, m *pb.ModelChoice) (*pb.Health, error) {
		return &pb.Health{Ok: s.checkModel(ctx, m.GetName(), m.GetVersion()) == nil}, nil
	})
	unary(mux, "ModelMetadata", limit, func(ctx context.Context, m *pb.ModelChoice) (*pb.ModelMetadata, error) {
		return s.modelMetadata(ctx, m.GetName(), m.GetVersion())
	})
	unary(mux, "ModelInfer", limit, s.grpcInfer)
	mux.Handle(StreamPath, connect.NewBidiStreamHandler(StreamPath, s.grpcStream, limit))
}

func unary[Request, Response any](mux *http.ServeMux, method string, option connect.HandlerOption, call func(context.Context, *Request) (*Response, error)) {
	mux.Handle(grpcService+method, connect.NewUnaryHandlerSimple(grpcService+method, func(ctx context.Context, r *Request) (*Response, error) {
		response, err := call(ctx, r)
		if err != nil {
			status.OutcomeOf(ctx).Err = err
			return nil, grpcError(err)
		}
		return response, nil
	}, option))
}

var grpcCodes = map[int]connect.Code{
	http.StatusBadRequest: connect.CodeInvalidArgument, http.StatusUnauthorized: connect.CodeUnauthenticated,
	http.StatusForbidden: connect.CodePermissionDenied, http.StatusNotFound: connect.CodeNotFound,
	http.StatusRequestEntityTooLarge: connect.CodeResourceExhausted, http.StatusTooManyRequests: connect.CodeResourceExhausted,
	status.ClientGone: connect.CodeCanceled, http.StatusServiceUnavailable: connect.CodeUnavailable,
}

func grpcError(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return connect.NewError(connect.CodeDeadlineExceeded, err)
	}
	return connect.NewError(cmp.Or(grpcCodes[status.Of(err)], connect.CodeInternal), err)
}

// WriteGRPCError refuses a gRPC call that has not reached its handler.
func WriteGRPCError(w http.ResponseWriter, r *http.Request, err error) {
	status.OutcomeOf(r.Context()).Err = err
	_ = connect.NewErrorWriter().Write(w, r, grpcError(err)) // it fails only if the client has gone
}

// grpcStream answers requests one by one, in order. One that fails does not end the stream.
func (s *Service) grpcStream(ctx context.Context, stream *connect.BidiStream[pb.InferRequest, pb.StreamInferResponse]) error {
	for {
		r, err := stream.Receive()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		answer := &pb.StreamInferResponse{}
		answer.InferResponse, err = s.grpcInfer(ctx, r)
		if err != nil {
			answer.InferResponse, answer.ErrorMessage = &pb.InferResponse{Id: r.GetId()}, strings.ToValidUTF8(err.Error(), "\uFFFD")
		}
		if err := stream.Send(answer); err != nil {
			return err
		}
		status.OutcomeOf(ctx).Answered()
	}
}

func grpcParameters(given map[string]*pb.Parameter) parameters {
	p := parameters{}
	for name, value := range given {
		switch choice := value.GetChoice().(type) {
		case *pb.Parameter_BoolParam:
			p[name] = strconv.FormatBool(choice.BoolParam)
		case *pb.Parameter_Int64Param:
			p[name] = strconv.FormatInt(choice.Int64Param, 10)
		case *pb.Parameter_Uint64Param:
			p[name] = strconv.FormatUint(choice.Uint64Param, 10)
		case *pb.Parameter_DoubleParam:
			p[name] = fmt.Sprint(choice.DoubleParam)
		case *pb.Parameter_StringParam:
			p[name] = choice.StringParam
		}
	}
	return p
}

func (s *Service) grpcInfer(ctx context.Context, r *pb.InferRequest) (*pb.InferResponse, error) {
	asked := &request{model: r.GetModelName(), version: r.GetModelVersion(), parameters: grpcParameters(r.GetParameters()), feeds: gerun.Feeds{}}
	raw := r.GetRawInputContents()
	if len(raw) > 0 && len(raw) != len(r.GetInputs()) {
		return nil, status.Invalid("there are %d inputs, but raw contents for %d", len(r.GetInputs()), len(raw))
	}
	for i, input := range r.GetInputs() {
		err := asked.addInput(input.GetName(), input.GetDatatype(), input.GetShape(), grpcParameters(input.GetParameters()), func(l layout) (*tensor.Tensor, error) {
			if len(raw) > 0 {
				return fromRaw(l, raw[i])
			}
			return fromContents(l, input.GetContents())
		})
		if err != nil {
			return nil, err
		}
	}
	for _, output := range r.GetOutputs() {
		if err := grpcParameters(output.GetParameters()).checkSupported("output", output.GetName()); err != nil {
			return nil, err
		}
		asked.outputs = append(asked.outputs, output.GetName())
	}
	outputs, version, err := s.infer(ctx, asked)
	if err != nil {
		return nil, err
	}
	response := &pb.InferResponse{ModelName: asked.model, ModelVersion: version, Id: r.GetId()}
	for _, t := range outputs {
		response.Outputs = append(response.Outputs, &pb.Tensor{Name: t.name, Datatype: datatypes[t.DType()], Shape: dimsOf(t.Shape())})
		response.RawOutputContents = append(response.RawOutputContents, toRaw(t.Tensor))
	}
	return response, nil
}

func fromContents(l layout, c *pb.Contents) (*tensor.Tensor, error) {
	switch l.dtype {
	case tensor.Bool:
		return fromValues(l, c.GetBoolContents())
	case tensor.Int8, tensor.Int16, tensor.Int32:
		return fromValues(l, c.GetIntContents())
	case tensor.Int64:
		return fromValues(l, c.GetInt64Contents())
	case tensor.Uint8, tensor.Uint16, tensor.Uint32:
		return fromValues(l, c.GetUintContents())
	case tensor.Uint64:
		return fromValues(l, c.GetUint64Contents())
	case tensor.Float32:
		return fromValues(l, c.GetFp32Contents())
	case tensor.Float64:
		return fromValues(l, c.GetFp64Contents())
	case tensor.String:
		texts := make([]string, len(c.GetBytesContents()))
		for i, b := range c.GetBytesContents() {
			texts[i] = string(b)
		}
		return fromValues(l, texts)
	default:
		return nil, fmt.Errorf("%s values must be sent as raw contents", datatypes[l.dtype])
	}
}
