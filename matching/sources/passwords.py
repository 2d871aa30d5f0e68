"""A database's password: where it is found, and where it must not be."""

import os
import re
from pathlib import Path

from matching.errors import MatchlakeError

PASSWORD_VARIABLE = "MATCHLAKE_JDBC_PASSWORD"
# A variable of this ending names a file that holds the password, as container platforms mount it.
FILE_SUFFIX = "_FILE"

_PROPERTY = re.compile(r"([\w.\-]+)\s*=(?!\s*(?:true|false)\b)", re.IGNORECASE)
# By its ending, so that private_key_file and passwordCharacterEncoding are no secrets.
_SECRET_NAME = re.compile(
    r"(?:pass(?:word|wd|phrase|code)|pwd|secret|token|credentials?"
    r"|(?:private|pvt|api|access|secret|account)key)(?:base64|\d)?$"
)
_BEFORE_THE_HOST = re.compile(r"//[^/@;?]*:[^/@;?]*@|^jdbc:oracle:\w+:[^/@]+/[^@]+@", re.IGNORECASE)


def find_password(variable: str) -> str | None:
    path = os.environ.get(variable + FILE_SUFFIX)
    if variable in os.environ or not path:
        return os.environ.get(variable)
    try:
        return Path(path).read_text(encoding="utf-8").rstrip("\r\n")
    except OSError as error:
        raise MatchlakeError(
            f"Cannot read the file that {variable}{FILE_SUFFIX} names: {error.strerror}."
        ) from None


def holds_secret(url: str) -> bool:
    names = (re.sub(r"[_.\-]", "", name.lower()) for name in _PROPERTY.findall(url))
    return bool(_BEFORE_THE_HOST.search(url)) or any(map(_SECRET_NAME.search, names))
