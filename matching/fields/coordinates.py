"""Places on the earth: their standard form, their distances, and cells that hold neighbours."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from matching.fields.text import map_values

EARTH_RADIUS = 6_371_000
# A micro-degree is about a tenth of a metre.
_DECIMALS = 6
# Two close points can be parted by one grid along each of three axes, so one of four holds both.
_GRIDS = 4
_DEGREES = r"([-+]?(?:\d{1,3}(?:[.,]\d+)?|\.\d+))(?: ?°)?"
_LATITUDE_FIRST = re.compile(
    rf"[(\[]? ?{_DEGREES}(?: ?([ns]))?(?: ?[,;/|] ?| ){_DEGREES}(?: ?([ew]))? ?[)\]]?"
)
_WELL_KNOWN_TEXT = re.compile(rf"point ?\( ?{_DEGREES} {_DEGREES} ?\)")


def coordinates(folded: pa.Array) -> pa.Array:
    """Latitude and longitude in degrees, with a comma between; null for what is no place."""
    return map_values(folded, _read)


def coordinates_of_pair(members: list[pa.Array]) -> pa.Array:
    """From the standard values of a latitude and a longitude."""
    return coordinates(pc.binary_join_element_wise(*members, " "))


def points(values: pa.Array) -> np.ndarray:
    """Standard values as rows of three, in metres from the centre of the earth."""
    degrees = pc.split_pattern(values, ",").flatten().cast(pa.float64()).to_numpy()
    north, east = np.radians(degrees).reshape(-1, 2).T
    across = np.cos(north)
    return EARTH_RADIUS * np.c_[across * np.cos(east), across * np.sin(east), np.sin(north)]


def metres_between(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Along the surface, between `points`."""
    chord = np.linalg.norm(one - other, axis=-1)
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chord / (2 * EARTH_RADIUS), 1))


def cells(values: pa.Array, metres: float) -> tuple[np.ndarray, pa.Array]:
    """Keys, and the value that each is of. Two places within `metres` share at least one.

    The cells are cubes of shifted grids in space, so poles and the date line are nothing special.
    """
    owners = np.repeat(pc.indices_nonzero(values.is_valid()).to_numpy().astype(np.int64), _GRIDS)
    grids = np.arange(len(owners)) % _GRIDS
    steps = np.repeat(points(values.drop_null()), _GRIDS, axis=0) / metres + grids[:, None]
    numbers = [grids, *np.floor(steps / _GRIDS).astype(np.int64).T]
    return owners, pc.binary_join_element_wise(*(pc.cast(one, "string") for one in numbers), ":")


def _read(text: str) -> str | None:
    text = " ".join(text.replace("−", "-").split())
    if found := _WELL_KNOWN_TEXT.fullmatch(text):
        north, east = _number(found[2]), _number(found[1])
    # "52,5" is one number with a decimal comma, and "52,5,13" has two readings.
    elif (found := _LATITUDE_FIRST.fullmatch(text)) and not re.fullmatch(r"[-+\d,]+", text):
        north, east = _number(found[1], found[2]), _number(found[3], found[4])
    else:
        return None
    if abs(north) > 90 or abs(east) > 180 or north == east == 0:
        return None
    return f"{north:.{_DECIMALS}f},{east:.{_DECIMALS}f}"


def _number(digits: str, side: str | None = None) -> float:
    number = round(float(digits.replace(",", ".")), _DECIMALS)
    return (-abs(number) if side in ("s", "w") else number) + 0.0  # Adding makes -0.0 plain.
