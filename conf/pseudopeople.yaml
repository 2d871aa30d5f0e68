# yaml-language-server: $schema=policy.schema.json
# People across two censuses and a tax file, in the columns of pseudopeople.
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
  same_person:
    scoring: points
    compare:
      - field: first_name
        levels: {exact: 8, synonym: 6, edits 1: 6, jaro_winkler 0.88: 4, else: -6}
        term_frequency: 0.5
      - {field: middle_initial, levels: {exact: 3, else: -5}}
      - field: last_name
        levels: {exact: 9, edits 1: 7, jaro_winkler 0.88: 5, else: -4}
        term_frequency: 0.5
      - {field: date_of_birth, levels: {exact: 12, edits 1: 4, else: -7}}
      - {field: sex, levels: {exact: 0, else: -4}}
      - {field: ssn, levels: {exact: 20, edits 2: 12, else: -10}}
      - {field: street_number, weight: 3}
      - {field: street_name, using: levenshtein, levels: {0.75: 4}}
    reduce:                          # relatives share both
      - {fields: [last_name, street_name], weight: 3}
    thresholds:
      - {at: 18, action: merge}
      - {at: 14, action: notify}

passes:
  ssn: {window: [ssn]}
  birthday: {window: [date_of_birth]}
  names:
    window: [{field: last_name, code: soundex}, {field: first_name, take: 1}]
  given_name_and_street:
    window: [{field: first_name, take: 2}, {field: street_name, take: 4}]
  surname_and_number:
    window: [{field: last_name, take: 2}, street_number]

guards:
  duplicate_free: [census_2020, census_2030]
