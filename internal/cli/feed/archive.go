package feed

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gerun/gerun"
	"github.com/gerun/gerun/tensor"
)

func (p Parser) parseArchive(name, file string) ([]*Source, error) {
	members, err := p.archiveMembers(file)
	if err != nil {
		return nil, err
	}
	const unnamed = "arr_0" // numpy's key for an array that was saved without one
	if len(members) == 1 && members[unnamed] != nil {
		members[unnamed].Name = ""
	}
	return pick(name, members)
}

func (p Parser) archiveMembers(file string) (map[string]*Source, error) {
	members := map[string]*Source{}
	if !p.Lazy {
		tensors, err := ReadArchive(file, p.Limits.TensorBytes)
		for name, t := range tensors {
			members[name] = &Source{Name: name, origin: file}
			members[name].holding(t)
		}
		return members, err
	}
	archive, err := openArchive(file)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	for i, entry := range archive.File {
		if name, isArray := strings.CutSuffix(entry.Name, ".npy"); isArray && !strings.HasPrefix(name, "__MACOSX/") {
			if members[name] != nil {
				return nil, fmt.Errorf("the archive has two arrays named %q", name)
			}
			members[name] = &Source{Name: name, origin: file}
			p.asNPY(members[name], func() (io.ReadCloser, error) { return openMember(file, i) })
		}
	}
	return members, nil
}

// ReadArchive reads all arrays of an .npz file. Its errors do not name the file.
func ReadArchive(file string, maxBytes int64) (gerun.Feeds, error) {
	f, size, err := openSized(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return tensor.ReadNPZ(f, size, maxBytes)
}

func openArchive(file string) (*zip.ReadCloser, error) {
	archive, err := zip.OpenReader(file)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // names are never used as paths
		return nil, fmt.Errorf("not a .npz file, or a damaged one: %w", err)
	}
	return archive, nil
}

// member is an open entry of an archive, which it closes. Its checksum is verified when a read finds its end.
type member struct {
	io.Reader
	io.Closer
}

func openMember(file string, index int) (io.ReadCloser, error) {
	archive, err := openArchive(file)
	if err != nil {
		return nil, err
	}
	if index >= len(archive.File) {
		return nil, errors.Join(errors.New("the archive changed while it was read"), archive.Close())
	}
	r, err := archive.File[index].Open()
	if err != nil {
		return nil, errors.Join(err, archive.Close())
	}
	return member{r, archive}, nil
}
