"""Word documents: headings by style, and tables in their place among the paragraphs."""

import io
import re
import zipfile

import docx
from docx.table import Table
from docx.text.paragraph import Paragraph

from ragauge.documents.document import Block, Document, Unreadable, assemble, pipe_table

LARGEST_UNPACKED = 500 * 2**20


def read_word(source: str, data: bytes) -> Document:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
                raise Unreadable(f"it unpacks to over {LARGEST_UNPACKED >> 20} MB; split it")
        file = docx.Document(io.BytesIO(data))
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise Unreadable("it is damaged, locked with a password, or not a .docx") from error
    levels = {style.style_id: _level(style.name or "") for style in file.styles}
    return assemble(source, (_block(part, levels) for part in file.iter_inner_content()))


def _level(style: str) -> int:
    if heading := re.fullmatch(r"(?i)heading (\d)", style):
        return int(heading[1]) + 1
    return 1 if style == "Title" else 0


def _block(part: Paragraph | Table, levels: dict[str, int]) -> Block:
    if isinstance(part, Table):
        return pipe_table([cell.text for cell in row.cells] for row in part.rows)
    # `part.text` leaves out tracked insertions, and `part.style` searches the styles anew.
    runs = part._p.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]")
    return Block("".join(run.text for run in runs).strip(), levels.get(part._p.style or "", 0))
