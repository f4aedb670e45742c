"""From `--model` to something that writes text."""

from ragauge.core.cache import Cache
from ragauge.core.errors import InputError
from ragauge.models.chat import ChatClient, LlmOptions
from ragauge.models.hf_writer import HfWriter

Writer = ChatClient | HfWriter
"""Both offer `await write(system, user)`, `name`, `usage`, `finish()` and `aclose()`."""

CHOICES = """\
  --model hf:google/flan-t5-base     on this machine, with no key (pip install 'ragauge[hf]')
  --model ollama:MODEL               an LLM that Ollama serves
  --model PROVIDER:MODEL             openai, azure, anthropic, gemini or openrouter, with its key
  --model openai:MODEL --base-url URL    any compatible server"""


def open_writer(spec: str, cache: Cache, options: LlmOptions | None = None) -> Writer:
    """`hf:NAME` runs in this process. Anything else is `PROVIDER:MODEL`."""
    provider, _, name = spec.partition(":")
    if provider != "hf":
        return ChatClient(spec, cache, options)
    if not name:
        raise InputError("hf: needs a model's name or folder, as in hf:google/flan-t5-base.")
    return HfWriter(name, cache)
