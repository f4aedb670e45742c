"""The graph as a file: JSON for scripts, or GraphML for Gephi, yEd and NetworkX."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import msgspec

from ragauge.core.errors import InputError
from ragauge.core.files import write_text
from ragauge.documents.document import Document
from ragauge.search.graph import Graph

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def check_graph_path(path: Path) -> None:
    if path.suffix.lower() not in (".json", ".graphml"):
        raise InputError(f"{path}: the graph is written as .json or .graphml.")


def export_graph(graph: Graph, documents: Sequence[Document], path: Path) -> None:
    check_graph_path(path)
    nodes = [
        {
            "id": position,
            "source": documents[section.document].source,
            "page": documents[section.document].page_at(section.start),
            "headline": section.headline,
            "headings": section.headings,
            "keyphrases": terms.keyphrases,
            "entities": terms.entities,
            "text": section.text(documents),
        }
        for position, (section, terms) in enumerate(zip(graph.sections, graph.terms, strict=True))
    ]
    edges = [
        {"source": link.first, "target": link.second, "shared": link.shared, "weight": link.weight}
        for link in graph.links
    ]
    if path.suffix.lower() == ".json":
        write_text(path, msgspec.json.encode({"nodes": nodes, "edges": edges}).decode() + "\n")
    else:
        write_text(path, _graphml(nodes, edges))


def _graphml(nodes: list[dict[str, Any]], edges: list[dict[str, Any]]) -> str:
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph = ElementTree.Element("graph", edgedefault="undirected")
    for kind, records, identity in (("node", nodes, ["id"]), ("edge", edges, ["source", "target"])):
        names = [name for name in (records[0] if records else ()) if name not in identity]
        for name in names:
            shape = "double" if name == "weight" else "string"
            key = {"id": name, "for": kind, "attr.name": name, "attr.type": shape}
            ElementTree.SubElement(root, "key", key)
        for record in records:
            element = ElementTree.SubElement(graph, kind, {k: str(record[k]) for k in identity})
            for name in names:
                if (value := record[name]) is not None:
                    text = "; ".join(value) if isinstance(value, tuple) else str(value)
                    ElementTree.SubElement(element, "data", key=name).text = _NOT_XML.sub(" ", text)
    root.append(graph)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"
