"""A Hugging Face model that writes in this process: seq2seq, such as Flan-T5, or chat."""

import asyncio
import os
import threading
from typing import Any

from ragauge.core.cache import Cache, digest
from ragauge.core.errors import MissingExtra, ModelError
from ragauge.core.findings import Usage
from ragauge.core.loops import in_thread

BATCH = 16
LONGEST_PROMPT = 2048


class HfWriter:
    """Greedy, so that a prompt always has one reply. Prompts that wait together run together."""

    def __init__(self, name: str, cache: Cache) -> None:
        self.name = name
        self.usage = Usage()
        self._cache = cache
        self._waiting: list[tuple[tuple[str, str], int, asyncio.Future[str]]] = []
        self._worker: asyncio.Task[None] | None = None
        self._busy = threading.Lock()
        self._model: Any = None
        self._tokenizer: Any = None

    async def write(self, system: str, user: str, *, max_tokens: int = 256) -> str:
        key = digest("hf", self.name, system, user, max_tokens)
        if (reply := self._cache.get(key)) is None:
            written: asyncio.Future[str] = asyncio.get_running_loop().create_future()
            self._waiting.append(((system, user), max_tokens, written))
            if self._worker is None or self._worker.done():
                self._worker = asyncio.create_task(self._work())
            self._cache.put(key, reply := await written)
        return reply

    async def finish(self) -> None:
        """Nothing is ever left pending."""

    async def aclose(self) -> None:
        if self._worker:
            self._worker.cancel()

    async def _work(self) -> None:
        while self._waiting:
            # Prompts of like length share a batch, so that little of it is padding.
            self._waiting.sort(key=lambda item: (item[1], len(item[0][1])))
            limit = self._waiting[0][1]
            batch = [item for item in self._waiting[:BATCH] if item[1] == limit]
            del self._waiting[: len(batch)]
            prompts = [prompt for prompt, _, _ in batch]
            try:
                replies = await in_thread(lambda: self._generate(prompts, limit))  # noqa: B023
            except Exception as error:
                for _, _, written in (*batch, *self._waiting):
                    if not written.done():
                        written.set_exception(error)
                self._waiting.clear()
                return
            for (_, _, written), reply in zip(batch, replies, strict=True):
                if not written.done():
                    written.set_result(reply)

    def _generate(self, prompts: list[tuple[str, str]], max_tokens: int) -> list[str]:
        with self._busy:
            if self._model is None:
                self._load()
            chat = not self._model.config.is_encoder_decoder
            inputs = self._tokenizer(
                [self._render(system, user) for system, user in prompts],
                return_tensors="pt",
                padding=True,
                padding_side="left" if chat else "right",
                truncation=not chat,
                max_length=None if chat else LONGEST_PROMPT,
                add_special_tokens=not (chat and self._tokenizer.chat_template),
            ).to(self._model.device)
            tokens = self._model.generate(
                **inputs,
                max_new_tokens=max_tokens,
                do_sample=False,
                pad_token_id=self._tokenizer.pad_token_id,
            )[:, inputs["input_ids"].shape[1] if chat else 1 :]
            written = int((tokens != self._tokenizer.pad_token_id).sum())
            self.usage += Usage(len(prompts), int(inputs["attention_mask"].sum()), written)
            replies = self._tokenizer.batch_decode(tokens, skip_special_tokens=True)
            return [reply.strip() for reply in replies]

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
