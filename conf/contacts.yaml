# yaml-language-server: $schema=policy.schema.json
# Contacts as people write them: a person, a couple or an organisation in one column, an address
# on one line, from any country. One name and one address, phone or e-mail in common make a match.
# Columns: record_id, name, address, phone, email, country.
version: 1
record: {id: record_id}

fields:
  name: {type: name, umlauts: true}
  address: {type: address, umlauts: true, transliterate: true}
  country: country
  phone: {type: phone, region_from: country, split: ";"}
  email: {type: email, split: ";"}

rules:
  same_contact:
    scoring: points
    compare:
      # Relatives share all the rest, so nothing makes up for a doubtful name.
      - {field: name, using: whole_name, levels: {0.95: 42, 0.82: 40, 0.6: 14, else: -100}}
      - {field: address, using: whole_address, levels: {0.85: 8, 0.6: 0.5}}
      - {field: phone, weight: 8}
      - {field: email, weight: 8}
    thresholds:
      - {at: 43, action: merge}
      - {at: 22, action: notify}

clustering: {method: average}        # so that J Keel cannot join John Keel and Jane Keel

passes:
  email: {window: [email]}
  phone: {window: [phone]}
  postal_code:
    window: [{field: address, part: postal_code}, {field: address, part: number, chars: digits}]
  street:
    window: [{field: address, part: street, take: 6}, {field: address, part: number, chars: digits}]
  family:                            # for a street and a postal code that are both written otherwise
    window: [{field: name, part: family}, {field: address, part: number, chars: digits}]
  unnumbered:                        # for houses that have a name and no number
    window: [{field: address, part: street}, {field: name, part: family, take: 4}]

guards:
  no_conflict:                       # Jr is not Sr, and Mr J Keel is not Mrs J Keel
    - {field: name, part: generation}
    - {field: name, part: gender}
  max_size: 100

golden:
  groups:                            # each from one record
    address: {columns: [address, country], pick: [{has: address}]}
