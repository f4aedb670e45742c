"""How figures and users' text are written, the same in every kind of report."""

import re

MISSING = "–"
# Control characters, lone surrogates, and the marks that reorder what is displayed.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_MARKDOWN = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_MARKDOWN_BLOCK = re.compile(r"^(?=[-+=#])|^\d+(?=[.)](?: |$))")
# GitHub turns these into mentions, references and links, even after a backslash.
_AUTOLINK = re.compile(r"(?<!\w)([@#])(?=\w)|(:(?=//))|\b(www(?=\.))")


def figure(value: float | None) -> str:
    """A score or a mean: three decimals, and fewer where it is large."""
    if value is None:
        return MISSING
    return f"{value:,.{3 if abs(value) < 10 else 1 if abs(value) < 1000 else 0}f}"


def signed(value: float | None) -> str:
    if value is None:
        return MISSING
    size = figure(abs(value))
    return size if size == figure(0) else f"{'+' if value > 0 else '−'}{size}"


def interval(low: float | None, high: float | None) -> str:
    return MISSING if low is None or high is None else f"{figure(low)} to {figure(high)}"


def percent(part: float | None, whole: float = 1) -> str:
    """A share that never rounds to none or all unless it is."""
    if part is None or not whole:
        return MISSING
    share = part / whole
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    if seconds < 0.9995:
        return f"{seconds * 1000:.{1 if 0 < seconds < 0.00995 else 0}f} ms"
    return (
        f"{seconds:.{2 if seconds < 10 else 0}f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
    )


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    if 0 < dollars < 0.0001:
        return "<$0.0001"
    return f"${dollars:,.{4 if 0 < dollars < 0.1 else 2}f}"


def printable(text: str) -> str:
    """Text that no terminal or XML parser takes for a command. Line breaks and tabs stay."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, length: int | None = None) -> str:
    """Printable text on one line, cut to `length` characters."""
    line = printable(" ".join(text.split()))
    return line if length is None or len(line) <= length else line[: length - 1].rstrip() + "…"


def short_id(text: str, length: int) -> str:
    """Cut in the middle, since the ids of one conversation or file differ at the end."""
    line, tail = one_line(text), length // 3
    return line if len(line) <= length else f"{line[: length - tail - 1]}…{line[-tail:]}"


def markdown_text(text: str, length: int | None = None) -> str:
    """One line that Markdown shows as it is, in a table's cell too."""
    line = _MARKDOWN.sub(r"\\\g<0>", one_line(text, length))
    line = line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    line = _AUTOLINK.sub("\\g<0>\u2060", line)
    return _MARKDOWN_BLOCK.sub(r"\g<0>\\", line)
