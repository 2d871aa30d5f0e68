# Generated customers through 7 passes and 8 comparisons. peer/splink_model.py states the same.
# The points are a rounded logistic regression on the generator's truth.
version: 1
record: {id: record_id, updated_at: updated_at}

fields:
  first_name: {type: given_name}
  last_name: {type: surname}
  street: {type: street}
  zip: {type: postal_code}
  dob: {type: date}
  phone: {type: phone}
  email: {type: email}
  ssn: {type: identifier}

rules:
  same_person:
    scoring: points
    compare:
      - {field: first_name, using: jaro_winkler, levels: {1.0: 11, 0.88: 8, 0.7: 1, else: -7}}
      - {field: last_name, using: jaro_winkler, levels: {1.0: 2, 0.9: 1, else: -3}}
      - {field: street, using: jaro_winkler, levels: {1.0: 2, 0.92: 1, else: -4}}
      - {field: zip, using: exact, levels: {1.0: 1, else: -1}}
      - {field: dob, using: exact, levels: {1.0: 11, else: -6}}
      - {field: phone, levels: {exact: 8, edits 2: 7, else: -3}}
      - {field: email, levels: {exact: 18, edits 2: 6, else: -4}}
      - {field: ssn, levels: {exact: 24, edits 2: 14, else: -17}}
    thresholds:
      - {at: 8, action: merge}

passes:
  ssn: {window: [ssn]}
  email: {window: [email]}
  phone: {window: [phone]}
  surname_birthday: {window: [last_name, dob]}
  zip_birthday: {window: [{field: zip, take: 5}, dob]}
  zip_house: {window: [{field: zip, take: 5}, {field: street, part: number}]}
  zip_surname: {window: [{field: zip, take: 5}, {field: last_name, take: 2}]}

golden:
  pick: [latest, most_complete]
  columns:
    phone: {method: first_non_empty}
    email: {method: first_non_empty}
    ssn: {method: first_non_empty}
