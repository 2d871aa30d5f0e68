# yaml-language-server: $schema=policy.schema.json
# Two keys from one policy, in the columns of pseudopeople: the match key is the household,
# and the final pass finds the people within it.
version: 1
record: {id: record_id, source: source}

fields:
  first_name: given_name
  middle_initial: text
  last_name: surname
  date_of_birth: identifier          # compared by its digits, as mistyped dates do not parse
  sex: text
  ssn: identifier
  street_number: identifier
  street_name: street

rules:
  same_address:
    compare:
      - {field: street_number, required: true}
      - {field: street_name, using: levenshtein, weight: 100}
    thresholds: [{at: 80, action: merge}]
  same_family:                       # one surname, where part of the address is missing or mistyped
    scoring: points
    compare:
      - {field: last_name, required: true}
      - {field: street_number, levels: {exact: 2, edits 1: 1, else: -2}}
      - {field: street_name, using: levenshtein, levels: {0.8: 3, 0.6: 1, else: -2}}
    thresholds: [{at: 3, action: merge}]
  same_person:
    scoring: points
    compare:
      - {field: first_name, levels: {exact: 8, synonym: 6, jaro_winkler 0.85: 5, else: -6}}
      - {field: middle_initial, levels: {exact: 3, else: -5}}
      - {field: last_name, levels: {exact: 6, jaro_winkler 0.85: 4, else: -6}}
      - {field: date_of_birth, levels: {exact: 12, edits 1: 4, else: -7}}
      - {field: sex, levels: {exact: 0, else: -4}}
      - {field: ssn, levels: {exact: 20, edits 2: 12, else: -10}}
    thresholds: [{at: 15, action: merge}]

passes:
  address:
    window: [street_number, {field: street_name, take: 2}]
    rules: [same_address]
  family:
    window: [last_name, {field: street_name, take: 2}]
    rules: [same_family]

final:
  rules: [same_person]
  guards:
    duplicate_free: [census_2020, census_2030]
