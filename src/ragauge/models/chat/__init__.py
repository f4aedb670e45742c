"""One client for every provider's chat models: cached, retried, budgeted and batch-aware."""

from ragauge.models.chat.client import Answered, ChatClient
from ragauge.models.chat.failures import Pending, ReplyFailed, TooLong
from ragauge.models.chat.options import LlmOptions

__all__ = ["Answered", "ChatClient", "LlmOptions", "Pending", "ReplyFailed", "TooLong"]
