import random

import networkx as nx
import pytest

from matching.clusters.stage.components import components
from matching.engines.scratch import Scratch
from tests.stores import frame_of


@pytest.fixture(scope="module")
def graph():
    """A chain of 10,000 records in no order, a star, and sparse random links."""
    chance = random.Random(1)
    names = [f"{number:x}" for number in chance.sample(range(10**6), 13_000)]
    found = nx.path_graph(names[:10_000])
    nx.add_star(found, names[10_000:11_000])
    found.add_edges_from(chance.sample(names[11_000:], 2) for _ in range(1_100))
    return found


@pytest.mark.parametrize(
    ("resolver", "links_of_a_task"),
    [("auto", 10**6), ("graphframes", 10**6), ("contraction", 2_500)],
)
def test_every_resolver_agrees_with_networkx(spark, graph, resolver, links_of_a_task):
    links = frame_of(spark, [sorted(edge) for edge in graph.edges], ["left", "right"])
    found = components(
        links, len(graph.edges), Scratch(spark, None).hold, resolver, links_of_a_task
    )
    lowest = [(min(members), members) for members in nx.connected_components(graph)]
    expected = [(record, first) for first, members in lowest for record in members]
    assert sorted(map(tuple, found.collect())) == sorted(expected)


def test_graphframes_takes_what_spans_tasks(spark):
    chain = [(f"{n:03}", f"{n + 1:03}") for n in range(60)]
    links = frame_of(spark, [*chain, ("x", "y")], ["left", "right"])
    found = dict(components(links, 61, Scratch(spark, None).hold, "auto", 8).collect())
    assert found == {f"{n:03}": "000" for n in range(61)} | {"x": "x", "y": "x"}
