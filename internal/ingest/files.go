package ingest

import (
	"slices"
	"strings"
)

const maxIgnoredNames = 20

func hasEnding(name string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool {
		return len(name) >= len(ending) && strings.EqualFold(name[len(name)-len(ending):], ending)
	})
}

func isStayFile(name string) bool  { return hasEnding(name, ".psv", ".psv.gz") }
func isArchive(name string) bool   { return hasEnding(name, ".tar.gz", ".tgz", ".tar", ".zip") }
func isPlainText(name string) bool { return hasEnding(name, ".txt", ".txt.gz") }

func isTable(name string) bool {
	return hasEnding(name, ".csv", ".tsv", ".tab", ".csv.gz", ".tsv.gz", ".tab.gz", ".parquet", ".pq")
}

// isClutter recognises what file managers, editors and job runners leave beside data.
func isClutter(name string) bool {
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' || r == '\\' }) {
		if part[0] == '.' && part != "." && part != ".." || strings.HasPrefix(part, "~$") || part == "__MACOSX" || part == "_temporary" {
			return true
		}
	}
	return false
}

func filesThat(files []File, keep func(name string) bool) []File {
	var kept []File
	for _, file := range files {
		if keep(file.Name) {
			kept = append(kept, file)
		}
	}
	return kept
}

// tablesNamed returns the tables that are called by one of the names, or lie in a folder that is.
func tablesNamed(files []File, names ...string) []File {
	return filesThat(files, func(name string) bool {
		top, _, nested := strings.Cut(strings.ToLower(name), "/")
		return isTable(name) && (slices.Contains(names, strings.ToLower(stem(name))) || nested && slices.Contains(names, strings.TrimSuffix(top, ".parquet")))
	})
}

// firstKind returns the files of the first kind that there is any of.
func firstKind(files []File, kinds ...func(string) bool) []File {
	for _, kind := range kinds {
		if found := filesThat(files, kind); len(found) > 0 {
			return found
		}
	}
	return nil
}
