"""PDF pages as headings, paragraphs and tables, without their running headers and footers."""

import ctypes
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from ragauge.documents.document import Block, Document, Unreadable, assemble
from ragauge.documents.tables import ends_in_figures

MARGIN_LINES = 3
PAGES_WITH_A_COVER = 12
LONGEST_HEADING = 120
_BREAK_HYPHEN = re.compile(r"(\w*)[\ufffe\x02](\w*)")  # PDFium's mark for a hyphen at a line's end
_CONTROL = re.compile(r"[\x00\x01\x03-\x08\x0b-\x1f\x7f\u200b\ufeff]")
_PAGE_NUMBER = re.compile(
    r"(?i)[-–\s]*(?:(?:page|seite|p\.)\s*|[A-Z]-)?(?:\d{1,3}|[ivx]{1,4})"
    r"(?:\s*(?:of|von|/)\s*\d+)?[-–\s]*"
)
_BULLET = re.compile(r"[•●◦▪■·\uf0b7]|[–*-]\s|\(?\d{1,2}[.)]\s+[A-Z]")
_SENTENCE_END = tuple('.!?:;”"。！？')
_UNSPACED = re.compile(r"[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")


class Line(NamedTuple):
    text: str
    right: float
    top: float
    bottom: float
    size: float
    bold: bool


def read_pdf(source: str, data: bytes) -> Document:
    try:
        with pdfium.PdfDocument(data) as pdf:
            pages = [_lines(page) for page in pdf]
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise Unreadable("it is locked with a password; save an unlocked copy") from error
        raise Unreadable("it is damaged, or is not a PDF") from error
    pages = _without_running_lines(pages)
    textless = sum(not lines for lines in pages)
    if textless == len(pages):
        raise Unreadable("it has no text, as a scan has none; run OCR on it first")

    sizes: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            sizes[line.size] += len(line.text)
    body_size = sizes.most_common(1)[0][0]
    words = set(re.findall(r"\w+", " ".join(x.text for page in pages for x in page).lower()))

    def outermost(page: int) -> int:
        """The large type of a cover page does not stand over the chapters that follow it."""
        return 4 if page == 1 and len(pages) > PAGES_WITH_A_COVER else 1

    document = assemble(
        source,
        (
            Block(_mend_hyphens(text, words), level and max(level, outermost(number)), number)
            for number, lines in enumerate(pages, 1)
            for text, level in _blocks(lines, body_size)
        ),
    )
    if textless > len(pages) / 5:
        document.metadata["warning"] = (
            f"{textless} of its {len(pages)} pages have no text; if they are scans, run OCR"
        )
    return document


def _lines(page: pdfium.PdfPage) -> list[Line]:
    text_page = page.get_textpage()
    lines = []
    offset = 0
    for written in text_page.get_text_range().split("\n"):
        if text := " ".join(_CONTROL.sub("", written).split()):
            first = offset + _utf16_length(written) - _utf16_length(written.lstrip())
            last = offset + _utf16_length(written.rstrip()) - 1
            head, tail = _glyph(text_page, first), _glyph(text_page, last)
            size = max(head.size, tail.size)
            bold = head.bold and tail.bold
            lines.append(Line(text, tail.right, head.top, tail.bottom, size, bold))
        offset += _utf16_length(written) + 1
    text_page.close()
    page.close()
    return lines


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _glyph(text_page: pdfium.PdfTextPage, offset: int) -> Line:
    """Where one character stands and how it is set, as a line of no text."""
    index = raw.FPDFText_GetCharIndexFromTextIndex(text_page, offset)
    box, matrix = raw.FS_RECTF(), raw.FS_MATRIX()
    font = ctypes.create_string_buffer(128)
    raw.FPDFText_GetLooseCharBox(text_page, index, box)
    raw.FPDFText_GetMatrix(text_page, index, matrix)
    raw.FPDFText_GetFontInfo(text_page, index, font, len(font), None)
    size = round(raw.FPDFText_GetFontSize(text_page, index) * abs(matrix.d or matrix.b), 1)
    bold = re.search(rb"(?i)bold|black|heavy|cmbx", font.value) is not None
    return Line("", box.right, box.top, box.bottom, size, bold)


def _without_running_lines(pages: list[list[Line]]) -> list[list[Line]]:
    """Drop page numbers, and lines that come back at the same height of many pages' margins."""

    def margins(lines: list[Line]) -> list[Line]:
        ordered = sorted(lines, key=lambda line: line.top)
        return ordered[:MARGIN_LINES] + ordered[MARGIN_LINES:][-MARGIN_LINES:]

    def marks(line: Line, page: int) -> set[tuple[str, int]]:
        # A line that is the same but for a number is running only if that counts the pages.
        counting = re.sub(r"\d{1,4}", lambda n: f"#{int(n[0]) - page}", line.text)
        wordings = {line.text, counting} | {
            f"{line.text[: n.start()]}#{int(n[0]) - page}{line.text[n.end() :]}"
            for n in list(re.finditer(r"\d{1,4}", line.text))[:6]
        }
        return {(wording, round(line.top / 12)) for wording in wordings}

    seen = Counter(
        mark
        for page, lines in enumerate(pages)
        for line in margins(lines)
        for mark in marks(line, page)
    )
    often = max(2, min(len(pages) * 0.4, 12))
    kept = []
    for page, lines in enumerate(pages):
        edge = margins(lines)
        running = {line for line in edge if any(seen[x] >= often for x in marks(line, page))}
        outermost = [min(edge, key=lambda x: x.top), max(edge, key=lambda x: x.top)] if edge else []
        running.update(line for line in outermost if _PAGE_NUMBER.fullmatch(line.text))
        kept.append([line for line in lines if line not in running])
    return kept if any(kept) else pages


def _blocks(lines: list[Line], body_size: float) -> Iterator[tuple[str, int]]:
    """A page's blocks, each with its heading level."""
    in_table = _table_lines(lines)
    edge = max((line.right for line in lines), default=0)
    text, level = "", 0
    for index, line in enumerate(lines):
        before = lines[index - 1]
        own_level = 0 if in_table[index] else _heading_level(line, body_size)
        if index and in_table[index] and in_table[index - 1]:
            text += "\n" + line.text
        elif (
            index and not (in_table[index] or in_table[index - 1]) and _runs_on(before, line, edge)
        ):
            unspaced = _UNSPACED.match(text[-1]) and _UNSPACED.match(line.text)
            text += line.text if unspaced else " " + line.text
            level = min(level, own_level) if len(text) <= LONGEST_HEADING else 0
        else:
            yield text, level
            text, level = line.text, own_level
    yield text, level


def _table_lines(lines: list[Line]) -> list[bool]:
    """Rows of figures, with the short labels between them and the column headers above them."""
    rows = [ends_in_figures(line.text) for line in lines]
    marked = rows.copy()
    for index in (index for index, row in enumerate(rows) if row):
        for above in range(index - 1, max(index - 14, -1), -1):
            line = lines[above]
            between_rows = any(rows[max(above - 2, 0) : above]) and index - above <= 2
            if marked[above] or line.text.endswith(".") or len(line.text) > LONGEST_HEADING:
                break
            if not (between_rows or _is_column_header(line)):
                break
            marked[above] = True
    return marked


def _is_column_header(line: Line) -> bool:
    words = line.text.split()
    if line.text.endswith(":") or not line.bold:
        return len(words) <= 6 or not any(word.islower() for word in words[-3:])
    return re.search(r"(?i)\d|ended|as of|million|thousand|unaudited|^\w+$", line.text) is not None


def _heading_level(line: Line, body_size: float) -> int:
    text = line.text
    letters = sum(character.isalpha() for character in text)
    if len(text) > LONGEST_HEADING or letters < max(2, len(text) / 2) or _BULLET.match(text[:2]):
        return 0
    if text.endswith((".", ",", ";", "。")) or text[0].islower() or text[0] == "(":
        return 0
    if line.size >= body_size * 1.15:
        return 1 if line.size >= body_size * 1.5 else 2
    if line.bold or (text.isupper() and len(text.split()) > 1):
        return 3 if text.isupper() or re.match(r"(?i)(item|note|part)\s+\w+", text) else 4
    return 0


def _runs_on(before: Line, line: Line, edge: float) -> bool:
    """Whether a line goes on with the paragraph of the line before it."""
    if _BULLET.match(line.text):
        return False
    finished = before.text.endswith(_SENTENCE_END)
    if line.text[0].islower() and not finished:
        return True
    if before.bold != line.bold or abs(before.size - line.size) > 0.12 * line.size:
        return False
    close = -line.size < before.bottom - line.top < 0.55 * line.size
    filled = before.right > edge - 8 * line.size
    return close and (filled or (not finished and (len(before.text) > 35 or line.bold)))


def _mend_hyphens(text: str, words: set[str]) -> str:
    """Drop a hyphen at a line break where the document elsewhere has the word without one."""

    def mend(match: re.Match[str]) -> str:
        left, right = match.groups()
        split_word = (left + right).lower() in words
        return left + right if split_word else f"{left}-{right}"

    return _BREAK_HYPHEN.sub(mend, text)
