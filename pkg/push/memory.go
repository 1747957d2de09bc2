package push

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/hubweave/hubweave/pkg/spool"
)

// digest stands for a key or a row.
type digest [12]byte

func digestOf(text []byte) digest {
	sum := sha256.Sum256(text)
	return digest(sum[:])
}

// keyDigest differs between accounts, types and keys, so that nothing is remembered across them.
func (p *Plan) keyDigest(r Row) digest {
	key := r.Key
	if p.Key == "email" {
		key = strings.ToLower(key)
	}
	return digestOf(fmt.Appendf(nil, "%d %s %s %s", p.Account, p.Type.ID, p.Key, key))
}

func (p *Plan) rowDigest(r Row) digest {
	text, _ := json.Marshal(r, json.Deterministic(true)) // it has been marshalled before
	return digestOf(fmt.Append(text, p.Links))
}

// memory holds the digest of the row that was last written, by that of its key.
type memory map[digest]digest

func (m memory) packed() (all []byte) {
	for key, row := range m {
		all = append(append(all, key[:]...), row[:]...)
	}
	return all
}

const memoryFile, unchangedFile = "written.json", "unchanged.json"

// State is the folder of what outlives the runs of a push.
func State(root spool.Folder, name string) spool.Folder { return root.State().In("pushes", name) }

func recall(root spool.Folder, name string) (memory, error) {
	packed, err := spool.Get[[]byte](State(root, name), memoryFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	m := memory{}
	for pair := range slices.Chunk(packed, 2*len(digest{})) {
		m[digest(pair)] = digest(pair[len(digest{}):])
	}
	return m, err
}

// remember stores the rows that the run has found unchanged, and those that it has written.
func (p *Plan) remember(root, run spool.Folder, written []byte) error {
	unchanged, err := spool.Get[[]byte](run, unchangedFile)
	if errors.Is(err, fs.ErrNotExist) { // this run does not remember
		return State(root, p.Name).Remove(memoryFile)
	}
	if err != nil {
		return err
	}
	return spool.Put(State(root, p.Name), memoryFile, append(unchanged, written...))
}
