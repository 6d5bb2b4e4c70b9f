// Package artifact keeps what activities make: named by what made it, written whole, and checked
// on every read.
package artifact

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"path"
	"strings"

	"github.com/forewarn/forewarn"
)

// Key is where an artifact lies in the store. It holds nothing of the artifact's content.
type Key string

// Kind is a folder of artifacts that share a type. Its extension becomes theirs.
type Kind string

// keptPrefix marks the kinds that cannot be made again. They outlive upgrades and pruning.
const keptPrefix = "kept/"

// Name is the key of what this version of the program makes from the inputs.
func (k Kind) Name(inputs ...any) Key {
	extension := path.Ext(string(k))
	folder := strings.TrimSuffix(string(k), extension) + "/"
	if strings.HasPrefix(folder, keptPrefix) {
		return Key(folder + Digest(inputs...) + extension)
	}
	stem := folder + Digest(append([]any{forewarn.Version()}, inputs...)...)
	return Key(stem + nameCheck(stem) + extension)
}

// nameCheck ends the name of what can be made again. It tells that from a stranger's file, which
// may well be named by a hash too, so that pruning need not open either.
func nameCheck(stem string) string { return string(checksum(Key(stem), []byte(sealMark), nil)) }

func isRemakeable(key string) bool {
	stem := strings.TrimSuffix(key, path.Ext(key))
	end := len(stem) - sealDigits
	return end > 0 && stem[end:] == nameCheck(stem[:end])
}

// Holds reports whether key is one that k names.
func (k Kind) Holds(key Key) bool {
	extension := path.Ext(string(k))
	digest, inFolder := strings.CutPrefix(string(key), strings.TrimSuffix(string(k), extension)+"/")
	_, err := hex.DecodeString(strings.TrimSuffix(digest, extension))
	return inFolder && err == nil
}

// Digest hashes values through their JSON; a []byte goes in as it is.
func Digest(values ...any) string {
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	for _, value := range values {
		data, isRaw := value.([]byte)
		if isRaw {
			value = len(data)
		}
		if err := encoder.Encode(value); err != nil {
			panic(err) // a name that left an input out would serve stale numbers
		}
		hash.Write(data)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
