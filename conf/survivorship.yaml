# yaml-language-server: $schema=policy.schema.json
# The latest record survives, but with the longest name and the highest amount.
# Columns: record_id, name, address, last_update, amount.
version: 1
record: {id: record_id, updated_at: last_update, order: mdy}

fields:
  name: full_name
  address: street

rules:
  same_person:
    compare:
      - {field: name, using: jaro_winkler, weight: 50}
      - {field: address, weight: 50}
    thresholds: [{at: 95, action: merge}]

passes:
  address: {window: [address]}

golden:
  pick: [latest]
  columns:
    name: {highest: length(name)}
    amount: {highest: amount}
