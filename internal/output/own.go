package output

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/blob"
)

// WithoutOwn leaves out of a listing what forewarn itself wrote there, so that an output inside a
// folder of data is not read as data. Scores at the top stay: they are what was asked for.
func WithoutOwn(objects []blob.Object, read func(blob.Object) ([]byte, error)) ([]blob.Object, error) {
	own := map[string]bool{}
	var ownFolders []string
	for _, object := range objects {
		folder, name := path.Split(object.Key)
		if kind(name) == historyKind {
			ownFolders = append(ownFolders, folder+runsFolder, folder+latestName+"/")
		} else if kind(name) != reportKind && (kind(name) != otherKind || folder == "") {
			continue
		}
		data, err := read(object)
		if err != nil {
			return nil, err
		}
		var file manifestFile
		_ = json.Unmarshal(data, &file) // a damaged list leaves its files to the readers' checks
		own[object.Key] = true
		for listed := range file.Files {
			own[folder+listed] = true
		}
	}
	return slices.DeleteFunc(objects, func(object blob.Object) bool {
		return own[object.Key] || slices.ContainsFunc(ownFolders, func(folder string) bool { return strings.HasPrefix(object.Key, folder) })
	}), nil
}
