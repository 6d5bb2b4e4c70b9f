package ingest

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"sync"

	"github.com/minio/minlz"
)

// A piece is a run of records and a last byte that says how they are packed. A record is a tag, a
// stay's slot in its shard, and the fields below in little-endian order. A shard's last piece is
// its manifest.
const (
	plainPiece = 1 + iota
	compressedPiece
)

const (
	readingTag     = iota // time, value
	rowTag                // time, line, label, flags, values
	originTag             // name of the file that the next rows are from, name of its label column
	stayFileTag           // 0, name, content
	predictionsTag        // number of the scores table, name, content
)

// The flags of a row.
const (
	hourlyRow    = 1 << iota // the only one for its hour
	distinctRow              // each of its values is of another column
	byICULOS                 // its time is a value of the stay's ICULOS
	repeatedHour             // the wall clock shows its hour twice, so it may share it with one other row

	soleRow = hourlyRow | distinctRow // so its values need no median
)

const (
	recordBytes   = 32 // without a row's values or any text
	pieceBytes    = 4 << 20
	bufferedBytes = 128 << 20
	// A shard takes no more stays once it is this large, so that long stays come in fewer.
	shardHours = 250_000
	shardBytes = 64 << 20
)

var (
	order           = binary.LittleEndian
	errDamagedPiece = errors.New("a stored piece of the data is damaged or from another version")
)

// manifest is what a shard must know beyond its records.
type manifest struct {
	Format           string
	Joined           bool     // the site has joined tables
	LabelsJoined     bool     // and its outcome comes from a labels table
	OutcomeElsewhere bool     // so labels in the stays' own files are not read
	ScoresElsewhere  []string // nor these scores
	Predictions      [][]scoreColumn
	LabelLead        int
	Values           int // that wait for a median
	Stays            []facts
}

type shard struct {
	stays  []*stay
	buffer []byte
	origin *origin
	hours  int
	bytes  int
	values int
	// Rows are about as short as their text, and compressing them took a third of a table's time.
	compressible bool
}

// origin is the file that rows come from, for messages.
type origin struct{ file, label string }

// shards deals stays out in order of first appearance, and passes their records on in pieces.
type shards struct {
	size     int
	all      []*shard
	closed   bool // the last takes no more stays
	file     int
	buffered int

	queue   chan piece
	spare   sync.Pool
	done    chan struct{}
	failure error // of emit; read only after done
}

type piece struct {
	shard    int
	data     []byte
	compress bool
}

// startShards packs and emits pieces on a goroutine of its own, until stop.
func startShards(size int, emit func(int, []byte) error) *shards {
	s := &shards{size: max(size, 1), queue: make(chan piece, 2), done: make(chan struct{})}
	go func() {
		defer close(s.done)
		var room []byte
		for piece := range s.queue {
			packed, packing := piece.data, byte(plainPiece)
			if piece.compress {
				// A piece stays plain if it does not shrink, or is larger than a MinLZ block.
				if room = minlz.TryEncode(room[:cap(room)], piece.data, minlz.LevelFastest); room != nil {
					packed, packing = room, compressedPiece
				}
			}
			if s.failure = emit(piece.shard, append(packed, packing)); s.failure != nil {
				return
			}
			s.spare.Put(&piece.data)
		}
	}()
	return s
}

func (s *shards) stop() error {
	close(s.queue)
	<-s.done
	return s.failure
}

func (s *shards) send(index int, data []byte) error {
	select {
	case s.queue <- piece{index, data, s.all[index].compressible}:
		return nil
	case <-s.done:
		return s.failure
	}
}

// beginFile starts a new shard with each data file, so that adding a file leaves the old shards
// as they were. Small files share one.
func (s *shards) beginFile(file int) {
	if file != s.file && len(s.all) > 0 && 4*len(s.all[len(s.all)-1].stays) >= s.size {
		s.closed = true
	}
	s.file = file
}

// deal gives a stay its shard, if it has none.
func (s *shards) deal(stay *stay) error {
	if stay.dealt {
		return nil
	}
	n := len(s.all)
	if n == 0 || s.closed || len(s.all[n-1].stays) >= s.size || s.all[n-1].hours >= shardHours || s.all[n-1].bytes >= shardBytes {
		// In an export that is sorted by stay, the shard before is complete now.
		if n > 0 {
			if err := s.flush(n - 1); err != nil {
				return err
			}
		}
		s.all, s.closed, n = append(s.all, &shard{}), false, n+1
	}
	last := s.all[n-1]
	stay.dealt, stay.shard, stay.slot = true, n-1, uint32(len(last.stays))
	last.stays, last.hours = append(last.stays, stay), last.hours+stay.Rows
	return nil
}

// open returns the stay's shard, with room for a record of about the given size.
func (s *shards) open(stay *stay, size int) (*shard, error) {
	if err := s.deal(stay); err != nil {
		return nil, err
	}
	shard := s.all[stay.shard]
	if shard.buffer == nil && stay.shard == len(s.all)-1 {
		if spare, ok := s.spare.Get().(*[]byte); ok {
			shard.buffer = (*spare)[:0]
		}
	}
	if size += recordBytes; cap(shard.buffer)-len(shard.buffer) < size {
		shard.buffer = append(make([]byte, 0, 2*len(shard.buffer)+size), shard.buffer...)
	}
	return shard, nil
}

func begin(buffer []byte, tag byte, stay *stay) []byte {
	return order.AppendUint32(append(buffer, tag), stay.slot)
}

// Nearly every value is a whole number of thousandths. Any other follows this mark in full.
const (
	longValue     = math.MinInt32
	maxValueBytes = 16
)

func appendValue(buffer []byte, v value) []byte {
	word, thousandths := uint64(v.column)|uint64(v.source)<<16, int32(math.RoundToEven(v.number*1000))
	if bits := math.Float64bits(v.number); thousandths == longValue || math.Float64bits(float64(thousandths)/1000) != bits {
		return order.AppendUint64(order.AppendUint64(buffer, word|1<<63), bits)
	}
	return order.AppendUint64(buffer, word|uint64(thousandths)<<32)
}

func appendBytes[T string | []byte](buffer []byte, data T) []byte {
	return append(order.AppendUint32(buffer, uint32(len(data))), data...)
}

func (s *shards) writeReading(stay *stay, time int64, v value) error {
	shard, err := s.open(stay, 0)
	if err != nil {
		return err
	}
	shard.values, shard.compressible = shard.values+1, true
	return s.keep(stay.shard, appendValue(order.AppendUint64(begin(shard.buffer, readingTag, stay), uint64(time)), v))
}

func (s *shards) writeRow(stay *stay, from *origin, time int64, line int, label int8, flags byte, values []value) error {
	shard, err := s.open(stay, maxValueBytes*len(values))
	if err != nil {
		return err
	}
	buffer := shard.buffer
	if shard.origin != from {
		shard.origin, buffer = from, appendBytes(appendBytes(begin(buffer, originTag, stay), from.file), from.label)
	}
	buffer = order.AppendUint64(begin(buffer, rowTag, stay), uint64(time))
	buffer = order.AppendUint32(append(order.AppendUint32(buffer, uint32(line)), byte(label), flags), 0)
	first := len(buffer)
	for _, v := range values {
		buffer = appendValue(buffer, v)
	}
	order.PutUint32(buffer[first-4:], uint32(len(buffer)-first))
	if flags&soleRow != soleRow {
		shard.values += len(values)
	}
	return s.keep(stay.shard, buffer)
}

func (s *shards) writeFile(stay *stay, tag, table byte, name string, data []byte) error {
	shard, err := s.open(stay, len(name)+len(data))
	if err != nil {
		return err
	}
	shard.compressible = true
	return s.keep(stay.shard, appendBytes(appendBytes(append(begin(shard.buffer, tag, stay), table), name), data))
}

// keep takes a shard's buffer back with a record added.
func (s *shards) keep(index int, buffer []byte) error {
	shard := s.all[index]
	added := len(buffer) - len(shard.buffer)
	shard.buffer, shard.bytes, s.buffered = buffer, shard.bytes+added, s.buffered+added
	if len(buffer) >= pieceBytes {
		return s.flush(index)
	}
	if s.buffered >= bufferedBytes {
		return s.flushAll()
	}
	return nil
}

func (s *shards) flush(index int) error {
	data := s.all[index].buffer
	if s.all[index].buffer, s.buffered = nil, s.buffered-len(data); len(data) == 0 {
		return nil
	}
	return s.send(index, data)
}

func (s *shards) flushAll() error {
	for index := range s.all {
		if err := s.flush(index); err != nil {
			return err
		}
	}
	return nil
}

// finish sends what is left, and each shard's manifest.
func (s *shards) finish(common manifest) error {
	if err := s.flushAll(); err != nil {
		return err
	}
	for index, shard := range s.all {
		common.Values, common.Stays = shard.values, common.Stays[:0]
		for _, stay := range shard.stays {
			common.Stays = append(common.Stays, stay.facts)
		}
		data, err := json.Marshal(common)
		if err == nil {
			err = s.send(index, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unpackPiece gives a piece's records, which lie in room if they were compressed.
func unpackPiece(room *[]byte, piece []byte) (records []byte, err error) {
	switch last := len(piece) - 1; {
	case last >= 0 && piece[last] == plainPiece:
		return piece[:last], nil
	case last >= 0 && piece[last] == compressedPiece:
		if *room, err = minlz.Decode((*room)[:cap(*room)], piece[:last]); err == nil {
			return *room, nil
		}
	}
	return nil, errors.Join(errDamagedPiece, err)
}

// cursor reads records. The store vouches for their bytes with a checksum.
type cursor []byte

func (c *cursor) take(n int) []byte {
	taken := (*c)[:n]
	*c = (*c)[n:]
	return taken
}

func (c *cursor) byte() byte     { return c.take(1)[0] }
func (c *cursor) uint32() uint32 { return order.Uint32(c.take(4)) }
func (c *cursor) time() int64    { return int64(order.Uint64(c.take(8))) }
func (c *cursor) bytes() []byte  { return c.take(int(c.uint32())) }

func (c *cursor) value() value {
	word := order.Uint64(c.take(8))
	v := value{uint16(word), uint16(word >> 16), float64(int32(word>>32)) / 1000}
	if int32(word>>32) == longValue {
		v.number = math.Float64frombits(order.Uint64(c.take(8)))
	}
	return v
}
