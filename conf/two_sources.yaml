# yaml-language-server: $schema=policy.schema.json
# Leads against a customer list that has no duplicates of its own:
#   matchlake run conf/two_sources.yaml --input crm=customers.csv --input leads=leads.csv --store S
# Columns: record_id, first_name, last_name, street, zip, email.
version: 1
record: {id: record_id}

fields:
  first_name: given_name
  last_name: surname
  name: {of: [first_name, last_name]}
  street: street
  zip: postal_code
  email: email

rules:
  name_and_address:
    compare:
      - {field: first_name, levels: {exact: 35, synonym: 30, jaro_winkler 0.9: 30}}
      - {field: last_name, using: jaro_winkler, floor: 0.85, weight: 30}
      - {field: street, using: levenshtein, weight: 35}
    thresholds:
      - {at: 88, action: merge}
      - {at: 80, action: notify}
  email:
    compare:
      - {field: email, required: true}
      - {field: name, using: levenshtein, weight: 100}
    thresholds: [{at: 85, action: merge}]

passes:
  email: {window: [email], rules: [email]}
  address:
    window: [{field: zip, take: 5}, {field: last_name, take: 1}]
    rules: [name_and_address]

guards:
  duplicate_free: [crm]

golden:
  pick: [{source: [crm, leads]}, most_complete]
  groups:                            # each from one record
    address:
      columns: [street, zip]
      if_present: [street2, unit, city, state, country]
      pick: [{has: street}]
    name: {columns: [first_name, last_name], pick: [{has: last_name}]}
  columns:
    email: {method: first_non_empty}
