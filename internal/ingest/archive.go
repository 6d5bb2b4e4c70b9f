package ingest

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/zip"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
)

// errEnough ends a walk over stay files early.
var errEnough = errors.New("enough files")

// walker visits files that each hold one stay. Members of archives are only ever read into memory.
type walker struct {
	// want is asked about each file, with the number of the archive that it is in.
	want    func(name string, archive int) (bool, error)
	visit   func(name string, data []byte) error // data is valid during the call
	s       *splitter
	archive int
	members int
	buffer  []byte
}

func (s *splitter) eachStayFile(part Part, want func(string, int) (bool, error), visit func(string, []byte) error) error {
	w := &walker{want: want, visit: visit, s: s}
	var err error
	if isArchive(part.Files[0].Name) {
		for ; w.archive < len(part.Files) && err == nil; w.archive++ {
			err = w.walkArchive(part.Data, part.Files[w.archive])
		}
	} else {
		err = w.walkFolder(part)
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (w *walker) walkFolder(part Part) error {
	const filesAtOnce = 500
	for files := range slices.Chunk(part.Files, filesAtOnce) {
		contents := make([][]byte, len(files))
		if w.visit != nil {
			if at := slices.IndexFunc(files, func(f File) bool { return f.Size > maxStayFileBytes }); at >= 0 {
				return stayFileTooLarge(pathOf(part.Data, files[at]))
			}
			var err error
			if contents, err = w.s.storage.ReadAll(w.s.ctx, part.Data, files); err != nil {
				return err
			}
		}
		for i, file := range files {
			name := pathOf(part.Data, file)
			wanted, err := w.want(name, 0)
			if wanted && err == nil {
				err = w.visit(name, contents[i])
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *walker) walkArchive(location string, file File) error {
	content, err := w.s.storage.Open(w.s.ctx, location, file)
	if err != nil {
		return err
	}
	defer closeInput(content)
	guard, walk := &tabular.Guard{Name: pathOf(location, file), Content: content}, w.walkTar
	if w.members = 0; hasEnding(file.Name, ".zip") {
		walk = w.walkZip
	}
	if err := walk(guard, file.Size); err != nil {
		return err
	}
	if w.members == 0 {
		return fault.Place{File: guard.Name}.Errorf("the archive holds no .psv file. If it holds tables, unpack it and point `data:` at them")
	}
	return nil
}

func (w *walker) walkTar(guard *tabular.Guard, size int64) (err error) {
	var stream io.Reader = bufio.NewReaderSize(guard, 1<<18)
	if !hasEnding(guard.Name, ".tar") {
		if stream, err = guard.Gunzip(size); err != nil {
			return err
		}
	}
	archive, budget := tar.NewReader(stream), guard.Budget(size)
	for {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, stream) // the checksum comes last
			return guard.Explain(err)
		} else if err != nil {
			return guard.Explain(err)
		}
		if member.Typeflag == tar.TypeDir {
			continue
		}
		open := func() (io.ReadCloser, error) { return io.NopCloser(archive), nil }
		if err := w.member(guard, budget, member.Name, member.Size, member.Typeflag == tar.TypeReg, open); err != nil {
			return err
		}
	}
}

func (w *walker) walkZip(guard *tabular.Guard, size int64) error {
	archive, err := zip.NewReader(&windowed{source: guard}, size)
	if err != nil {
		return guard.Explain(err)
	}
	budget := guard.Budget(size)
	for _, member := range archive.File {
		size := int64(min(member.UncompressedSize64, 1<<62))
		if err := w.member(guard, budget, member.Name, size, member.Mode().IsRegular(), member.Open); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) member(guard *tabular.Guard, budget *tabular.Budget, name string, size int64, regular bool, open func() (io.ReadCloser, error)) error {
	if err := w.s.ctx.Err(); err != nil || isClutter(name) {
		return err
	}
	if !isStayFile(name) {
		if regular && (isTable(name) || isArchive(name)) && len(w.s.quality.Ignored) < maxIgnoredNames {
			include(&w.s.quality.Ignored, name)
		}
		return nil
	}
	w.members++
	switch name = guard.Name + "/" + name; {
	case !regular:
		return fault.Place{File: name}.Errorf("this is a link, not a file. Make the archive from the files themselves")
	case size > maxStayFileBytes:
		return stayFileTooLarge(name)
	}
	if err := budget.Spend(size); err != nil {
		return err
	}
	if wanted, err := w.want(name, w.archive); !wanted || err != nil {
		return err
	}
	content, err := open()
	if err != nil {
		return guard.Explain(err)
	}
	defer closeInput(content)
	w.buffer = slices.Grow(w.buffer[:0], int(size))[:size]
	if _, err = io.ReadFull(content, w.buffer); err == nil {
		_, err = io.Copy(io.Discard, content) // zip checks a member at its end
	}
	if err != nil {
		return guard.Explain(err)
	}
	return w.visit(name, w.buffer)
}

// windowed serves a zip reader's many small reads from few large ones, which S3 needs.
type windowed struct {
	source io.ReaderAt
	at     int64
	window []byte
}

func (r *windowed) ReadAt(p []byte, at int64) (int, error) {
	const windowBytes = 2 << 20
	if at < r.at || at+int64(len(p)) > r.at+int64(len(r.window)) {
		r.at, r.window = at, slices.Grow(r.window[:0], max(windowBytes, len(p)))
		n, err := r.source.ReadAt(r.window[:cap(r.window)], at)
		if r.window = r.window[:n]; n < len(p) {
			return copy(p, r.window), err
		}
	}
	return copy(p, r.window[at-r.at:]), nil
}

// closeInput closes what was only read, and so has nothing to lose.
func closeInput(content io.Closer) { _ = content.Close() }
