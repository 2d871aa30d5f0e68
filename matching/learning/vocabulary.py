"""Words that hint at what a column holds. They are hints: the values have the last word."""

import re
import unicodedata
from functools import cache

from nicknames import NickNamer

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

_INTERNATIONAL_GIVEN_NAMES = """
ahmed ahmet aleksandr alejandro alessandro alexandre ali amit ana anders andrea andreas andrzej
anil anna annika antonio ayse bernd birgit camille carlos carmen chiara christian claudia cristina
daniel dieter diego dmitry elena emre erik fatima fatma fernando francesca francesco francisco
francois gabriele giovanni giulia giuseppe hans hassan heike helga hiroshi hussein ibrahim ingrid
irina isabel isabelle ivan jacques jan javier jean jens joao johan johannes jorge jose juan julia
jurgen karin katarzyna klaus krzysztof lars laura luca lucas lucia luis luigi lukas magdalena
manuel marco maria marie mario marta matteo mehmet michel miguel mohamed mohammed monika muhammad
mustafa natalia nathalie nicolas olga omar pablo paolo pedro petra philippe pierre pieter piotr
priya rafael rahul raj roberto rosa sabine sanjay sara sergey sergio silvia sofia sophie stefan
sunita susanne sven sylvie takashi tatiana tomasz ursula uwe vladimir willem wolfgang yuki zeynep
александр алексей анастасия андрей анна владимир дмитрий екатерина елена иван ирина мария михаил
наталья николай ольга светлана сергей татьяна юлия
"""

LEGAL_FORM = re.compile(
    r"\b(?:inc|incorporated|corp|corporation|co|company|ltd|limited|llc|llp|plc|pty|gmbh|ag|kg|ug"
    r"|sa|sas|sarl|srl|spa|sl|ltda|lda|bv|nv|ab|oy|oyj|aps|kk|ооо|оао|зао)\b|公司|会社"
)
STREET_WORD = re.compile(
    r"\b(?:st|street|rd|road|ave|avenue|blvd|boulevard|dr|drive|ln|lane|way|ct|court|pl|place"
    r"|crescent|rue|chemin|calle|avenida|via|viale|rua|ul|ulica|ул|улица)\b"
    r"|(?:strasse|str|weg|gasse|platz|straat|laan|gatan|vagen|vej|gade|katu)\b"
)


def folded(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def header_hint(header: str) -> str | None:
    """The field type that a column's name suggests, or `updated_at`, `birth` or `personal_id`."""
    squeezed = re.sub(r"[\W_]", "", folded(header))
    return next((hint for hint, words in _HEADERS.items() if re.search(words, squeezed)), None)


@cache
def given_names() -> frozenset[str]:
    nicknames = NickNamer().nickname_lookup
    names = {*nicknames, *folded(_INTERNATIONAL_GIVEN_NAMES).split()}
    return frozenset(names.union(*nicknames.values()))
