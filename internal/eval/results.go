package eval

// Site is the final figures of all systems on one site's judged stays. Shares run from 0 to 1, and
// a day is 24 rows. Any Number may be NaN.
type Site struct {
	Stays       int      `json:"stays"`
	Patients    int      `json:"patients"`
	Septic      int      `json:"septic"`        // stays with an onset
	Hours       int      `json:"hours"`         // rows
	LabelShare  Number   `json:"label_share"`   // of rows; the chance level of precision and AUPRC
	CasesPerDay Number   `json:"cases_per_day"` // onsets per 24 rows before any onset
	Target      float64  `json:"target"`        // the timely detection of each System.Burden
	Resamples   int      `json:"resamples"`     // 0: no Estimate has an interval
	Best        string   `json:"best"`          // the lowest Burden among systems that are no baseline; "" if none is known
	AlwaysOn    Point    `json:"always_on"`     // screening everyone; the chance line runs from (0, 0) to it
	Audits      []Audit  `json:"audits"`        // AuditEvents
	Systems     []System `json:"systems"`       // in the order given to Merge
}

// System is one system's figures at one site.
type System struct {
	Name     string `json:"name"`
	Baseline bool   `json:"baseline"`
	Rank     int    `json:"rank"` // 1 has the lowest Burden, baselines included; 0 if Burden is not known

	// Points runs from strict to loose and ends where every row is high. If no threshold gets that
	// far, the last is Site.AlwaysOn, with Closing set.
	Points       []Point      `json:"points"`
	Burden       Match        `json:"burden"`        // at Site.Target: the headline
	Matched      []Match      `json:"matched"`       // at 60, 80 and 90% timely detection
	PaperMatched []Match      `json:"paper_matched"` // false episodes at 92, 80 and 59% detection
	Band         []BandStep   `json:"band"`          // false alerts per day at each timely detection
	PaperBand    []BandStep   `json:"paper_band"`    // false episodes per day at each detection
	BestUtility  Estimate     `json:"best_utility"`  // the highest utility of the sweep
	Comparisons  []Comparison `json:"comparisons"`   // against each other system that is news2, a baseline or Site.Best
	Audits       []Audit      `json:"audits"`        // none for a baseline

	Hourly
	Frozen *AtFrozen `json:"frozen"` // nil if no threshold could be frozen
}

// Hourly is the figures that pool rows and use the hourly label.
type Hourly struct {
	AUROC            Estimate     `json:"auroc"`
	AUROCSameHour    Estimate     `json:"auroc_same_hour"`    // over pairs of rows at the same hour of their stays
	AUROCBeforeOnset Estimate     `json:"auroc_before_onset"` // over rows before onset
	AUPRC            Estimate     `json:"auprc"`
	ROC              []XY         `json:"roc"`         // X: false positive rate, Y: recall; thinned, from (0, 0) to (1, 1)
	PR               []XY         `json:"pr"`          // X: recall, Y: precision; thinned
	Calibration      *Calibration `json:"calibration"` // nil unless scores are probabilities
	NetBenefit       []Benefit    `json:"net_benefit"` // of the probability or, failing that, of the frozen threshold
	Unscored         Number       `json:"unscored"`    // the share of rows without a score
}

// Point is what one threshold gives. In System.Points, FalseEpisodesPerDay, TimeInAlert and Utility
// have no interval; at the frozen threshold all have.
type Point struct {
	Name      string `json:"point"`
	Threshold Number `json:"threshold"`         // −Inf if Closing
	Closing   bool   `json:"closing,omitempty"` // no threshold of the system: every row is high, scored or not

	Detection           Estimate `json:"detection"`              // septic stays high at some row before onset
	MedianLeadH         Estimate `json:"median_lead_h"`          // onset − first high row, 0 where undetected
	FalseEpisodesPerDay Estimate `json:"false_episodes_per_day"` // steps up to high in non-septic stays
	TimelyDetection     Estimate `json:"timely_detection"`       // septic stays with an alert in the window: caught; the rest are missed
	FalseAlertsPerDay   Estimate `json:"false_alerts_per_day"`   // alerts in non-septic stays
	AlertsPerDay        Estimate `json:"alerts_per_day"`         // alerts before any onset; times beds, a unit's daily load
	TimeInAlert         Estimate `json:"time_in_alert"`          // non-septic rows that are high
	Utility             Estimate `json:"utility"`                // the 2019 challenge's
	AlertsPerCase       Estimate `json:"alerts_per_case"`        // alerts before any onset per timely detection
	FirstRowShare       Number   `json:"first_row_share"`        // detections that are high at the stay's first row
}

// Match is the cost of a given detection, interpolated between two points.
type Match struct {
	Detection    float64  `json:"detection"`
	Burden       Estimate `json:"burden"`         // false alerts per day; in PaperMatched, false episodes per day
	AlertsPerDay Estimate `json:"alerts_per_day"` // all alerts before any onset, for staffing
	// LeansOnAlwaysOn says that no threshold short of alerting on every row reaches the detection.
	LeansOnAlwaysOn bool `json:"leans_on_always_on"`
}

// BandStep is one step of the band around a curve.
type BandStep struct {
	Detection float64  `json:"detection"`
	Burden    Estimate `json:"burden"`
}

// XY is a point of a curve.
type XY struct {
	X Number `json:"x"`
	Y Number `json:"y"`
}

// The systems that others are compared with, by name.
const (
	NEWS2     = "news2"
	Timetable = "timetable"
	AlwaysOn  = "always-on"
	Random    = "random"
)

// Comparison sets a system against another on the same resamples.
type Comparison struct {
	Against       string   `json:"against"`
	Burden        Contrast `json:"burden"`         // of System.Burden.Burden
	AlertsPerDay  Contrast `json:"alerts_per_day"` // of System.Burden.AlertsPerDay
	AUROCSameHour Contrast `json:"auroc_same_hour"`
}

// Contrast compares one figure of two systems.
type Contrast struct {
	Difference Estimate `json:"difference"` // this system's less the other's
	Ratio      Estimate `json:"ratio"`      // this system's over the other's
	Standing   Standing `json:"standing"`
}

// Standing is what the interval of a difference shows.
type Standing string

// The standings of a system against another.
const (
	Better   Standing = "better"
	Worse    Standing = "worse"
	Unclear  Standing = "unclear"  // the interval includes no difference
	Untested Standing = "untested" // there is no interval, or there are fewer than MinPatients cases
)

// Calibration compares probabilities with the hourly label, over the rows that have a score.
type Calibration struct {
	Slope      Estimate         `json:"slope"`       // 1 is ideal; under 1, risks are too extreme
	Intercept  Estimate         `json:"intercept"`   // with the slope held at 1; 0 is ideal; under 0, risks are too high
	Brier      Estimate         `json:"brier"`       // mean squared error
	BrierPlain Number           `json:"brier_plain"` // of giving every row the label's share
	Curve      []CalibrationBin `json:"curve"`       // from low risk to high
}

// CalibrationBin is rows of similar risk, from at least MinPatients patients.
type CalibrationBin struct {
	Rows      int      `json:"rows"`
	Predicted Number   `json:"predicted"` // their mean score
	Observed  Estimate `json:"observed"`  // the share with the label
}

// Benefit is one step of a decision curve, in true positive rows per row. Acting on none gives 0.
type Benefit struct {
	Risk   float64 `json:"risk"`   // from which acting is worth its cost; the same steps for all systems of a site
	System Number  `json:"system"` // of acting on the system's high rows
	All    Number  `json:"all"`    // of acting on every row
}

// AtFrozen is the figures at the frozen threshold.
type AtFrozen struct {
	Frozen
	Point     Point      `json:"point"`
	Flags     Flags      `json:"flags"`
	Subgroups []Grouping `json:"subgroups"` // one per Settings.Groupings
	ByOnset   []OnsetBin `json:"by_onset"`  // empty with too few septic patients
	AtHalf    *Flags     `json:"at_half"`   // the same at probability 0.5, as in the blog; nil unless scores are probabilities
}

// Flags describes the high rows at one threshold, as the blog does.
type Flags struct {
	Precision     Estimate `json:"precision"`       // high rows that have the label
	Recall        Estimate `json:"recall"`          // labelled rows that are high
	InSepticStays Estimate `json:"in_septic_stays"` // high rows that belong to septic stays
	FromOnset     Timing   `json:"from_onset"`
	FromLabel     Timing   `json:"from_label"` // counted from the label's first row, 6 h before onset, as the blog does
}

// Timing sorts septic stays by when they were first high, against a moment such as onset.
type Timing struct {
	Early       Estimate  `json:"early"`         // share first high before the moment
	Late        Estimate  `json:"late"`          // share first high at or after it
	Missed      Estimate  `json:"missed"`        // share never high
	MeanLeadH   Number    `json:"mean_lead_h"`   // over early stays with a lead of at most 48 h
	MedianLeadH Number    `json:"median_lead_h"` // over the same stays
	Leads       []LeadBin `json:"leads"`         // of the early stays; empty if they are too few
}

// LeadBin counts stays with From < lead ≤ To hours. Bins are 6 h wide up to 48 h, and joined with
// their neighbours where they would hold too few patients.
type LeadBin struct {
	From  int `json:"from"`
	To    int `json:"to"` // 0: no upper end
	Stays int `json:"stays"`
}

// OnsetBin is the septic stays with From ≤ onset < To, in hours from their first row.
type OnsetBin struct {
	From            int      `json:"from"`
	To              int      `json:"to"` // 0: no upper end
	Septic          int      `json:"septic"`
	TimelyDetection Estimate `json:"timely_detection"`
}

// Grouping is one way to divide the stays, such as by age band.
type Grouping struct {
	Name     string  `json:"name"`
	Groups   []Group `json:"groups"`   // age bands by age, others by name, the unknown group last
	Withheld bool    `json:"withheld"` // some groups are too small even to be named
}

// Group is one subgroup. Septic and its two detections, or NonSeptic and its burden, are NaN where
// suppressed. That is the same for every system.
type Group struct {
	Name              string   `json:"name"`       // "" for stays whose group is not known
	Septic            Number   `json:"septic"`     // stays
	NonSeptic         Number   `json:"non_septic"` // stays
	TimelyDetection   Estimate `json:"timely_detection"`
	Detection         Estimate `json:"detection"`
	FalseAlertsPerDay Estimate `json:"false_alerts_per_day"`
}

// Audit is one check on whether the figures can be taken at face value.
type Audit struct {
	Name    string   `json:"name"`  // one of the Audit constants
	Title   string   `json:"title"` // a few words for a heading
	Verdict Verdict  `json:"verdict"`
	Value   Estimate `json:"value"`   // see the constants
	Finding string   `json:"finding"` // a plain sentence that holds the figure and the reason for the verdict
}

// The audits, and the Value of each.
const (
	AuditEvents    = "events"     // the site's septic stays
	AuditOnArrival = "on_arrival" // the share of septic stays that were so on arrival
	AuditFirstRow  = "first_row"  // Point.FirstRowShare at the frozen threshold
	AuditTimetable = "timetable"  // the ratio of burden to the timetable's
	AuditChance    = "chance"     // the ratio of burden to the lower of always-on's and random's
	AuditSameHour  = "same_hour"  // AUROCSameHour
	AuditOnsetTime = "onset_time" // timely detection of onsets from about hour 48 on, less that of earlier ones
	AuditUnscored  = "unscored"   // Unscored; only for a system that leaves rows without a score
)

// Verdict is an audit's outcome.
type Verdict string

// The verdicts.
const (
	Pass    Verdict = "pass"
	Caution Verdict = "caution"
	Fail    Verdict = "fail"
	Unknown Verdict = "unknown" // the data cannot tell
)
