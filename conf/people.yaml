# yaml-language-server: $schema=policy.schema.json
# One key for each person. Relatives at one address stay apart, and a move does not lose anyone.
# Columns: record_id, first_name, last_name, street, zip, dob, phone, email, ssn, updated_at.
version: 1
record: {id: record_id, updated_at: updated_at}

fields:
  first_name: given_name
  last_name: surname
  street: street
  zip: postal_code
  dob: {type: date, order: mdy, ignore: [1900-01-01]}
  phone: phone
  email: email
  ssn: {type: identifier, valid: '\d{9}', ignore: [123-45-6789]}

rules:
  same_person:
    scoring: points
    compare:
      - field: first_name
        swap: last_name
        levels: {exact: 8, synonym: 6, edits 1: 6, jaro_winkler 0.9: 4, initial: 2, else: -9}
      - field: last_name
        swap: first_name
        levels: {exact: 7, edits 1: 5, double_metaphone: 3, else: -3}
      - {field: dob, swap_day_month: true, levels: {exact: 10, date: 7, edits 1: 3, else: -9}}
      - {field: ssn, levels: {exact: 16, edits 1: 10, else: -12}}
      - {field: email, weight: 9}
      - {field: phone, weight: 4}
      - {field: street, using: levenshtein, levels: {0.8: 5}}
      - {field: zip, using: zip, weight: 1}
    thresholds:
      - {at: 20, action: merge}
      - {at: 16, action: notify}

passes:
  ssn: {window: [ssn]}
  email: {window: [email]}
  phone: {window: [phone]}
  birthday:
    window: [dob, {field: last_name, take: 1}]
  address:
    window: [{field: zip, take: 5}, {field: street, part: number}]

guards:
  max_size: 100

golden:
  pick: [latest, most_complete]
  strategies:
    newest_known: {method: first_non_empty}
  default: newest_known
  columns:
    first_name: {highest: length(first_name)}
