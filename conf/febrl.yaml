# yaml-language-server: $schema=policy.schema.json
# People with many typing errors, in the columns of the Febrl data sets.
version: 1
record: {id: record_id}

fields:
  given_name: given_name
  surname: surname
  street_number: identifier
  address_1: street
  address_2: text
  suburb: text
  postcode: postal_code
  date_of_birth: identifier          # compared by its digits, as mistyped dates do not parse
  soc_sec_id: identifier

rules:
  same_person:
    scoring: points
    compare:
      - {field: given_name, swap: surname, using: jaro_winkler, levels: {1.0: 7, 0.88: 5, else: -3}}
      - {field: surname, swap: given_name, using: jaro_winkler, levels: {1.0: 8, 0.88: 6, else: -3}}
      - {field: date_of_birth, levels: {exact: 12, edits 1: 5, else: -4}}
      - {field: soc_sec_id, levels: {exact: 14, edits 2: 9, else: -4}}
      - {field: street_number, levels: {exact: 4, else: -2}}
      - {field: address_1, swap: address_2, using: levenshtein, levels: {0.8: 8, else: -2}}
      - {field: address_2, swap: address_1, using: levenshtein, levels: {0.8: 8, else: -1}}
      - {field: suburb, using: levenshtein, levels: {0.8: 7, else: -2}}
      - {field: postcode, levels: {exact: 6, edits 1: 2, else: -2}}
    thresholds:
      - {at: 16, action: merge}
      - {at: 10, action: notify}

passes:
  number: {window: [soc_sec_id]}
  birthday: {window: [date_of_birth]}
  postcode: {window: [postcode]}
  names:
    window: [{field: surname, code: soundex}, {field: given_name, take: 1}]
  street:
    window: [{field: address_1, take: 5}]
