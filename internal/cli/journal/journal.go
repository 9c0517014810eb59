// Package journal keeps a batch run's results as they come, so that another process can go on where it stopped.
package journal

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"

	"github.com/gerun/gerun/internal/base/atomicfile"
	"github.com/gerun/gerun/internal/cli/result"
)

// A journal is the signature and then frames: one with the run's Identity, and one for each batch.
// A frame is its content's length in 8 bytes, its CRC-32 in 4, and the content.
const (
	signature       = "gerun journal 1\n"
	frameHeaderSize = 12
)

// Progress is how far a run has come.
type Progress struct {
	Batches, Rows, Skipped int
	// Position is where the source goes on.
	Position int
}

// Journal is the file of one run. It must be closed or removed.
type Journal struct {
	file   *os.File
	unlock func()
	end    int64 // of the last whole frame
	// Found says that an earlier run has left the file.
	Found bool
}

// Path returns the name of the journal for results that are saved at destination.
func Path(destination string) string { return destination + ".resume" }

// Open opens or creates the journal for a destination, and keeps other processes from it.
func Open(destination string) (*Journal, error) {
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(destination); err == nil {
		mode = info.Mode().Perm() | 0o600 // it holds the same results, so it is as private
	}
	file, err := os.OpenFile(Path(destination), os.O_RDWR|os.O_CREATE|os.O_APPEND, mode)
	if err != nil {
		return nil, err
	}
	unlock, err := atomicfile.Lock(file.Name())
	if errors.Is(err, atomicfile.ErrLocked) {
		return nil, errors.Join(fmt.Errorf("another run is saving %s", destination), file.Close())
	}
	j := &Journal{file: file, unlock: unlock}
	start, err := io.ReadAll(io.NewSectionReader(file, 0, int64(len(signature))))
	if err == nil && len(start) > 0 && string(start) != signature {
		err = fmt.Errorf("%s is where this run would keep its progress, but it holds something else: move it away", file.Name())
	}
	if err != nil {
		j.Close()
		return nil, err
	}
	j.Found = len(start) > 0
	return j, nil
}

// Begin drops whatever the journal has, and starts that of a run.
func (j *Journal) Begin(run Identity) error {
	content, err := json.Marshal(run)
	if err != nil {
		return err
	}
	if err := os.Truncate(j.file.Name(), 0); err != nil {
		return err
	}
	_, err = j.file.Write(appendFrame([]byte(signature), content))
	return err
}

// Resume hands the sink the batches of an earlier run, which must have had the same identity, and returns how far that came.
// It drops a batch that was not written whole. Without an earlier run it is Begin.
func (j *Journal) Resume(run Identity, sink result.Sink) (Progress, error) {
	var progress Progress
	info, err := j.file.Stat()
	if err != nil {
		return progress, err
	}
	j.end = int64(len(signature))
	r := bufio.NewReader(io.NewSectionReader(j.file, j.end, max(info.Size()-j.end, 0)))
	content, err := j.readFrame(r, info.Size())
	if errors.Is(err, io.EOF) {
		return progress, j.Begin(run)
	}
	if err == nil {
		err = run.checkSame(content)
	}
	for err == nil {
		content, err = j.readFrame(r, info.Size())
		if err == nil {
			progress, err = replay(content, sink)
		}
	}
	if !errors.Is(err, io.EOF) {
		return progress, err
	}
	return progress, os.Truncate(j.file.Name(), j.end)
}

// Add records a batch, and the progress after it. Once it returns, the batch outlives the process.
func (j *Journal) Add(part result.Part, after Progress) error {
	content, err := encode(part, after)
	if err == nil {
		_, err = j.file.Write(appendFrame(nil, content))
	}
	return err
}

// Close leaves the file for a later run.
func (j *Journal) Close() {
	_ = j.file.Close() // at worst a batch is run again
	j.unlock()
}

// Remove is Close for a run that leaves nothing to go on from.
func (j *Journal) Remove() {
	_ = j.file.Close()
	_ = os.Remove(j.file.Name())
	j.unlock()
}

func appendFrame(to, content []byte) []byte {
	to = binary.LittleEndian.AppendUint64(to, uint64(len(content)))
	return append(binary.LittleEndian.AppendUint32(to, crc32.ChecksumIEEE(content)), content...)
}

// readFrame returns io.EOF at the end, and also at a frame that a crash has left short or damaged.
func (j *Journal) readFrame(r io.Reader, fileSize int64) ([]byte, error) {
	left := fileSize - j.end - frameHeaderSize
	if left < 0 {
		return nil, io.EOF
	}
	var header [frameHeaderSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	size, checksum := binary.LittleEndian.Uint64(header[:]), binary.LittleEndian.Uint32(header[8:])
	if size == 0 || size > uint64(left) {
		return nil, io.EOF
	}
	content := make([]byte, size)
	if _, err := io.ReadFull(r, content); err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(content) != checksum {
		return nil, io.EOF
	}
	j.end += frameHeaderSize + int64(size)
	return content, nil
}
