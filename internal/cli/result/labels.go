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

// ReadLabels reads a file with a label on each line, or a .json file with an array of them or an object of them by index.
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

func labelsFromJSON(text []byte) ([]string, error) {
	const forms = `want ["label", ...] or {"0": "label", ...}`
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", textfile.WithLine(err, text))
	}
	var labels []string
	if json.Unmarshal(text, &labels) == nil && len(labels) > 0 {
		return labels, nil
	}
	var byIndex map[string]string
	if err := json.Unmarshal(text, &byIndex); err != nil || len(byIndex) == 0 {
		return nil, errors.New(forms)
	}
	for index := range len(byIndex) {
		label, ok := byIndex[strconv.Itoa(index)]
		if !ok {
			return nil, fmt.Errorf("class %d has no label: %s", index, forms)
		}
		labels = append(labels, label)
	}
	return labels, nil
}
