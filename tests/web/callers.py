"""Callers whose clusters and review queue are known by construction."""

import pandas as pd

POLICY = """\
version: 1
record: {id: id, source: source}
fields: {name: text, phone: text, email: text, town: text}
rules:
  phone: {compare: [{field: phone, weight: 100}], thresholds: [{at: 100, action: merge}]}
  email: {compare: [{field: email, weight: 100}], thresholds: [{at: 100, action: merge}]}
  name: {compare: [{field: name, weight: 100}], thresholds: [{at: 100, action: notify}]}
passes:
  phone: {window: [phone], rules: [phone]}
  email: {window: [email], rules: [email]}
  name: {window: [name], rules: [name]}
approvals: {merge_size: 10, publish: true}
"""
QUEUED, OF_THE_SHOP, SWITCHBOARD = 300, 6, 45


def records():
    """Each of 297 names is in two systems, and Tess is there three times: 300 pairs to review.

    Only ann2 links ann1 to bo. The switchboard is one cluster of more than a page.
    """
    rows = [
        ("crm", "ann1", "Ann Lee", "111", None, "Leeds"),
        ("crm", "ann2", "Annie Lee", "111", "lee@example.org", "Leeds"),
        ("crm", "bo", "Bo Diaz", None, "lee@example.org", "York"),
        *(("crm", f"tess{n}", "Tess Hart", None, None, f"Town {n}") for n in range(3)),
        *(("crm", f"desk{n:02}", f"Clerk {n}", "999", None, "Hull") for n in range(SWITCHBOARD)),
    ]
    for n in range(QUEUED - 3):
        other = "shop" if n < OF_THE_SHOP else "web"
        rows += [("crm", f"c{n}", f"Caller {n}", None, None, "Bath")]
        rows += [(other, f"o{n}", f"Caller {n}", None, None, "Bath" if n % 2 else "Wells")]
    return pd.DataFrame(rows, columns=["source", "id", "name", "phone", "email", "town"])
