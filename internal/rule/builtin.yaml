# The built-in rules, in the form that a study uses for its own.

# Royal College of Physicians 2017, chart 1, with SpO2 scale 1.
news2:
  items:
    - variable: Resp
      bands:
        - {at_most: 8, points: 3}
        - {at_least: 9, at_most: 11, points: 1}
        - {at_least: 12, at_most: 20, points: 0}
        - {at_least: 21, at_most: 24, points: 2}
        - {at_least: 25, points: 3}
    - variable: O2Sat
      bands:
        - {at_most: 91, points: 3}
        - {at_least: 92, at_most: 93, points: 2}
        - {at_least: 94, at_most: 95, points: 1}
        - {at_least: 96, points: 0}
    - variable: SBP
      bands:
        - {at_most: 90, points: 3}
        - {at_least: 91, at_most: 100, points: 2}
        - {at_least: 101, at_most: 110, points: 1}
        - {at_least: 111, at_most: 219, points: 0}
        - {at_least: 220, points: 3}
    - variable: HR
      bands:
        - {at_most: 40, points: 3}
        - {at_least: 41, at_most: 50, points: 1}
        - {at_least: 51, at_most: 90, points: 0}
        - {at_least: 91, at_most: 110, points: 1}
        - {at_least: 111, at_most: 130, points: 2}
        - {at_least: 131, points: 3}
    - variable: Temp
      bands:
        - {at_most: 35.0, points: 3}
        - {at_least: 35.1, at_most: 36.0, points: 1}
        - {at_least: 36.1, at_most: 38.0, points: 0}
        - {at_least: 38.1, at_most: 39.0, points: 1}
        - {at_least: 39.1, points: 2}
    - variable: OnOxygen
      bands:
        - {above: 0, points: 2}
    - variable: GCS
      bands:
        - {below: 15, points: 3}

sirs:
  items:
    - variable: HR
      bands:
        - {above: 90, points: 1}
    - variable: Temp
      bands:
        - {below: 36, points: 1}
        - {above: 38, points: 1}
    - variable: Resp
      bands:
        - {above: 20, points: 1}
    - variable: WBC
      bands:
        - {below: 4, points: 1}
        - {above: 12, points: 1}

# Seymour 2016: 22 breaths or more, 100 mmHg or less. A value between whole numbers is abnormal.
qsofa:
  items:
    - variable: Resp
      bands:
        - {above: 21, points: 1}
    - variable: SBP
      bands:
        - {below: 101, points: 1}
    - variable: GCS
      bands:
        - {below: 15, points: 1}

mews:
  items:
    - variable: Resp
      bands:
        - {below: 9, points: 2}
        - {at_least: 9, at_most: 14, points: 0}
        - {at_least: 15, at_most: 20, points: 1}
        - {at_least: 21, at_most: 29, points: 2}
        - {at_least: 30, points: 3}
    - variable: SBP
      bands:
        - {at_most: 70, points: 3}
        - {at_least: 71, at_most: 80, points: 2}
        - {at_least: 81, at_most: 100, points: 1}
        - {at_least: 101, at_most: 199, points: 0}
        - {at_least: 200, points: 2}
    - variable: HR
      bands:
        - {at_most: 40, points: 2}
        - {at_least: 41, at_most: 50, points: 1}
        - {at_least: 51, at_most: 100, points: 0}
        - {at_least: 101, at_most: 110, points: 1}
        - {at_least: 111, at_most: 129, points: 2}
        - {at_least: 130, points: 3}
    - variable: Temp
      bands:
        - {below: 35, points: 2}
        - {at_least: 35, at_most: 38.4, points: 0}
        - {at_least: 38.5, points: 2}
    - variable: AVPU
      bands:
        - {at_most: 0, points: 0}
        - {at_least: 1, at_most: 1, points: 1}
        - {at_least: 2, at_most: 2, points: 2}
        - {at_least: 3, points: 3}

# The parts of SOFA that need no drug doses, blood gases or coma scale.
# It serves as a feature of the trees, and is no system of its own.
sofa_partial:
  items:
    - variable: Creatinine
      bands:
        - {at_least: 1.2, points: 1}
        - {at_least: 2, points: 2}
        - {at_least: 3.5, points: 3}
        - {at_least: 5, points: 4}
    - variable: Bilirubin_total
      bands:
        - {at_least: 1.2, points: 1}
        - {at_least: 2, points: 2}
        - {at_least: 6, points: 3}
        - {at_least: 12, points: 4}
    - variable: Platelets
      bands:
        - {below: 150, points: 1}
        - {below: 100, points: 2}
        - {below: 50, points: 3}
        - {below: 20, points: 4}
    - variable: MAP
      bands:
        - {below: 70, points: 1}
