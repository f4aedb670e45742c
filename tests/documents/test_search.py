import json
import math
from pathlib import Path
from xml.etree import ElementTree

import pytest

from ragauge.documents.document import Document
from ragauge.search import graph as graphs
from ragauge.search.bm25 import Bm25Index
from ragauge.search.hits import fuse
from ragauge.store.cache import StoredCache

TEXTS = [
    "The lighthouse was designed by Mara Velden in spring.",
    "Before that, Mara Velden studied bridges.",
    "Herring are caught at night.",
]


def documents(name="a"):
    return [Document(source=f"{name}{number}", text=text) for number, text in enumerate(TEXTS)]


def test_bm25_is_okapis_formula():
    (hit,) = Bm25Index(["ship ship harbour", "crane"]).search("ships")
    expected = math.log(1 + 1.5 / 1.5) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 3 / 2))
    assert (hit.position, hit.score) == (0, pytest.approx(expected))


def test_bm25_searches_chinese():
    assert Bm25Index(["海上大学", "上海港口"]).search("上海")[0].position == 1


def test_fusion_favours_what_both_rankings_hold():
    assert fuse("abc", "dec") == list("cadbe")


def test_sections_with_no_headings_link_by_a_rare_name():
    graph = graphs.build_graph(documents())
    (link,) = graph.links
    assert (link.first, link.second) == (0, 1) and "mara velden" in link.shared


def test_a_term_that_many_sections_hold_links_none():
    common = [graphs.Terms(("net sales",), ())] * (graphs.RARE + 1)
    assert graphs.link_sections(common) == []
    assert graphs.link_sections(common[:2]) != []


def test_the_graph_is_cached_by_content(store, monkeypatch):
    built = graphs.build_graph(documents(), StoredCache(store))
    monkeypatch.delattr(graphs, "split_sections")
    assert graphs.build_graph(documents("renamed"), StoredCache(store)) == built


@pytest.mark.parametrize("name", ["graph.json", "graph.graphml"])
def test_the_graph_is_exported_with_no_model(cli, write_jsonl, name):
    done = cli("generate", write_jsonl({"text": text} for text in TEXTS), "--graph", name)
    assert done.returncode == 0, done.stderr
    if name.endswith(".json"):
        nodes, edges = json.loads(Path(name).read_text()).values()
    else:
        nodes, edges = (ElementTree.parse(name).findall(f".//{{*}}{k}") for k in ("node", "edge"))
    assert (len(nodes), len(edges)) == (3, 1)
