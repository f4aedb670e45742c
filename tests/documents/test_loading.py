from pathlib import Path
from types import SimpleNamespace

import docx
import fsspec
import pytest

from ragauge import Chunk, InputError
from ragauge.documents.loading import load_documents
from ragauge.documents.sections import chunk_documents, split_sections
from ragauge.documents.tables import header_of
from tests.documents.made import pdf


def read(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    (document,) = load_documents(name).documents
    return document


def headings(document):
    return [document.text[each.start : each.end] for each in document.headings]


def test_a_pdf_keeps_pages_and_headings_and_drops_running_lines():
    bodies = ["Moorings are cheap in winter.", "Fuel is sold at the pier.", "Cranes lift boats."]
    pages = [
        [(760, 9, "Harbour guide"), (600, 11, body), (30, 9, f"Page {number} of 3")]
        for number, body in enumerate(bodies, 1)
    ]
    pages[1].insert(1, (680, 18, "Fuel"))
    document = read("guide.pdf", pdf(*pages))
    assert document.text == "\n\n".join([bodies[0], "Fuel", *bodies[1:]])
    assert headings(document) == ["Fuel"]
    assert [document.page_at(document.text.index(body)) for body in bodies] == [1, 2, 3]


def test_a_blank_page_does_not_shift_the_page_numbers():
    document = read("a.pdf", pdf([(600, 11, "One thing.")], [], [(500, 11, "Another thing.")]))
    assert document.page_at(document.text.index("Another")) == 3


def test_a_pdfs_cached_text_takes_the_new_files_name(store):
    for name in ("a.pdf", "b.pdf"):
        Path(name).write_bytes(pdf([(600, 11, "One thing.")]))
    documents = load_documents(["a.pdf", "b.pdf"], store).documents
    assert [(each.source, each.text) for each in documents] == [
        ("a.pdf", "One thing."),
        ("b.pdf", "One thing."),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", pdf([], []), "run OCR"),
        ("cut.pdf", b"%PDF-1.4 nothing", "damaged"),
        ("old.docx", b"not a zip", "damaged"),
        ("binary.txt", b"a\0b", "save it as UTF-8"),
        ("empty.md", b"", "no text"),
        ("corpus.jsonl", b'{"text": "a"}\n{"text', "line 2 is not JSON"),
        ("rows.jsonl", b'{"question": "a"}', "line 1: it has no text"),
        ("photo.png", b"png", "reads only"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_the_rest_go_on(tmp_path, name, content, cause):
    Path(name).write_bytes(content)
    Path("good.md").write_text("Fine.")
    library = load_documents(tmp_path)
    assert [document.source for document in library.documents] == ["good.md"]
    (note,) = library.notes
    assert name in note and cause in note


def test_a_record_with_no_text_costs_only_itself(write_jsonl):
    library = load_documents(write_jsonl([{"text": None}, {"text": "Fine."}]))
    assert [document.text for document in library.documents] == ["Fine."]
    assert "records left out: 1; line 1" in library.notes[0]


def test_nothing_to_read_is_an_error():
    with pytest.raises(InputError, match="is not a file or a folder"):
        load_documents("missing.pdf")
    Path("scan.pdf").write_bytes(pdf([]))
    with pytest.raises(InputError, match=r"scan\.pdf is left out"):
        load_documents("scan.pdf")


def test_markdown_headings_are_not_looked_for_in_code():
    text = "---\ntitle: Guide\n---\n# One\n\n```\n# comment\n```\n\nTwo\n---\n\nText."
    document = read("a.md", text)
    assert (document.title, headings(document)) == ("Guide", ["One", "Two"])
    assert [section.headings for section in split_sections([document])] == [
        ("One",),
        ("One", "Two"),
    ]


def test_html_keeps_content_and_tables():
    document = read(
        "a.html",
        "<nav>Home</nav><script>x()</script><h1>Fees</h1><p>A <b>berth</b> is &euro;5.</p>"
        "<table><tr><th>Size<th>Fee<tr><td>Small<td>5</table><footer>Legal</footer>",
    )
    table = "| Size | Fee |\n| --- | --- |\n| Small | 5 |"
    assert document.text == f"Fees\n\nA berth is €5.\n\n{table}"
    assert header_of(document.text, document.text.index("Small")).text == "| Size | Fee |"


def test_word_keeps_headings_and_tables_in_order():
    file = docx.Document()
    file.add_heading("Fees", 1)
    file.add_table(1, 1).cell(0, 0).text = "Small"
    file.add_paragraph("Paid monthly.")
    file.save("a.docx")
    (document,) = load_documents("a.docx").documents
    assert (document.text, headings(document)) == ("Fees\n\n| Small |\n\nPaid monthly.", ["Fees"])


def test_a_row_from_a_pdf_finds_its_periods_and_units():
    text = "Sales grew.\n\n(in millions)\n\nYears ended\n2023 2022\nRevenue $ 10 $ 8\nCosts 4 3"
    assert header_of(text, text.index("Costs")).text == "(in millions)\n\nYears ended\n2023 2022"


def test_chunks_and_langchain_documents_keep_their_ids_sources_and_pages():
    given = [
        Chunk("One.", id="007", source="a.pdf", page=2),
        SimpleNamespace(page_content="Two.", metadata={"source": "b.pdf", "page": 5}),
        {"_id": "c", "contents": "Three."},
    ]
    chunks = chunk_documents(load_documents(given).documents)
    assert [(chunk, chunk.id, chunk.source, chunk.page) for chunk in chunks] == [
        ("One.", "007", "a.pdf", 2),
        ("Two.", "b.pdf#1", "b.pdf", 5),
        ("Three.", "c", "c", None),
    ]


def test_a_remote_folder_is_read_through_fsspec(tmp_path):
    folder = f"memory://{tmp_path.name}"
    for name in ("sub/a.md", ".hidden/b.md"):
        with fsspec.open(f"{folder}/{name}", "w") as file:
            file.write("Text.")
    assert [document.source for document in load_documents(folder).documents] == ["sub/a.md"]
