"""Generated customers, and a few whose values would do harm if they were not kept as text."""

import pandas as pd

from matching.demo.customers import generate_customers

SCRIPT = "</script><script>window.harmed=1</script>"
IMAGE = "<img src=x onerror='window.harmed=1'>"
FORMULA = '=HYPERLINK("x";"it\'s")'
ODD_COLUMN = "<b>note</b> a.b"
HOSTILE_IDS = [f"{IMAGE}{number}" for number in range(8)]

POLICY = f"""\
# A comment that must survive: {SCRIPT}
version: 1
record: {{id: record_id}}
fields: {{first_name: given_name, last_name: surname, dob: date, zip: postal_code, email: text}}
rules:
  person:
    scoring: points
    compare:
      - {{field: first_name, using: jaro_winkler, levels: {{1: 6, 0.9: 4, else: -3}}}}
      - {{field: last_name, levels: {{1: 6, else: -2}}, term_frequency: 0.5}}
      - {{field: dob, weight: 8}}
    thresholds:
      - {{at: 15, action: merge}}   # agreed with the stewards
      - {{at: 9, action: notify}}
  contact:
    compare:
      - {{field: email, weight: 50}}
      - {{field: first_name, using: levenshtein, weight: 50}}
    thresholds: [{{at: 90, action: merge}}]
passes:
  zip: {{window: [zip]}}
  born: {{window: [dob], rules: [person]}}
  email: {{window: [email], rules: [contact]}}
golden:
  columns:
    email: {{method: first_non_empty}}
"""


def people():
    columns = ["record_id", "first_name", "last_name", "dob", "zip", "email"]
    hostile = pd.DataFrame({"record_id": HOSTILE_IDS, "first_name": SCRIPT, "email": FORMULA})
    hostile[ODD_COLUMN] = [f"\x1b[2J[bold]{number}" for number in range(len(hostile))]
    both = pd.concat([generate_customers(400, seed=5)[columns], hostile], ignore_index=True)
    return both.astype(object).where(both.notna(), None)
