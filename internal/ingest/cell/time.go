package cell

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Hour is an hour in the unit of Time.Micros.
const Hour = int64(time.Hour / time.Microsecond)

// Axis says what a time is counted from.
type Axis uint8

// The axes of time.
const (
	NoTime  Axis = iota
	Elapsed      // a plain number
	Wall         // a date and time in no stated zone, held as if in UTC
	Zoned        // an instant
)

// Time is a point in time. The zero Time is a missing one.
type Time struct {
	Micros int64
	Axis   Axis
}

// Dated reports whether the time is on the calendar.
func (t Time) Dated() bool { return t.Axis >= Wall }

// Order says whether a date such as 01/02/2024 begins with its day or its month.
type Order uint8

// The orders of day and month.
const (
	EitherOrder Order = iota
	DayFirst
	MonthFirst
)

// Clock reads the times of one table. The host's time zone plays no part.
type Clock struct {
	Order   Order
	Zone    *time.Location // of times without an offset; nil if unknown
	Unit    time.Duration  // of plain numbers; 0 if unstated, which means hours
	Decimal Decimal
}

// The ways in which a time cannot be read.
var (
	ErrOrder  = errors.New("could have its day or its month first. Set `date_order: dmy` or `date_order: mdy`")
	ErrTime   = errors.New("is not a time. Write it as 2024-03-31 14:05, with an offset such as +02:00 if it has one, or as a number of hours")
	ErrSerial = errors.New("looks like a spreadsheet's number for a date. Format the column as a date and time or, if every table has such numbers, set `time_unit: days`")
	ErrRange  = errors.New("is too large for a number of hours. Set `time_unit:`, as in `time_unit: seconds`")
)

// Parse reads a date and time, or a plain number.
func (c *Clock) Parse(text []byte) (Time, error) {
	text = Trim(text)
	if micros, length := isoPrefix(text); length > 0 {
		if length == len(text) {
			return c.Local(micros), nil
		}
		if offset, ok := isoOffset(text[length:]); ok {
			return Time{micros - offset, Zoned}, nil
		}
	}
	if len(text) < len("1/2/24 0:00") || text[len(text)-3] != ':' {
		switch value, kind := c.Decimal.Parse(text); kind {
		case Missing:
			return Time{}, nil
		case Number:
			return c.Count(value)
		default:
		}
	}
	return c.parseSpelt(string(text))
}

// Count makes a time of a plain number.
func (c *Clock) Count(value float64) (Time, error) {
	const year1990, year2080 = 32874, 65746 // as spreadsheets count days
	if c.Unit == 0 && value > year1990 && value < year2080 && value != math.Trunc(value) {
		return Time{}, ErrSerial
	}
	micros := math.Round(value * (float64(cmp.Or(c.Unit, time.Hour)) / float64(time.Microsecond)))
	if !(math.Abs(micros) < 1<<58) {
		return Time{}, ErrRange
	}
	return Time{int64(micros), Elapsed}, nil
}

// Local places a wall-clock time in the clock's zone, if it has one.
func (c *Clock) Local(micros int64) Time {
	if c.Zone == nil {
		return Time{micros, Wall}
	}
	if c.Zone != time.UTC {
		t := time.UnixMicro(micros).UTC()
		micros = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), c.Zone).UnixMicro()
	}
	return Time{micros, Zoned}
}

// Repeated reports whether the zone's clocks show t's time twice, and gives the second instant.
func (c *Clock) Repeated(t Time) (later Time, repeated bool) {
	if t.Axis != Zoned {
		return t, false
	}
	offset := func(micros int64) int64 {
		_, seconds := time.UnixMicro(micros).In(c.Zone).Zone()
		return int64(seconds) * 1e6
	}
	before, after := offset(t.Micros-2*Hour), offset(t.Micros+2*Hour)
	if before <= after {
		return t, false
	}
	wall := t.Micros + offset(t.Micros)
	return Time{wall - after, Zoned}, offset(wall-before) == before && offset(wall-after) == after
}

// IsMidnight reports whether a day begins at t, in the clock's zone.
func (c *Clock) IsMidnight(t Time) bool {
	if !t.Dated() || t.Micros%(Hour/4) != 0 {
		return false
	}
	if c.Zone != nil && c.Zone != time.UTC {
		_, offset := time.UnixMicro(t.Micros).In(c.Zone).Zone()
		t.Micros += int64(offset) * 1e6
	}
	return t.Micros%(24*Hour) == 0
}

// IsBareDate reports whether a cell that reads as a date has no time of day.
func IsBareDate(text []byte) bool {
	return !bytes.Contains(text, []byte(":")) && !compactISO.Match(bytes.ToUpper(Trim(text)))
}

// isoPrefix is the fast path for 2024-03-31 14:05[:09[.123]]. It returns the length read, or 0.
func isoPrefix(text []byte) (micros int64, length int) {
	if len(text) < 16 || text[4] != '-' || text[7] != '-' || text[10] != ' ' && text[10] != 'T' || text[13] != ':' {
		return 0, 0
	}
	century, year, month, day := pair(text, 0), pair(text, 2), pair(text, 5), pair(text, 8)
	hour, minute, second := pair(text, 11), pair(text, 14), 0
	if length = 16; len(text) >= 19 && text[16] == ':' {
		second, length = pair(text, 17), 19
	}
	if century < 1 || year|hour|minute|second < 0 || month < 1 || month > 12 || day < 1 || hour > 23 || minute > 59 || second > 59 {
		return 0, 0
	}
	year += 100 * century
	days := daysBefore(year, month) + day - 1
	if day > 28 && days >= daysBefore(year+month/12, month%12+1) {
		return 0, 0
	}
	micros = (int64(days)*86400 + int64(hour*3600+minute*60+second)) * 1e6
	if length == 19 && len(text) > 20 && text[19] == '.' && text[20]-'0' <= 9 {
		length++
		for place := int64(1e5); length < len(text) && text[length]-'0' <= 9; length, place = length+1, place/10 {
			micros += place * int64(text[length]-'0')
		}
	}
	return micros, length
}

// daysBefore counts the days from 1970 to the first of a month, in years that begin in March.
func daysBefore(year, month int) int {
	if month <= 2 {
		year, month = year-1, month+12
	}
	return 365*year + year/4 - year/100 + year/400 + (153*(month-3)+2)/5 - 719468
}

func pair(text []byte, at int) int {
	if tens, ones := text[at]-'0', text[at+1]-'0'; tens <= 9 && ones <= 9 {
		return int(tens)*10 + int(ones)
	}
	return -1
}

func isoOffset(text []byte) (micros int64, ok bool) {
	if string(text) == "Z" {
		return 0, true
	}
	if len(text) != 6 || text[0] != '+' && text[0] != '-' || text[3] != ':' {
		return 0, false
	}
	hours, minutes := pair(text, 1), pair(text, 4)
	if micros = int64(hours*60+minutes) * 60e6; text[0] == '-' {
		micros = -micros
	}
	return micros, hours|minutes >= 0 && hours <= 23 && minutes <= 59
}

var (
	// A time of day, with what comes before it and its zone.
	dateAndTime = regexp.MustCompile(`^(.+?)(?:(?:T|:|,? +(?:AT +)?)(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?) *([AP]M)? *(Z|UTC|GMT)?([-+]\d\d(?::?\d\d)?)?)?$`)
	compactISO  = regexp.MustCompile(`^(\d{8})T(\d\d)(\d\d)(\d\d)`)
	numericDate = regexp.MustCompile(`^(\d\d?)[-/.](\d\d?)[-/.](\d\d(?:\d\d)?)\b`)
	weekday     = regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? +`)
	separators  = strings.NewReplacer("/", " ", "-", " ", ". ", " ", ".", " ", ", ", " ")

	dateLayouts = []string{"2006 1 2", "20060102", "2 Jan 2006", "Jan 2 2006", "2 January 2006", "January 2 2006", "2Jan2006", "2 Jan 06", "2Jan06", "2006 Jan 2"}
	orderLayout = map[Order]string{DayFirst: "2 1 ", MonthFirst: "1 2 "}
)

// OrderOf reports whether a cell is a date of three numbers with the year last, and which order it proves.
func OrderOf(text string) (order Order, numeric bool) {
	match := numericDate.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return EitherOrder, false
	}
	if first, _ := strconv.Atoi(match[1]); first > 12 {
		return DayFirst, true
	}
	if second, _ := strconv.Atoi(match[2]); second > 12 {
		return MonthFirst, true
	}
	return EitherOrder, true
}

// parseSpelt works out the layout of any other spelling, and leaves the reading to package time.
func (c *Clock) parseSpelt(text string) (Time, error) {
	text = weekday.ReplaceAllString(strings.ToUpper(strings.Join(strings.Fields(text), " ")), "")
	match := dateAndTime.FindStringSubmatch(compactISO.ReplaceAllString(text, "${1}T$2:$3:$4"))
	if match == nil {
		return Time{}, ErrTime
	}
	date, clock, half, zone, offset := separators.Replace(match[1]), match[2], match[3], match[4], match[5]
	layouts := dateLayouts
	if order, numeric := OrderOf(text); numeric {
		if c.Order != EitherOrder {
			order = c.Order
		} else if order == EitherOrder {
			return Time{}, ErrOrder
		}
		layouts = []string{orderLayout[order] + "2006", orderLayout[order] + "06"}
	}
	clockLayout := [...]string{"", "15:04", "15:04:05"}[strings.Count(clock, ":")]
	if half != "" {
		clockLayout = "3" + clockLayout[2:] + "PM"
	}
	clockLayout += "-07:00"[:len(offset)]
	if len(offset) == len("-0700") {
		clockLayout = strings.TrimSuffix(clockLayout, ":0") + "00"
	}
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout+" "+clockLayout, date+" "+clock+half+offset, time.UTC); err == nil {
			if zone+offset != "" {
				return Time{t.UnixMicro(), Zoned}, nil
			}
			return c.Local(t.UnixMicro()), nil
		}
	}
	return Time{}, ErrTime
}
