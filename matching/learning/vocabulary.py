"""Words that hint at what a column holds. They are hints: the values have the last word."""

import re

from matching.learning.column_values import folded

# Tried in order, against the header in lower case without accents or separators.
_HEADERS = {
    "updated_at": "updat|modif|changed|geandert|actualiz|gewijzigd",
    "birth": "birth|^dob$|born|gebur|geboort|naissance|nacimiento|nascita|nascimento|urodz|рожд",
    "personal_id": "^ssn|socialsec|socsec|passport|nationalid|nationalins|^nino$|^dni$"
    "|^pesel$|^bsn$",
    "email": "e?mail(?!ing)|correo|courriel",
    "phone": "phone|^tel|mobil|handy|^fax|movil|celular",
    "postal_code": "zip|postal|postcode|postleit|^plz|^c[ae]?p$|postnu?m?m?e?r|pincode",
    "company": "company|firm|organi[sz]a|employer|business|vendor|supplier|empresa|societe"
    "|entreprise|raisonsociale|razonsocial|ragionesociale|bedrijf|unternehmen",
    "surname": "surname|lastname|familyname|^lname|^last$|nachname|familienname|apellido|cognome"
    "|achternaam|nomdefamille|nazwisko|sobrenome|ef?t+ernav?m?n|soyad|prijmeni|фамилия|^姓$",
    "given_name": "firstname|given|forename|^fname|^first$|vorname|prenom|voornaam|^imie"
    "|fornav?m?n|etunimi|^имя$|^名$",
    "full_name": "fullname|nombrecompleto|nomcomplet|nomecompleto|^фио$|姓名|氏名",
}

LEGAL_FORM = re.compile(
    r"\b(?:inc|incorporated|corp|corporation|co|company|ltd|limited|llc|llp|plc|pty|gmbh|ag|kg|ug"
    r"|sa|sas|sarl|srl|spa|sl|ltda|lda|bv|nv|ab|oy|oyj|aps|kk|ооо|оао|зао)\b|公司|会社"
)
STREET_WORD = re.compile(
    r"\b(?:st|street|rd|road|ave|avenue|blvd|boulevard|dr|drive|ln|lane|way|ct|court|pl|place"
    r"|crescent|rue|chemin|calle|avenida|via|viale|rua|ul|ulica|ул|улица)\b"
    r"|(?:strasse|str|weg|gasse|platz|straat|laan|gatan|vagen|vej|gade|katu)\b"
)


def header_hint(header: str) -> str | None:
    """The field type that a column's name suggests, or `updated_at`, `birth` or `personal_id`."""
    squeezed = re.sub(r"[\W_]", "", folded(header))
    return next((hint for hint, words in _HEADERS.items() if re.search(words, squeezed)), None)
