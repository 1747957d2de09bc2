package duck

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"net/url"
	"os"
	"path/filepath"
)

// Scratch is a temporary database with one connection, and the folder that it spills to.
type Scratch struct {
	Dir  string
	Conn *sql.Conn
	db   *sql.DB
}

// NewScratch takes over the new folder dir, which is removed on failure and by Close.
func NewScratch(ctx context.Context, dir string, settings url.Values) (*Scratch, error) {
	settings = maps.Clone(settings)
	settings.Set("temp_directory", filepath.Join(dir, "spill"))
	db, err := Open(settings, nil)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close(), os.RemoveAll(dir))
	}
	return &Scratch{Dir: dir, Conn: conn, db: db}, nil
}

// Close ends the database and removes its folder.
func (s *Scratch) Close() error {
	return errors.Join(s.Conn.Close(), s.db.Close(), os.RemoveAll(s.Dir))
}
