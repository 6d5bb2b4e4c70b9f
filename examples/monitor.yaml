# For `forewarn schedule create`: watch a frozen model on each new drop of stays.
name: monitor
sites:
  - {name: icu, data: drops}
systems:
  - news2
  - {name: deployed, model: models/history-trees.json}
gates:
  - {figure: false_alerts_per_day, system: deployed, at_most: 1.0}
  - {figure: value_drift, variable: Temp, at_most: 0.5}
  - {figure: rate_drift, variable: Temp, at_most: 0.5}
monitor:
  marker: _SUCCESS
