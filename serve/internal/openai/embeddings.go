package openai

import (
	"encoding/binary"
	"encoding/json"
	"net/http"

	"github.com/gerun/gerun/serve/internal/status"
)

// mostInputs is OpenAI's own limit.
const mostInputs = 2048

type embeddingRequest struct {
	Model      string `json:"model"`
	Input      texts  `json:"input"`
	Format     string `json:"encoding_format"`
	Dimensions int    `json:"dimensions"`
}

type embeddingObject struct {
	Object    string          `json:"object"`
	Index     int             `json:"index"`
	Embedding json.RawMessage `json:"embedding"`
}

func (s *Service) embeddings(w http.ResponseWriter, r *http.Request) error {
	var request embeddingRequest
	if err := decode(r, &request); err != nil {
		return err
	}
	if len(request.Input) == 0 || len(request.Input) > mostInputs {
		return status.Invalid("input must be a string, or a list of 1 to %d strings", mostInputs)
	}
	if request.Format != "" && request.Format != "float" && request.Format != "base64" {
		return status.Invalid("encoding_format must be float or base64")
	}
	model, err := s.Models.Acquire(r.Context(), request.Model, "")
	if err != nil {
		return err
	}
	defer model.Release()
	embeddings, err := model.Embed(r.Context(), request.Input)
	if err != nil {
		return err
	}
	response := list[embeddingObject]{Object: "list", Model: request.Model, Usage: &usage{}}
	for i, e := range embeddings {
		if request.Dimensions != 0 && request.Dimensions != len(e.Vector) {
			return status.Invalid("dimensions can only be the model's own, %d", len(e.Vector))
		}
		vector, err := encodeVector(e.Vector, request.Format)
		if err != nil {
			return err
		}
		response.Data = append(response.Data, embeddingObject{"embedding", i, vector})
		response.Usage.Prompt += e.Tokens
	}
	response.Usage.Total = response.Usage.Prompt
	status.WriteJSON(w, http.StatusOK, response)
	return nil
}

func encodeVector(vector []float32, format string) ([]byte, error) {
	if format != "base64" {
		return json.Marshal(vector)
	}
	raw, err := binary.Append(nil, binary.LittleEndian, vector)
	if err != nil {
		return nil, err
	}
	return json.Marshal(raw) // which writes bytes in base64
}
