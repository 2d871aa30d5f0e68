# Two passes whose links are united: households by address, then people by social security number.
# Columns: record_id, name, address, postal_code, ssn.
version: 1
record: {id: record_id}

fields:
  name: {type: full_name}
  address: {type: street}
  postal_code: {type: postal_code}
  ssn: {type: identifier}            # blank and all-zero numbers link nothing

rules:
  same_household:
    compare:
      - {field: name, part: family, using: exact, weight: 50}
      - {field: address, using: exact, weight: 50}
    thresholds: [{at: 100, action: merge}]
  same_ssn:                          # with the same name or the same address
    scoring: points
    compare:
      - {field: ssn, using: exact, required: true}
      - {field: name, using: exact, weight: 1}
      - {field: address, using: exact, weight: 1}
    thresholds: [{at: 1, action: merge}]

passes:
  address:
    window:
      - {field: postal_code, take: 3}
      - {field: address, part: name, take: 2, chars: first_then_consonants}
      - {field: name, part: family, take: 2}
    rules: [same_household]
  ssn:
    window: [ssn]
    rules: [same_ssn]
