# yaml-language-server: $schema=policy.schema.json
# Companies, whatever their legal form. Rare words of a name count for more than common ones.
# Columns: record_id, name, street, postal_code, tax_id.
version: 1
record: {id: record_id}

fields:
  name:
    type: company
    umlauts: true
    transliterate: true
    synonyms:
      International Business Machines: [IBM, IBM Corp]
  street: street
  postal_code: postal_code
  tax_id: tax_id

rules:
  name_and_address:
    compare:
      - {field: name, part: words, using: tfidf, grams: 3, weight: 25, floor: 0, both_blank: 1}
      - {field: name, using: whole_name, levels: {0.82: 45, 0.6: 20}}    # Fund II is not Fund III
      - {field: street, using: token_sort, weight: 20}
      - {field: postal_code, using: zip, weight: 10}
    thresholds:
      - {at: 82, action: merge}
      - {at: 65, action: notify}
  tax_id:
    compare:
      - {field: tax_id, required: true}
      - {field: name, part: name, using: token_set, weight: 100}
    thresholds:
      - {at: 80, action: merge}
      - {at: 0, action: notify}

passes:
  tax_id: {window: [tax_id], rules: [tax_id]}
  name:
    window: [{field: name, part: name, take: 6}]
    rules: [name_and_address]
  word_and_place:
    window: [{field: name, part: name, each: token, take: 4}, {field: postal_code, take: 3}]
    rules: [name_and_address]

guards:
  no_conflict: [tax_id, {field: name, part: numbers}]

golden:
  groups:                            # each from one record
    address:
      columns: [street, postal_code]
      if_present: [street2, unit, city, state, country]
      pick: [{has: street}]
