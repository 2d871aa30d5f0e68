"""The lines of a text file, with bytes that do not decode reported by their line."""

import codecs
import io
from collections.abc import Iterator
from typing import IO

from matching.errors import MatchlakeError

MAX_LINE_LENGTH = 8 * 2**20
ENCODING_ADVICE = (
    "Name the file's encoding, such as --read encoding=cp1252 (Excel's CSV on Western "
    "Windows) or --read encoding=utf-16 (its Unicode text)."
)


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def text_lines(
    path: str, stream: IO[bytes], encoding: str = "utf-8", advice: str = ENCODING_ADVICE
) -> Iterator[str]:
    """Each line from the start of the file, with its ending and without a byte-order mark."""
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding, newline="")
    number = 0
    try:
        while line := text.readline(MAX_LINE_LENGTH + 1):
            number += 1
            if len(line) > MAX_LINE_LENGTH:
                raise MatchlakeError(
                    f"{path}:{number}: the line is longer than the limit of "
                    f"{MAX_LINE_LENGTH:,} characters. Shorten or remove its longest value."
                )
            yield line.removeprefix("\ufeff") if number == 1 else line
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            # Decoding runs a block ahead of the lines handed out.
            number += error.object[: error.start].count(b"\n")
        raise MatchlakeError(
            f"{path}:{number + 1}: this is not {encoding} text. {advice}"
        ) from None
    finally:
        if not stream.closed:
            text.detach()
