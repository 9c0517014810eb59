package result

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gerun/gerun/internal/base/limit"
	"github.com/gerun/gerun/internal/base/textfile"
	"github.com/gerun/gerun/internal/cli/feed"
)

// ReadLabels reads a file with a label on each line, or a .json file in one of the labelForms.
func ReadLabels(file string, limits limit.Limits) ([]string, error) {
	text, err := feed.ReadText(file, limits)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("the file has no labels")
	}
	if strings.EqualFold(filepath.Ext(file), ".json") {
		return labelsFromJSON(text)
	}
	labels := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")
	for i := range labels {
		labels[i] = strings.TrimSpace(labels[i])
	}
	for labels[len(labels)-1] == "" {
		labels = labels[:len(labels)-1]
	}
	return labels, nil
}

const labelForms = `want ["label", ...], {"0": "label", ...}, {"0": ["id", "label"], ...}, {"label": 0, ...}, or an object with "id2label"`

func labelsFromJSON(text []byte) ([]string, error) {
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", textfile.WithLine(err, text))
	}
	if config, ok := decoded[map[string]json.RawMessage](text); ok && config["id2label"] != nil { // Hugging Face's config.json
		text = config["id2label"]
	}
	if list, ok := decoded[[]*string](text); ok {
		return inOrder(len(list), func(index int) *string { return list[index] })
	}
	if byIndex, ok := decoded[map[string]*string](text); ok {
		return inOrder(len(byIndex), func(index int) *string { return byIndex[strconv.Itoa(index)] })
	}
	if pairs, ok := decoded[map[string][]*string](text); ok { // Keras's imagenet_class_index.json
		return inOrder(len(pairs), func(index int) *string {
			if pair := pairs[strconv.Itoa(index)]; len(pair) == 2 {
				return pair[1]
			}
			return nil
		})
	}
	if indexes, ok := decoded[map[string]int](text); ok { // Keras's class_indices, and torchvision's class_to_idx
		byIndex := map[int]*string{}
		for label, index := range indexes {
			byIndex[index] = &label
		}
		return inOrder(len(indexes), func(index int) *string { return byIndex[index] })
	}
	return nil, errors.New(labelForms)
}

func decoded[T any](text []byte) (value T, ok bool) {
	err := json.Unmarshal(text, &value)
	return value, err == nil
}

// inOrder lists the labels of count classes, which must all have one.
func inOrder(count int, labelOf func(index int) *string) ([]string, error) {
	if count == 0 {
		return nil, errors.New("the file has no labels")
	}
	labels := make([]string, count)
	for index := range labels {
		label := labelOf(index)
		if label == nil {
			return nil, fmt.Errorf("class %d has no label: %s", index, labelForms)
		}
		labels[index] = *label
	}
	return labels, nil
}
