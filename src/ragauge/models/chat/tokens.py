"""Counting tokens roughly, with no tokenizer."""

SMALLEST_CUT = 256
SMALLEST_USUAL_CONTEXT = 2048


def estimate_tokens(text: str) -> int:
    """Four bytes a token, which holds roughly in most scripts."""
    return (len(text.encode(errors="replace")) + 3) // 4


def was_truncated(text: str, counted: int) -> bool:
    """Whether a server counted fewer tokens than any tokenizer would make of `text`."""
    by_length = len(text) / 4
    if not 0 < counted < 0.8 * by_length:
        return False
    # Padding and rules make few tokens for their length, so the words must agree. Bytes past
    # ASCII stand in for words in scripts that have no spaces.
    by_words = len(text.split()) + (len(text.encode(errors="replace")) - len(text)) / 4
    fewest = min(by_length, by_words)
    # A tiny count for a short prompt is a server that does not count: no context is so small.
    is_plausible = counted >= SMALLEST_CUT or fewest > SMALLEST_USUAL_CONTEXT
    return is_plausible and counted < 0.8 * fewest
