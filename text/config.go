package text

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/gerun/gerun/text/internal/network"
)

// modelConfig is config.json.
type modelConfig struct {
	ModelType     string `json:"model_type"`
	MaxPositions  int    `json:"max_position_embeddings"`
	Positions     int    `json:"n_positions"`
	HiddenSize    int    `json:"hidden_size"`
	Heads         int    `json:"num_attention_heads"`
	KeyValueHeads int    `json:"num_key_value_heads"`
	HeadSize      int    `json:"head_dim"`
	EOS           idList `json:"eos_token_id"`
}

func (c *modelConfig) network() network.Config {
	return network.Config{KeyValueHeads: cmp.Or(c.KeyValueHeads, c.Heads), HeadSize: cmp.Or(c.HeadSize, c.HiddenSize/max(c.Heads, 1))}
}

// longest is the most tokens that the model has positions for, or zero if it does not say.
func (c *modelConfig) longest() int {
	positions := cmp.Or(c.MaxPositions, c.Positions)
	if strings.Contains(c.ModelType, "roberta") || c.ModelType == "camembert" || c.ModelType == "mpnet" {
		positions -= 2 // these count from after the padding token's id
	}
	return max(positions, 0)
}

// longest is zero if the tokenizer's configuration states no length.
func (c *tokenizerConfig) longest() int {
	if c.MaxLength < 0 || c.MaxLength > 1e9 {
		return 0
	}
	return int(c.MaxLength)
}

// tightest returns the least of the limits that are positive, or zero.
func tightest(limits ...int) (least int) {
	for _, limit := range limits {
		if limit > 0 && (least == 0 || limit < least) {
			least = limit
		}
	}
	return least
}

// idList is one id in the file, or a list.
type idList []int

func (l *idList) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) && string(data) != "null" {
		data = []byte("[" + string(data) + "]")
	}
	return json.Unmarshal(data, (*[]int)(l))
}
