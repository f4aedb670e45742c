"""How the time to read PDFs and build their graph grows with the number of pages.

    python benchmarks/graph_scaling.py DATA

The larger corpus is ten copies of the filings. In each copy the rare words are spelled
differently, so that it adds new terms and links as new documents would.
"""

import re
import sys
import time
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from ragauge.documents.document import Document
from ragauge.documents.loading import load_documents
from ragauge.search.graph import build_graph

COPIES = 10
RARE_USES = 200
WORD = re.compile(r"[A-Za-z]{4,}")


def respelled(documents: list[Document], copy: int) -> list[Document]:
    uses = Counter(word.lower() for each in documents for word in WORD.findall(each.text))

    def respell(found: re.Match[str]) -> str:
        word = found[0]
        if not copy or uses[word.lower()] > RARE_USES:
            return word
        letter = chr((ord(word[2].lower()) - ord("a") + copy) % 26 + ord("a"))
        return word[:2] + (letter.upper() if word[2].isupper() else letter) + word[3:]

    return [replace(each, text=WORD.sub(respell, each.text)) for each in documents]


def measure(paths: list[Path], copies: int) -> float:
    documents, reading = [], 0.0
    for copy in range(copies):
        started = time.process_time()
        read = load_documents(paths).documents
        reading += time.process_time() - started
        documents += respelled(read, copy)
    started = time.process_time()
    graph = build_graph(documents)
    building = time.process_time() - started
    pages = sum(len(document.page_starts) for document in documents)
    print(
        f"{pages:,} pages: reading {reading:.1f} s, graph {building:.1f} s of CPU; "
        f"{len(graph.sections):,} sections, {len(graph.links):,} links"
    )
    return reading + building


if __name__ == "__main__":
    pdfs = sorted(Path(sys.argv[1]).glob("filings/*.pdf"))
    once = measure(pdfs, 1)
    print(f"{COPIES} times the pages take {measure(pdfs, COPIES) / once:.1f} times as long")
