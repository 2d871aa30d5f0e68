"""The windows and comparisons of ../customers.yaml and of the dense race, as Splink states them."""

import splink.comparison_level_library as levels
from splink import SettingsCreator, block_on
from splink.comparison_library import CustomComparison

_WINDOWS = {
    "sparse": [
        ["ssn"],
        ["email"],
        ["phone"],
        ["last_name", "dob"],
        ["zip", "dob"],
        ["zip", "house"],
        ["zip", "last_two"],
    ],
    "dense": [["zip_three"]],
}

_STREET_KINDS = {
    **{"street": "st", "avenue": "ave", "road": "rd", "drive": "dr", "lane": "ln"},
    **{"court": "ct", "boulevard": "blvd", "place": "pl"},
}


def windows(workload: str) -> list:
    return [block_on(*key) for key in _WINDOWS[workload]]


def settings(workload: str) -> SettingsCreator:
    """With the sparse windows, on which either model is trained."""

    def compare(column: str, *near: levels.ExactMatchLevel) -> CustomComparison:
        steps = [levels.NullLevel(column), levels.ExactMatchLevel(column), *near]
        return CustomComparison([*steps, levels.ElseLevel()], output_column_name=column)

    return SettingsCreator(
        link_type="dedupe_only",
        unique_id_column_name="record_id",
        blocking_rules_to_generate_predictions=windows("sparse"),
        comparisons=[
            compare(
                "first_name", *(levels.JaroWinklerLevel("first_name", at) for at in (0.88, 0.7))
            ),
            compare("last_name", levels.JaroWinklerLevel("last_name", 0.9)),
            compare("street", levels.JaroWinklerLevel("street", 0.92)),
            compare("zip"),
            compare("dob"),
            compare("phone", levels.LevenshteinLevel("phone", 2)),
            compare(
                "email",
                levels.JaroWinklerLevel("email", 0.95)
                if workload == "dense"
                else levels.LevenshteinLevel("email", 2),
            ),
            compare("ssn", levels.LevenshteinLevel("ssn", 2)),
        ],
        retain_matching_columns=False,
        retain_intermediate_calculation_columns=False,
    )


def cleaning(engine: str, table: str) -> str:
    """Splink leaves standardizing to its user. This is the SQL that such a user would write."""
    every = ", 'g'" if engine == "duckdb" else ""

    def without(pattern: str, text: str) -> str:
        return f"regexp_replace({text}, '{pattern}', ''{every})"

    def name(column: str) -> str:
        return without(" jr$|[^a-z]", f"translate(lower({column}), 'áéíóúëüñ', 'aeioueun')")

    street = "replace(lower(street), '#', 'apt ')"
    for long, short in _STREET_KINDS.items():
        street = f"replace({street}, ' {long}', ' {short}')"
    if engine == "duckdb":
        spelled = "try_strptime(dob, '%-d %b %Y')"
    else:
        spelled = "try_to_timestamp(dob, 'd MMM yyyy')"
    return f"""
        select *, substr(last_name, 1, 2) as last_two, substr(zip, 1, 3) as zip_three,
            split_part(street, ' ', 1) as house
        from (
            select record_id, {name("first_name")} as first_name, {name("last_name")} as last_name,
                {street} as street, substr(zip, 1, 5) as zip,
                coalesce(try_cast(replace(dob, '/', '-') as date), cast({spelled} as date)) as dob,
                nullif(nullif(right({without("[^0-9]", "phone")}, 10), ''), '0000000000') as phone,
                nullif(lower(email), 'none') as email,
                nullif(replace(ssn, '-', ''), '000000000') as ssn
            from {table}
        )"""
