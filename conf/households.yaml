# yaml-language-server: $schema=policy.schema.json
# The match key is the household: one surname at one address. The final pass gives a second key,
# for each person within it.
# Columns: record_id, first_name, last_name, street, zip, dob.
version: 1
record: {id: record_id}

fields:
  first_name: {type: given_name, umlauts: true, transliterate: true}
  last_name: {type: surname, umlauts: true, transliterate: true}
  street: {type: street, umlauts: true, transliterate: true}
  zip: {type: postal_code, region: US}           # restores the zero of 05055
  dob: {type: date, order: mdy, past: true, ignore: [1900-01-01]}

rules:
  same_household:
    compare:
      - {field: last_name, part: name, levels: {whole_name 0.9: 45, jaro_winkler 0.88: 40}}
      - {field: street, using: whole_address, levels: {0.85: 55, 0.6: 40}}
    thresholds:
      - {at: 90, action: merge}
      - {at: 80, action: notify}
  same_person:
    scoring: points
    compare:
      - field: first_name
        part: name
        levels: {exact: 8, synonym: 6, jaro_winkler 0.9: 6, initial: 2, else: -9}
      - {field: dob, levels: {exact: 10, edits 1: 2, else: -9}}
    thresholds: [{at: 6, action: merge}]

passes:
  address:
    window: [{field: zip, take: 5}, {field: street, part: number, chars: digits}]
    rules: [same_household]
  street:                            # for houses that have a name and no number
    window: [{field: zip, take: 5}, {field: street, part: name}, {field: last_name, take: 1}]
    rules: [same_household]

guards:                              # an address that leaves these out must not join two that differ
  no_conflict: [{field: street, part: unit}, {field: street, part: direction}]

final:
  rules: [same_person]
  guards:
    no_conflict: [{field: last_name, part: generation}, {field: first_name, part: gender}]

golden:
  groups:                            # each from one record
    address:
      columns: [street, zip]
      if_present: [street2, unit, city, state, country]
      pick: [{has: street}]
