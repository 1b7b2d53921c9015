// Package source reads a text file once and turns byte offsets into places to show.
package source

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/text/encoding/unicode"

	"claude-preflight/preflight/internal/secret"
)

// MaxSize is the size of the largest file that is read.
const MaxSize = 16 << 20

var (
	errTooLarge   = errors.New("it is larger than 16 MiB")
	errNotRegular = errors.New("it is not a regular file")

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
	// Size is that of the whole file on disk, even if only its start was read.
	Size int64
	// Err says why there is no text.
	Err error
	// Secrets returns the places that are never part of an excerpt, in order and apart. A parser sets it.
	Secrets func() []Span

	root string
	lines
	ownership
}

// Span is a range of bytes in a file's Text.
type Span = secret.Span

// At names a file or folder in the checkout at root, without reading it.
func At(root, path string) *File { return &File{Path: path, Name: Name(root, path), root: root} }

// Read reads the file at path for the checkout at root. It returns nil only if there is certainly no such file.
// One that may be there but cannot be read has an Err.
func Read(root, path string) *File { return read(root, path, MaxSize, errTooLarge) }

// ReadStart is like [Read], but takes only the first bytes of a file of any size.
func ReadStart(root, path string, size int64) *File { return read(root, path, size, nil) }

func read(root, path string, limit int64, ifLarger error) *File {
	raw, size, err := readRegular(path, limit, ifLarger)
	if err != nil {
		return Unreadable(root, path, err)
	}
	file := At(root, path)
	file.Raw, file.Size = raw, size
	text := bytes.TrimPrefix(raw, utf8Mark)
	if file.IsUTF16() {
		text, file.Err = utf16.NewDecoder().Bytes(raw)
	}
	file.Text = string(text)
	return file
}

// Inline is text that comes from no file.
func Inline(name, text string) *File { return &File{Name: name, Text: text, Raw: []byte(text)} }

// IsUTF16 reports whether the file is in UTF-16 on disk.
func (f *File) IsUTF16() bool { return bytes.HasPrefix(f.Raw, utf16Mark) }

// Encode returns text encoded as this file is.
func (f *File) Encode(text string) ([]byte, error) {
	switch {
	case f.IsUTF16():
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

func readRegular(path string, limit int64, ifLarger error) (raw []byte, size int64, err error) {
	file, info, err := Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	if info.Size() > limit && ifLarger != nil {
		return nil, 0, ifLarger
	}
	content := bytes.NewBuffer(make([]byte, 0, min(info.Size(), limit)+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, limit))
	return content.Bytes(), info.Size(), err
}
