"""Invented customers dealt out to three systems, each of which keeps them in its own way."""

import numpy as np
import pandas as pd

# The share of the records that each system gets.
_SHARES = {"crm": 0.45, "shop": 0.3, "billing": 0.25}


def deal_to_systems(customers: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """In: `generate_customers`. Each system's first column has its records' ids."""
    system = np.random.default_rng(0).choice(list(_SHARES), len(customers), p=[*_SHARES.values()])
    crm, shop, billing = (customers[system == name].fillna("") for name in _SHARES)
    return {"crm": _crm(crm), "shop": _shop(shop), "billing": _billing(billing)}


def _crm(customers: pd.DataFrame) -> pd.DataFrame:
    names = {"record_id": "contact_id", "dob": "birth_date", "updated_at": "modified_at"}
    return customers.drop(columns=["entity_id", "household_id"]).rename(columns=names)


def _shop(customers: pd.DataFrame) -> pd.DataFrame:
    town = _joined(" ", customers.city, customers.zip)
    columns = {
        "user_id": customers.record_id,
        "full_name": _joined(" ", customers.first_name, customers.last_name),
        "ship_to": _joined(", ", customers.street, town),
        "login": customers.email,
        "mobile": customers.phone,
        "birthday": customers.dob,
        "last_seen": customers.updated_at,
    }
    return pd.DataFrame(columns)


def _billing(customers: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "ACCT_NO": customers.record_id,
        "HOLDER": _joined(", ", customers.last_name, customers.first_name).str.upper(),
        "BILL_STREET": customers.street.str.upper(),
        "BILL_TOWN": customers.city.str.upper(),
        "BILL_ZIP": customers.zip,
        "TEL": customers.phone,
        "TAX_ID": customers.ssn,
        "LAST_INVOICE": pd.to_datetime(customers.updated_at).dt.strftime("%d.%m.%Y"),
    }
    return pd.DataFrame(columns)


def _joined(separator: str, first: pd.Series, second: pd.Series) -> pd.Series:
    return (first + separator + second).str.strip(separator)
