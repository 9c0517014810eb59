package driver

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gerun/gerun/internal/backend"
	"github.com/gerun/gerun/remote/internal/parts"
	"github.com/gerun/gerun/remote/internal/wire"
)

// team is a worker for each device of a plan. With one device, that is a replica.
type team struct {
	id      uint64
	members []*member
	// makeshift says that some worker is several devices, for want of others.
	makeshift bool
	ctx       context.Context
	cancel    context.CancelFunc
	// beginning keeps the runs in the order of their ids.
	beginning sync.Mutex

	// The fleet's lock guards these.
	ready, failed bool
	load          int
}

func (t *team) seat(device int) wire.Seat { return wire.Seat{Team: t.id, Device: device} }

func (t *team) disband() {
	t.cancel()
	for device, m := range t.members {
		m.tell(&wire.Message{Seat: t.seat(device), Close: true})
	}
}

// refusal is an error, and the worker that it came from.
type refusal struct {
	error
	from *member
}

// open has each worker of a team compile its part.
func (s *stage) open(t *team) (culprit *member, err error) {
	group, ctx := errgroup.WithContext(t.ctx)
	for _, m := range slices.Compact(slices.Clone(t.members)) {
		group.Go(func() error {
			for device := range t.members { // one after another, so that it is sent each file once
				if t.members[device] != m {
					continue
				}
				if err := s.openSeat(ctx, t, device); err != nil {
					return refusal{err, m}
				}
			}
			return nil
		})
	}
	first, _ := errors.AsType[refusal](group.Wait())
	return first.from, first.error
}

func (s *stage) openSeat(ctx context.Context, t *team, device int) (err error) {
	m, open := t.members[device], &wire.Open{Program: s.program}
	if open.Program.Files, err = s.files(); err != nil {
		return err
	}
	for _, file := range open.Program.Files {
		if err := s.sendFile(ctx, m, t.seat(device), file); err != nil {
			return err
		}
	}
	for _, other := range t.members {
		open.Team = append(open.Team, other.port.Partner().To())
	}
	answer, err := m.ask(ctx, &wire.Message{Seat: t.seat(device), Open: open, Named: s.source.Bound})
	if err == nil && answer.Fingerprint != parts.Fingerprint(s.plan) {
		return errors.New("it has made another plan of the model: give it the driver's release of gerun, and limits that are no lower")
	}
	return err
}

// sendFile sends a file unless the worker has it. Each piece waits for the one before, so that none piles up.
func (s *stage) sendFile(ctx context.Context, m *member, seat wire.Seat, file wire.File) error {
	const pieceBytes = 4 << 20
	answer, err := m.ask(ctx, &wire.Message{Seat: seat, Offer: &file})
	if err != nil || answer.Has {
		return err
	}
	content, err := s.source.Files.Open(file.Name)
	if err != nil {
		return err
	}
	defer content.Close()
	piece := make([]byte, min(pieceBytes, file.Size))
	for left := file.Size; ; {
		piece = piece[:min(pieceBytes, left)]
		if _, err := io.ReadFull(content, piece); err != nil {
			return fmt.Errorf("reading %q again: %w", file.Name, err)
		}
		_, err := m.ask(ctx, &wire.Message{Seat: seat, Piece: true, Data: piece})
		if left -= int64(len(piece)); err != nil || left == 0 {
			return err
		}
	}
}

func describeFiles(source *backend.Source) ([]wire.File, error) {
	var files []wire.File
	for _, name := range source.Names {
		content, err := source.Files.Open(name)
		if err != nil {
			return nil, err
		}
		hash := sha256.New()
		size, err := io.Copy(hash, content)
		if err = errors.Join(err, content.Close()); err != nil {
			return nil, err
		}
		files = append(files, wire.File{Name: name, Hash: hex.EncodeToString(hash.Sum(nil)), Size: size})
	}
	return files, nil
}
