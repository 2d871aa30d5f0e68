"""Ways in which a feed of customers breaks. Each takes the right table, and gives a broken one."""

import hashlib

import numpy as np
import pandas as pd


def every(table, step):
    return np.arange(len(table)) % step == 0


def swap(table, one, other):
    return table.assign(**{one: table[other], other: table[one]})


def shift_columns(table, rows):
    """As after a comma that was not quoted."""
    names = ["last_name", "street", "city", "zip", "phone", "email", "ssn"]
    shifted = table.copy()
    shifted.loc[rows, names[1:]] = table.loc[rows, names[:-1]].to_numpy()
    return shifted


def dates(table, form, days=0):
    born = pd.to_datetime(table.dob, format="mixed", errors="coerce") + pd.Timedelta(days=days)
    return table.assign(dob=born.dt.strftime(form).where(born.notna(), table.dob))


def each(table, name, change):
    return table.assign(**{name: table[name].map(change, na_action="ignore")})


def copies(table):
    return pd.concat([table, each(table[every(table, 4)], "record_id", lambda one: f"{one}-2")])


def digits(text):
    return int("".join(filter(str.isdigit, text)) or 0)


# With the check that must name each.
BROKEN = {
    "cut at 70%": ("deleted", lambda t: t[: len(t) * 7 // 10]),
    "blank birthdays": ("blank", lambda t: t.assign(dob=None)),
    "street and city swapped": ("swapped", lambda t: swap(t, "street", "city")),
    "one e-mail address in a third": (
        "commonest",
        lambda t: t.assign(email=t.email.mask(every(t, 3), "till7@shop.example.org")),
    ),
    "names slipped by a row": (
        "changed",
        lambda t: t.assign(first_name=np.roll(t.first_name, 1), last_name=np.roll(t.last_name, 1)),
    ),
    "a third of the ids with a prefix": (
        "new_ids",
        lambda t: t.assign(record_id=t.record_id.mask(every(t, 3), "X" + t.record_id)),
    ),
}
MORE_BROKEN = {
    "columns shifted": ("invalid", lambda t: shift_columns(t, every(t, 1))),
    "streets cut to 12 letters": ("truncated", lambda t: each(t, "street", lambda one: one[:12])),
    "day and month swapped": ("changed", lambda t: dates(t, "%Y-%d-%m")),
    "a quarter twice": ("new_ids", copies),
    "no rows": ("deleted", lambda t: t[:0]),
    "birthdays a day early": ("changed", lambda t: dates(t, "%Y-%m-%d", -1)),
    "years of birth alone": ("invalid", lambda t: dates(t, "%Y")),
    "phones as 6.17E+09": ("invalid", lambda t: each(t, "phone", lambda one: f"{digits(one):.2E}")),
    "e-mail addresses hashed": (
        "invalid",
        lambda t: each(t, "email", lambda one: hashlib.sha256(one.encode()).hexdigest()),
    ),
    "ids masked": ("changed", lambda t: each(t, "ssn", lambda one: f"XXX-XX-{one[-4:]}")),
    "whole names as first names": (
        "changed",
        lambda t: t.assign(first_name=t.first_name + " " + t.last_name),
    ),
    "blank cells filled down": ("filled", lambda t: t.assign(email=t.email.ffill())),
    "an unquoted comma in 4% of the rows": ("swapped", lambda t: shift_columns(t, every(t, 25))),
    "row numbers as ids, and a row gone near the end": (
        "shuffled",
        lambda t: t.drop(t.index[len(t) * 97 // 100]).assign(record_id=t.record_id.values[:-1]),
    ),
    "one phone in ten from another row": (
        "shuffled",
        lambda t: t.assign(phone=t.phone.mask(every(t, 10), np.roll(t.phone, 10))),
    ),
}
