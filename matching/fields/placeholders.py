"""What people and programs write where they have no value, as patterns of a whole folded text.

Each is tried on the text as it is written, and on its standard value.
"""

_SPREADSHEET_ERROR = r"#(?:n/a|name\?|(?:ref|value|div/0|num|null|spill|calc|error)!)"
NO_VALUE = (
    rf"n[/\\ ]a|n\.a\.?|{_SPREADSHEET_ERROR}|\\n|unknown"
    r"|not (?:known|available|applicable|provided|specified)"
)
# Na, Null and None are real surnames, so not every type loses them.
NO_NAME = rf"{NO_VALUE}|null|none"
NO_COUNTRY = rf"{NO_NAME}|nan|nil|other|xx+|zz+|0+"
NO_CODE = rf"{NO_NAME}|na|nan|nat|nil|x{{2,}}(?:[- ]x+)*"

_ZEROS = r"[0 !-/:-@\[-`{-~]+"  # With any punctuation.
NO_PLACE = rf"{NO_CODE}|(?:point)?{_ZEROS}"
NO_POSTAL_CODE = rf"{NO_CODE}|{_ZEROS}"

_NINE_ALIKE = "|".join(rf"(?:{digit}[- ]?){{9,}}" for digit in range(1, 10))
NO_IDENTIFIER = rf"{NO_CODE}|{_ZEROS}|{_NINE_ALIKE}"

# After up to four digits of a country or area code.
_SEVEN_ALIKE = "|".join(rf"(?:{digit}\D*){{7,}}" for digit in range(10))
_COUNTING = r"123\D*456\D*7890|987\D*654\D*3210|1\D*02\D*03\D*04\D*05|000\D*000\D*000\d"
NO_PHONE = (
    rf"{NO_CODE}|{_ZEROS}|\D*(?:\d\D*){{0,4}}(?:{_SEVEN_ALIKE}|{_COUNTING})|[01]?1234567(?:89?)?"
)

NO_DATE = rf"{NO_CODE}|[0\-/.: ]+|(?:9999-?12-?31|0001-?01-?01|12/31/9999|31.12.9999).*"
# What programs make of a zero or a blank. The last is 1970 in America's time zones.
DEFAULT_DATES = (
    *("1111-11-11", "1601-01-01", "1753-01-01", "1800-01-01", "1899-12-30", "1899-12-31"),
    *("1900-01-01", "1901-01-01", "1904-01-01", "1970-01-01", "1969-12-31"),
)

_GAP = r"[._/\-]?"
_NO_MAIL = (
    rf"(?:no|non|not|kein|keine|sin|sans|geen|pasde){_GAP}(?:e{_GAP})?(?:mail|correo|address)"
)
_NO_MAILBOX = (
    rf"no|none|n{_GAP}a|null|nil|nobody|no{_GAP}one|nothing|unknown|x{{2,}}|asdf|dummy|fake|invalid"
    rf"|placeholder|blank|missing|refused|declined|tbd|keine|unbekannt|notiene"
    rf"|geen|onbekend|aucun|inconnu|ninguno|desconocido"
    rf"|(?:no|do{_GAP}not|dont){_GAP}(?:reply|have|contact|e?mail)"
    rf"|not{_GAP}(?:provided|given|available|applicable|known)"
)
_NO_DOMAIN = rf"{_NO_MAIL}|none|null|unknown|nowhere"
NO_EMAIL = (
    rf"{NO_CODE}|(?:{_NO_MAILBOX}){_GAP}@.*|{_NO_MAIL}(?:{_GAP}(?:address|provided|given|\d+))?@.*"
    rf"|.*@(?:{_NO_DOMAIN})\.[a-z]+|test(?:ing|user)?\d*@.*|e?mail@e?mail\..*|x@x\..*|a@a\..*"
)
