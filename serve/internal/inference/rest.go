package inference

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/gerun/gerun"
	pb "github.com/gerun/gerun/serve/internal/inferencepb"
	"github.com/gerun/gerun/serve/internal/status"
	"github.com/gerun/gerun/tensor"
)

// headerLength says where the JSON of a body ends, and its binary tensors begin.
const headerLength = "Inference-Header-Content-Length"

func (s *Service) registerREST(mux *http.ServeMux) {
	handle := func(pattern string, h status.Handler) { mux.Handle(pattern, h) }
	handle("GET /v2/health/live", func(http.ResponseWriter, *http.Request) error { return nil })
	handle("GET /v2/health/ready", func(http.ResponseWriter, *http.Request) error {
		if !s.Ready() {
			return status.Errorf(http.StatusServiceUnavailable, "the server is closing")
		}
		return nil
	})
	handle("GET /v2", func(w http.ResponseWriter, _ *http.Request) error {
		status.WriteJSON(w, http.StatusOK, serverMetadata())
		return nil
	})
	handle("POST /v2/repository/index", func(w http.ResponseWriter, _ *http.Request) error {
		status.WriteJSON(w, http.StatusOK, s.index().GetModels())
		return nil
	})
	for _, model := range []string{"/v2/models/{name}", "/v2/models/{name}/versions/{version}"} {
		handle("GET "+model, s.restMetadata)
		handle("GET "+model+"/ready", func(_ http.ResponseWriter, r *http.Request) error {
			return s.checkModel(r.Context(), r.PathValue("name"), r.PathValue("version"))
		})
		handle("POST "+model+"/infer", s.restInfer)
	}
}

// jsonTensor is a tensor, or what is said of one, in a request or a response.
type jsonTensor struct {
	Name       string                     `json:"name"`
	Datatype   string                     `json:"datatype"`
	Shape      []int64                    `json:"shape"`
	Parameters map[string]json.RawMessage `json:"parameters,omitzero"`
	Data       json.RawMessage            `json:"data,omitzero"`
}

func (s *Service) restMetadata(w http.ResponseWriter, r *http.Request) error {
	metadata, err := s.modelMetadata(r.Context(), r.PathValue("name"), r.PathValue("version"))
	if err != nil {
		return err
	}
	// The generated types would leave out the shape of a scalar.
	tensors := func(described []*pb.TensorMetadata) []jsonTensor {
		list := []jsonTensor{}
		for _, t := range described {
			list = append(list, jsonTensor{Name: t.GetName(), Datatype: t.GetDatatype(), Shape: t.GetShape()})
		}
		return list
	}
	status.WriteJSON(w, http.StatusOK, struct {
		Name     string       `json:"name"`
		Versions []string     `json:"versions"`
		Platform string       `json:"platform"`
		Inputs   []jsonTensor `json:"inputs"`
		Outputs  []jsonTensor `json:"outputs"`
	}{metadata.GetName(), metadata.GetVersions(), metadata.GetPlatform(), tensors(metadata.GetInputs()), tensors(metadata.GetOutputs())})
	return nil
}

type jsonRequest struct {
	ID              string
	Parameters      map[string]json.RawMessage
	Inputs, Outputs []jsonTensor
}

type jsonResponse struct {
	Model   string       `json:"model_name"`
	Version string       `json:"model_version"`
	ID      string       `json:"id,omitzero"`
	Outputs []jsonTensor `json:"outputs"`
}

func jsonParameters(raw map[string]json.RawMessage) parameters {
	p := parameters{}
	for name, value := range raw {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		p[name] = text
	}
	return p
}

func (s *Service) restInfer(w http.ResponseWriter, r *http.Request) error {
	body, binaryData, err := readRequest(r)
	if err != nil {
		return err
	}
	asked := &request{model: r.PathValue("name"), version: r.PathValue("version"), parameters: jsonParameters(body.Parameters), feeds: gerun.Feeds{}}
	if err := asked.addJSONInputs(body.Inputs, binaryData); err != nil {
		return err
	}
	allBinary, binary := asked.parameters.isTrue("binary_data_output"), map[string]bool{}
	for _, output := range body.Outputs {
		p := jsonParameters(output.Parameters)
		if err := p.checkSupported("output", output.Name); err != nil {
			return err
		}
		asked.outputs = append(asked.outputs, output.Name)
		binary[output.Name] = p.isTrue("binary_data") || allBinary && p["binary_data"] == ""
	}
	outputs, version, err := s.infer(r.Context(), asked)
	if err != nil {
		return err
	}
	response := jsonResponse{Model: asked.model, Version: version, ID: body.ID, Outputs: []jsonTensor{}}
	return writeResponse(w, response, outputs, func(name string) bool { return binary[name] || allBinary && len(binary) == 0 })
}

func readRequest(r *http.Request) (body jsonRequest, binaryData []byte, err error) {
	content, err := io.ReadAll(r.Body)
	if err != nil {
		return body, nil, status.Invalid("reading the request: %w", err)
	}
	if stated := r.Header.Get(headerLength); stated != "" {
		length, err := strconv.Atoi(stated)
		if err != nil || length <= 0 || length > len(content) {
			return body, nil, status.Invalid("%s is %.40q, but the body has %d bytes", headerLength, stated, len(content))
		}
		content, binaryData = content[:length], content[length:]
	}
	if err := json.Unmarshal(content, &body); err != nil {
		return body, nil, status.Invalid("the body is not an inference request in JSON: %w", err)
	}
	return body, binaryData, nil
}

func (r *request) addJSONInputs(inputs []jsonTensor, binaryData []byte) error {
	for _, input := range inputs {
		p := jsonParameters(input.Parameters)
		err := r.addInput(input.Name, input.Datatype, input.Shape, p, func(l layout) (*tensor.Tensor, error) {
			if p["binary_data_size"] == "" {
				return fromJSON(l, input.Data)
			}
			size, err := strconv.Atoi(p["binary_data_size"])
			if err != nil || size < 0 || size > len(binaryData) {
				return nil, errors.New("its binary_data_size is not within the binary data")
			}
			raw := binaryData[:size]
			binaryData = binaryData[size:]
			return fromRaw(l, raw)
		})
		if err != nil {
			return err
		}
	}
	if len(binaryData) > 0 {
		return status.Invalid("%d bytes of the binary data belong to no input", len(binaryData))
	}
	return nil
}

func writeResponse(w http.ResponseWriter, response jsonResponse, outputs []namedTensor, isBinary func(name string) bool) (err error) {
	var binaryData [][]byte
	for _, t := range outputs {
		output := jsonTensor{Name: t.name, Datatype: datatypes[t.DType()], Shape: dimsOf(t.Shape())}
		if isBinary(t.name) {
			raw := toRaw(t.Tensor)
			binaryData, output.Parameters = append(binaryData, raw), map[string]json.RawMessage{"binary_data_size": []byte(strconv.Itoa(len(raw)))}
		} else if output.Data, err = toJSON(t.Tensor); err != nil {
			return err
		}
		response.Outputs = append(response.Outputs, output)
	}
	header, err := json.Marshal(response)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	if len(binaryData) > 0 {
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set(headerLength, strconv.Itoa(len(header)))
	}
	parts, size := append([][]byte{header}, binaryData...), 0
	for _, part := range parts {
		size += len(part)
	}
	w.Header().Set("Content-Length", strconv.Itoa(size))
	for _, part := range parts {
		_, _ = w.Write(part) // it fails only if the client has gone
	}
	return nil
}
