# yaml-language-server: $schema=policy.schema.json
# One key for each person. Relatives at one address stay apart, and a move does not lose anyone.
# Columns: record_id, first_name, last_name, street, zip, dob, phone, email, ssn, updated_at.
version: 1
record: {id: record_id, updated_at: updated_at}

fields:
  first_name: {type: given_name, umlauts: true, transliterate: true}
  last_name: {type: surname, umlauts: true, transliterate: true}
  street: {type: street, umlauts: true}
  zip: {type: postal_code, region: US}           # restores the zero of 05055
  dob: {type: date, order: mdy, past: true, ignore: [1900-01-01]}
  phone: phone
  email: email
  ssn: {type: identifier, valid: '\d{9}', ignore: [123-45-6789]}

rules:
  same_person:
    scoring: points
    compare:
      # Twins share all but this and a digit of their numbers, so another name outweighs them all.
      - field: first_name
        part: name
        swap: last_name
        using: whole_name
        levels: {0.95: 8, 0.9: 6, 0.85: 2, 0.7: -10, jaro_winkler 0.85: -10, else: -20}
      - field: last_name
        part: name
        swap: first_name
        using: whole_name
        levels: {0.93: 7, 0.9: 5, edits 1: 5, double_metaphone: 3, else: -3}
      - {field: dob, swap_day_month: true, levels: {exact: 10, date: 7, edits 1: 3, else: -9}}
      - {field: ssn, levels: {exact: 18, edits 1: 2, else: -12}}
      - {field: email, weight: 9}
      - {field: phone, weight: 4}
      - {field: street, using: whole_address, levels: {0.85: 5, 0.6: 2}}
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
  no_conflict:                       # Jr is not Sr, though either may be written without it
    - {field: last_name, part: generation}
    - {field: first_name, part: generation}
    - {field: first_name, part: gender}          # Mr J is not Mrs J
  max_size: 100

golden:
  pick: [latest, most_complete]
  strategies:
    newest_known: {method: first_non_empty}
  default: newest_known
  groups:                            # each from one record, so that no address or name is invented
    address:
      columns: [street, zip]
      if_present: [street2, unit, city, state, country]
      pick: [{has: street}]
    name:
      columns: [first_name, last_name]
      if_present: [middle_name, suffix]
      pick: [{has: last_name}, {highest: length(first_name)}]
