package ingest

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/cell"
)

// roster is a site's stays, by each id that a table may know them under.
type roster struct {
	stays     []*stay
	byID      map[string]*stay
	byHolder  map[string][]*stay // by the id that the data's rows carry: a stay's, a patient's or a hospitalisation's
	byPatient map[string][]*stay // made when first needed

	holderColumn    string // as cell.Name has it
	holderIsPatient bool
	fixed           bool            // the stays were listed before the data was read
	ownIDs          bool            // that list gave them ids which the data does not have
	fromFiles       bool            // each stay is a file
	chosen          map[string]bool // with a limit, every id that leads to a chosen stay
}

func (r *roster) add(key, id, holder string, place fault.Place) *stay {
	s := &stay{ID: id, holder: holder, place: place}
	r.stays = append(r.stays, s)
	put(&r.byID, key, s)
	put(&r.byHolder, holder, append(r.byHolder[holder], s))
	return s
}

func fileKey(name string) string { return CanonicalID(stem(name)) }

// CanonicalID is the one spelling of a stay's id under which tables are joined: 007 is 7.
func CanonicalID(id string) string { return string(cell.ID([]byte(id))) }

func (r *roster) addFile(name string) (*stay, error) {
	key := fileKey(name)
	if other := r.byID[key]; other != nil {
		return nil, stayTwice(name, other.place.File)
	}
	if !isUsableID(key) {
		return nil, unusableFileName(name)
	}
	return r.add(key, stem(name), key, fault.Place{File: name}), nil
}

func isUsableID(id string) bool { return id != "" && utf8.ValidString(id) }

func stayTwice(name, other string) error {
	return fault.Place{File: name}.Errorf("stay %s is here twice, also as %s. Remove one, or make two sites of them", printable(stem(name)), other)
}

func unusableFileName(name string) error {
	return fault.Place{File: name}.Errorf("a file's name is its stay's id, so it must be UTF-8 and not empty. Rename it")
}

// find returns the stays that an id in a joined table stands for.
func (r *roster) find(id, column string, byPatient bool) []*stay {
	if held := r.byHolder[id]; held != nil && column == r.holderColumn {
		return held
	}
	if byPatient {
		if r.byPatient == nil {
			r.byPatient = map[string][]*stay{}
			for _, s := range r.stays {
				r.byPatient[s.Patient] = append(r.byPatient[s.Patient], s)
			}
		}
		if stays := r.byPatient[id]; stays != nil {
			return stays
		}
	}
	for _, key := range r.spellings(id) {
		if s := r.byID[key]; s != nil && (!byPatient || s.Patient == "") {
			if held := r.byHolder[s.holder]; s.numbered && key == s.holder {
				return held
			}
			return []*stay{s}
		}
	}
	return nil
}

// spellings lets 17072 and p017072, as Kaggle and the challenge write one stay, find each other.
func (r *roster) spellings(id string) []string {
	if number, isFile := strings.CutPrefix(id, "p"); isFile && isDigits(number) {
		return []string{id, CanonicalID(number)}
	}
	if r.fromFiles && isDigits(id) {
		return []string{id, "p" + strings.Repeat("0", max(0, 6-len(id))) + id}
	}
	return []string{id}
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// fenceOpenStays keeps a stay without an end from taking the readings of its patient's next one.
func (r *roster) fenceOpenStays() {
	for _, s := range r.stays {
		if s.bounded {
			continue
		}
		for _, other := range r.byHolder[s.holder] {
			if other.Start > s.Start && (s.next == nil || other.Start < s.next.Start) {
				s.next = other
			}
		}
	}
}

// limit keeps the stays with the lowest ids.
func (r *roster) limit(n int) {
	if n == 0 {
		return
	}
	r.chosen = map[string]bool{}
	for i, s := range slices.SortedFunc(slices.Values(r.stays), func(a, b *stay) int { return icu.CompareIDs(a.ID, b.ID) }) {
		if s.skipped = i >= n; !s.skipped {
			r.chosen[s.holder] = true
		}
	}
}

func (r *roster) chosenStays() []*stay {
	return slices.DeleteFunc(slices.Clone(r.stays), func(s *stay) bool { return s.skipped })
}

// patientOf names the patient that a row of the data belongs to, as far as that is known yet.
func (r *roster) patientOf(holder []byte) string {
	if r.fixed {
		if held := r.byHolder[string(holder)]; held != nil {
			return cmp.Or(held[0].Patient, held[0].holder)
		}
		return "" // in no stay, so it counts for no patient
	}
	return string(holder)
}
