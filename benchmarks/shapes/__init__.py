"""Invented tables of shapes that the public sets lack."""

from benchmarks.shapes.people import double_names, names_alone, two_registers, unduplicated_families
from benchmarks.shapes.registers import club_members, patients
from benchmarks.shapes.texts import (
    citations,
    city_places,
    japanese_companies,
    listed_companies,
    two_shops,
    unequal_catalogues,
    variants,
)

SHAPES = {
    make.__name__: make
    for make in (
        two_shops,
        japanese_companies,
        listed_companies,
        citations,
        unequal_catalogues,
        variants,
        city_places,
        double_names,
        club_members,
        patients,
        names_alone,
        two_registers,
        unduplicated_families,
    )
}
