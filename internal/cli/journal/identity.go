package journal

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Identity is a digest of each thing that decides a run's results, by the name that a message gives it.
type Identity map[string]uint64

// AddText makes some text a part of the named thing.
func (id Identity) AddText(name, text string) {
	id[name] = xxhash.Sum64(fmt.Appendf(nil, "%d %s", id[name], text))
}

// AddFile makes a file's content a part of the named thing. When it was written does not count.
func (id Identity) AddFile(name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	digest := xxhash.New()
	_, err = io.Copy(digest, file)
	id.AddText(name, fmt.Sprint(digest.Sum64()))
	return err
}

func (id Identity) checkSame(stored []byte) error {
	var earlier Identity
	if err := json.Unmarshal(stored, &earlier); err != nil {
		return errDamaged
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(id)), slices.Sorted(maps.Keys(earlier))) {
		if id[name] != earlier[name] {
			return fmt.Errorf("%s has changed since the run that stopped; leave out --resume to start again", name)
		}
	}
	return nil
}
