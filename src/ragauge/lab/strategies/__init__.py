"""The reference strategies. Copy one, change it, and name it with `--strategy file.py:build`."""

from ragauge.lab.kit import Strategy
from ragauge.lab.strategies import crag, graph, hybrid, hyde, naive, parent_child, rerank

BUILT_IN: dict[str, Strategy] = {
    "naive": naive.build,
    "rerank": rerank.build,
    "hyde": hyde.build,
    "graph": graph.build,
    "crag": crag.build,
    "hybrid": hybrid.build,
    "parent_child": parent_child.build,
}
