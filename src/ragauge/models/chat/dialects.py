"""The two wire formats: OpenAI's Chat Completions, and Ollama's own."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from ragauge.models.chat.providers import Endpoint
from ragauge.models.chat.schemas import Schema, without_keyword
from ragauge.models.chat.statuses import Lost
from ragauge.models.chat.tokens import estimate_tokens

Count = Annotated[int, Meta(ge=0)] | None
SMALLEST_OLLAMA_CONTEXT = 8192


class Prompt(Struct, frozen=True):
    system: str
    user: str
    schema: Schema | None = None

    @property
    def messages(self) -> list[dict[str, str]]:
        turns = (("system", self.system), ("user", self.user))
        return [{"role": role, "content": text} for role, text in turns if text]


class Completion(Struct, frozen=True):
    """A reply, whichever server sent it. `input_tokens` is 0 where the server does not count."""

    text: str
    finish: str | None
    refusal: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = None


class _Part(Struct):
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content)
        return self.content or ""


class _Choice(Struct):
    message: _Message = field(default_factory=_Message)
    finish_reason: str | None = None


class _InputDetails(Struct):
    cached_tokens: Count = None


class _Usage(Struct):
    prompt_tokens: Count = None
    completion_tokens: Count = None
    total_tokens: Count = None
    prompt_tokens_details: _InputDetails | None = None
    cost: Any = None


class _OpenAiReply(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None


class _OllamaReply(Struct):
    message: _Message
    done: bool = True
    done_reason: str | None = None
    prompt_eval_count: Count = None
    eval_count: Count = None


class OpenAiDialect:
    """Starts with the parameters that are best, and gives up each one that the server refuses."""

    path = "chat/completions"

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        is_openai = endpoint.provider == "openai" and endpoint.is_official
        self._limit_names = ["max_tokens", "max_completion_tokens"]
        if is_openai or endpoint.provider == "azure":
            self._limit_names.reverse()
        self.refused: frozenset[str] = frozenset()

    def body(self, prompt: Prompt, limit: int) -> dict[str, Any]:
        limit_name = self._limit_names[self._limit_names[0] in self.refused]
        body = {"model": self._endpoint.model, "messages": prompt.messages, limit_name: limit}
        if "temperature" not in self.refused:
            body["temperature"] = 0
        if (schema := prompt.schema) and "json_schema" not in self.refused:
            if self._endpoint.provider == "azure":
                schema = without_keyword(schema, "minItems")
            strict = {"name": "reply", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": strict}
        elif schema and "json_object" not in self.refused:
            body["response_format"] = {"type": "json_object"}
        return body

    def adapt(self, sent: dict[str, Any], complaint: str) -> bool:
        """Give up the parameter of `sent` that a 400 names. False if it names none."""
        complaint = complaint.lower()
        named = [n for n in ("temperature", self._limit_names[0]) if n in sent and n in complaint]
        about_format = any(word in complaint for word in ("response_format", "schema", "json_obj"))
        if about_format and "response_format" in sent:
            named.append(sent["response_format"]["type"])
        self.refused |= set(named[:1])
        return bool(named)

    def read(self, document: Any) -> Completion:
        reply = _converted(document, _OpenAiReply)
        choice, usage = reply.choices[0], reply.usage or _Usage()
        input_tokens = usage.prompt_tokens or 0
        # Gemini counts a model's thinking in the total alone, and bills it as output.
        output_tokens = max(usage.completion_tokens or 0, (usage.total_tokens or 0) - input_tokens)
        is_billed = self._endpoint.provider == "openrouter" and isinstance(usage.cost, int | float)
        return Completion(
            choice.message.text,
            choice.finish_reason,
            choice.message.refusal,
            input_tokens,
            output_tokens,
            (usage.prompt_tokens_details or _InputDetails()).cached_tokens or 0,
            usage.cost if is_billed else None,
        )


class OllamaDialect:
    """Only the native API can size the context, and forbid cutting the prompt to fit it."""

    path = "chat"

    def __init__(self, endpoint: Endpoint) -> None:
        self._model = endpoint.model
        self._context = SMALLEST_OLLAMA_CONTEXT
        self.refused: frozenset[str] = frozenset()

    def body(self, prompt: Prompt, limit: int) -> dict[str, Any]:
        # Each change of size reloads the model, so the size only ever doubles.
        while self._context < 1.5 * estimate_tokens(prompt.system + prompt.user) + limit:
            self._context *= 2
        return {
            "model": self._model,
            "messages": prompt.messages,
            **({"format": prompt.schema} if prompt.schema else {}),
            "stream": False,
            "truncate": False,
            "shift": False,
            "options": {"temperature": 0, "num_ctx": self._context, "num_predict": limit},
        }

    def adapt(self, sent: dict[str, Any], complaint: str) -> bool:
        return False

    def read(self, document: Any) -> Completion:
        reply = _converted(document, _OllamaReply)
        finish = reply.done_reason if reply.done else "length"
        counts = (reply.prompt_eval_count or 0, reply.eval_count or 0)
        return Completion(reply.message.text, finish, None, *counts)


def _converted(document: Any, shape: type[Any]) -> Any:
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as error:
        raise Lost(f"the server's reply is not a chat completion ({error})") from None
