"""A Hugging Face model that writes in this process: seq2seq, such as Flan-T5, or chat."""

import asyncio
import math
import os
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ragauge.core.cache import Cache, digest
from ragauge.core.errors import MissingExtra, ModelError
from ragauge.core.findings import Usage
from ragauge.core.loops import in_thread
from ragauge.models.chat import Answered

BATCH = 16
LONGEST_PROMPT = 2048
FAVOUR = 2.0
"""What a favoured word gains on the others, in logits."""
_GLUE = "is are was were do does did has have had can must will be the a of in on at to for by its"


class _Prompt(NamedTuple):
    max_tokens: int
    system: str
    user: str
    opening: str
    favoured: str


class HfWriter:
    """Greedy, so that a prompt always has one reply. Prompts that wait together run together."""

    def __init__(self, name: str, cache: Cache) -> None:
        self.name = name
        self.usage = Usage()
        self._cache = cache
        self._waiting: list[tuple[_Prompt, asyncio.Future[str]]] = []
        self._worker: asyncio.Task[None] | None = None
        self._busy = threading.Lock()
        self._model: Any = None
        self._tokenizer: Any = None

    async def write(
        self,
        system: str,
        user: str,
        *,
        max_tokens: int = 256,
        opening: str = "",
        favoured: str = "",
    ) -> Answered[str]:
        """The reply starts with `opening`, and leans toward the words of `favoured`.

        The two keep a small model to the task, where instructions would not.
        """
        prompt = _Prompt(max_tokens, system, user, opening, favoured)
        key = digest("hf", self.name, prompt, FAVOUR)
        if (reply := self._cache.get(key)) is None:
            written: asyncio.Future[str] = asyncio.get_running_loop().create_future()
            self._waiting.append((prompt, written))
            if self._worker is None or self._worker.done():
                self._worker = asyncio.create_task(self._work())
            self._cache.put(key, reply := await written)
        return Answered(reply, reply, Usage())

    async def finish(self) -> None:
        """Nothing is ever left pending."""

    async def aclose(self) -> None:
        if self._worker:
            self._worker.cancel()

    async def _work(self) -> None:
        while self._waiting:
            # Prompts of like length share a batch, so that little of it is padding.
            self._waiting.sort(key=lambda item: (item[0].max_tokens, len(item[0].user)))
            limit = self._waiting[0][0].max_tokens
            batch = [item for item in self._waiting[:BATCH] if item[0].max_tokens == limit]
            del self._waiting[: len(batch)]
            try:
                replies = await in_thread(partial(self._generate, [item[0] for item in batch]))
            except Exception as error:
                for _, written in (*batch, *self._waiting):
                    if not written.done():
                        written.set_exception(error)
                self._waiting.clear()
                return
            for (_, written), reply in zip(batch, replies, strict=True):
                if not written.done():
                    written.set_result(reply)

    def _generate(self, prompts: list[_Prompt]) -> list[str]:
        with self._busy:
            if self._model is None:
                self._load()
            chat = not self._model.config.is_encoder_decoder
            inputs = self._tokenizer(
                [self._render(prompt.system, prompt.user) for prompt in prompts],
                return_tensors="pt",
                padding=True,
                padding_side="left" if chat else "right",
                truncation=not chat,
                max_length=None if chat else LONGEST_PROMPT,
                add_special_tokens=not (chat and self._tokenizer.chat_template),
            ).to(self._model.device)
            reply_start = inputs["input_ids"].shape[1] if chat else 1
            tokens = self._model.generate(
                **inputs,
                max_new_tokens=prompts[0].max_tokens,
                do_sample=False,
                pad_token_id=self._tokenizer.pad_token_id,
                logits_processor=[self._steering(prompts, reply_start)],
            )[:, reply_start:]
            written = int((tokens != self._tokenizer.pad_token_id).sum())
            self.usage += Usage(len(prompts), int(inputs["attention_mask"].sum()), written)
            replies = self._tokenizer.batch_decode(tokens, skip_special_tokens=True)
            return [reply.strip() for reply in replies]

    def _steering(self, prompts: list[_Prompt], reply_start: int) -> Callable[[Any, Any], Any]:
        def ids(text: str) -> list[int]:
            return list(self._tokenizer(text, add_special_tokens=False).input_ids)

        openings = [ids(prompt.opening) for prompt in prompts]
        favoured = [
            sorted(set(ids(f"{text} {text.lower()} {_GLUE}"))) if text else []
            for text in (prompt.favoured for prompt in prompts)
        ]

        def steer(tokens: Any, scores: Any) -> Any:
            step = tokens.shape[1] - reply_start
            for row, opening in enumerate(openings):
                if step < len(opening):
                    scores[row] = -math.inf
                    scores[row, opening[step]] = 0
                else:
                    scores[row, favoured[row]] += FAVOUR
            return scores

        return steer

    def _render(self, system: str, user: str) -> str:
        if self._model.config.is_encoder_decoder or not self._tokenizer.chat_template:
            return f"{system}\n\n{user}".strip()
        turns = [{"role": "system", "content": system}] if system else []
        turns.append({"role": "user", "content": user})
        template = self._tokenizer.apply_chat_template
        return str(template(turns, tokenize=False, add_generation_prompt=True))

    def _load(self) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        try:
            import torch
            import transformers
        except ImportError as error:
            raise MissingExtra(f"The model hf:{self.name}", "hf") from error

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        on_gpu = torch.cuda.is_available()
        # Without the processor's own instructions for it, bfloat16 is slower than float32.
        halved = torch.cuda.is_bf16_supported() if on_gpu else torch.cpu._is_avx512_bf16_supported()
        try:
            seq2seq = transformers.AutoConfig.from_pretrained(self.name).is_encoder_decoder
            auto = (
                transformers.AutoModelForSeq2SeqLM if seq2seq else transformers.AutoModelForCausalLM
            )
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(self.name)
            model = auto.from_pretrained(
                self.name, dtype=torch.bfloat16 if halved else torch.float32
            )
        except (OSError, ValueError) as error:
            cause = str(error).strip().splitlines()[0]
            raise ModelError(
                f"hf:{self.name} cannot be loaded: {cause} Name a text model on the Hugging Face "
                "Hub, or a folder that holds one. The first use needs the network."
            ) from error
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._model = model.to("cuda" if on_gpu else "cpu").eval()
