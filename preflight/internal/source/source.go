// Package source reads a text file once and turns byte offsets into places to show.
package source

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
)

// MaxSize is the size of the largest file that is read.
const MaxSize = 16 << 20

var (
	errTooLarge   = errors.New("it is larger than 16 MiB")
	errNotRegular = errors.New("it is not a regular file")
	errDangling   = errors.New("it is a link to nothing")

	utf16Mark = []byte{0xFF, 0xFE}
	utf8Mark  = []byte("\ufeff")
	utf16     = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
)

// File is a file's text in UTF-8, without a byte order mark.
type File struct {
	Path string
	// Name is Path as it is shown: relative to the checkout, or absolute outside it.
	Name string
	Text string
	// Raw is the file as it is on disk.
	Raw []byte
	// Err says why there is no text.
	Err error
	// Secrets are never part of an excerpt. They are in order and do not overlap.
	Secrets []Span

	root string
	index
}

// Span is a range of bytes in a file's Text.
type Span struct{ Start, End int }

// Read reads the file at path for the checkout at root. It returns nil if none can be seen there.
func Read(root, path string) *File {
	file := &File{Path: path, Name: Name(root, path), root: root}
	file.Raw, file.Err = readRegular(path)
	if file.Err != nil {
		if _, err := os.Lstat(path); err != nil {
			return nil
		}
		if errors.Is(file.Err, fs.ErrNotExist) {
			file.Err = errDangling
		}
	}
	text := bytes.TrimPrefix(file.Raw, utf8Mark)
	if bytes.HasPrefix(file.Raw, utf16Mark) {
		text, file.Err = utf16.NewDecoder().Bytes(file.Raw)
	}
	file.Text = string(text)
	return file
}

// Inline is text that comes from no file.
func Inline(name, text string) *File { return &File{Name: name, Text: text, Raw: []byte(text)} }

// Encode returns text encoded as this file is.
func (f *File) Encode(text string) ([]byte, error) {
	switch {
	case bytes.HasPrefix(f.Raw, utf16Mark):
		return utf16.NewEncoder().Bytes([]byte(text))
	case bytes.HasPrefix(f.Raw, utf8Mark):
		return append(bytes.Clone(utf8Mark), text...), nil
	}
	return []byte(text), nil
}

// Open opens a regular file, and does not wait on anything else.
func Open(path string) (*os.File, fs.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, errors.Unwrap(err)
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, nil, errNotRegular
	}
	return file, info, nil
}

func readRegular(path string) ([]byte, error) {
	file, info, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info.Size() > MaxSize {
		return nil, errTooLarge
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, MaxSize))
	return content.Bytes(), err
}

// Name returns path relative to root if it lies under it.
func Name(root, path string) string {
	if name, err := filepath.Rel(root, path); err == nil && Within(root, path) {
		return name
	}
	return path
}

// Within reports whether the clean path is dir or lies under it. It follows no links.
func Within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// Physical resolves the links in as much of path as exists.
func Physical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Physical(parent), filepath.Base(path))
	}
	return path
}
