# Links the records that share a `left` or a `right`, for chains and giant clusters.
version: 1
record: {id: record_id, updated_at: updated_at}

fields:
  left: {type: text}
  right: {type: text}

rules:
  same_left:
    compare: [{field: left, using: exact, weight: 100}]
    thresholds: [{at: 100, action: merge}]
  same_right:
    compare: [{field: right, using: exact, weight: 100}]
    thresholds: [{at: 100, action: merge}]

passes:
  left: {window: [left], rules: [same_left]}
  right: {window: [right], rules: [same_right]}

golden:
  pick: [latest, most_complete]
  columns:
    last_name: {method: most_frequent}
    email: {method: first_non_empty}
