package system

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/gbdt/xgboost"
	"github.com/forewarn/forewarn/internal/study"
)

// Load reads a saved forewarn model or an XGBoost JSON model. Its error is a fault.Input, for
// the caller to name the file in.
func Load(data []byte, science *study.Science) (*Model, error) {
	var head struct {
		Format  int       `json:"format"`
		Learner *struct{} `json:"learner"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, fault.Inputf("the model is cut off or is not JSON (%v); give a file from a run's models folder, or one that XGBoost saved under a name ending in .json", err)
	}
	switch {
	case head.Learner != nil:
		m, err := importXGBoost(data, science)
		if err != nil {
			return nil, fault.Inputf("the XGBoost model cannot be used: %v", err)
		}
		return m, nil
	case head.Format > Format:
		return nil, fault.Inputf("the model has format %d, and this forewarn reads up to format %d; upgrade forewarn", head.Format, Format)
	}
	m := &Model{}
	err := json.Unmarshal(data, m)
	if err == nil {
		err = m.validate()
	}
	if err != nil {
		return nil, fault.Inputf("the file is not a usable model: %v; give a file from a run's models folder", err)
	}
	return m, m.checkUnits(science)
}

func (m *Model) validate() error {
	if m.Format < 1 || len(m.scorers()) != 1 {
		return errors.New("it does not hold a format number and one system")
	}
	return m.scorer().validate(m.Inputs)
}

// checkUnits refuses a study that would feed the model one of its variables in another unit.
func (m *Model) checkUnits(science *study.Science) error {
	for _, input := range m.Inputs {
		if own, declared := science.Variables[input.Name]; declared && own.Unit != input.Unit && own.Unit != "" && input.Unit != "" {
			return fault.Inputf("the model reads %s in %s, but the study declares it in %s; declare and supply it in %[2]s", input.Name, input.Unit, own.Unit)
		}
	}
	return nil
}

func importXGBoost(data []byte, science *study.Science) (*Model, error) {
	forest, names, err := xgboost.Import(data)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, errors.New("it has no feature names, so its columns are unknown; train it on a data frame, or set feature_names before saving it")
	}
	variables := science.AllVariables()
	set, err := feature.New(names, variables, nil)
	if err != nil {
		return nil, err
	}
	m := &Model{
		Format: Format, Name: "xgboost", Description: fmt.Sprintf("Boosted trees trained in XGBoost on %d features.", len(names)),
		Settings: []Setting{{Name: "trees", Value: strconv.Itoa(len(forest.Trees))}},
		Inputs:   inputsOf(set, variables), Trees: &Trees{Features: names, Forest: forest},
	}
	return m, m.validate()
}
