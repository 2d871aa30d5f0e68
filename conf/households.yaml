# yaml-language-server: $schema=policy.schema.json
# The match key is the household: one surname at one address. The final pass gives a second key,
# for each person within it.
# Columns: record_id, first_name, last_name, street, zip, dob.
version: 1
record: {id: record_id}

fields:
  first_name: given_name
  last_name: surname
  street: street
  zip: postal_code
  dob: {type: date, order: mdy, ignore: [1900-01-01]}

rules:
  same_household:
    compare:
      - {field: street, part: number, required: true}
      - {field: last_name, using: jaro_winkler, floor: 0.85, weight: 45}
      - {field: street, part: name, using: levenshtein, weight: 40}
      - {field: street, part: unit, weight: 15, one_blank: skip, both_blank: skip}
    thresholds:
      - {at: 86, action: merge}
      - {at: 80, action: notify}
  same_person:
    scoring: points
    compare:
      - field: first_name
        levels: {exact: 8, synonym: 6, jaro_winkler 0.9: 6, initial: 2, else: -9}
      - {field: dob, levels: {exact: 10, edits 1: 2, else: -9}}
    thresholds: [{at: 6, action: merge}]

passes:
  address:
    window: [{field: zip, take: 5}, {field: street, part: number}]
    rules: [same_household]

final:
  rules: [same_person]
