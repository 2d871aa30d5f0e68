"""Invented tables of shapes that the public sets lack."""

from benchmarks.shapes.people import double_names, names_alone, two_registers, unduplicated_families
from benchmarks.shapes.texts import citations, japanese_companies, listed_companies, two_shops

SHAPES = {
    make.__name__: make
    for make in (
        two_shops,
        japanese_companies,
        listed_companies,
        citations,
        double_names,
        names_alone,
        two_registers,
        unduplicated_families,
    )
}
