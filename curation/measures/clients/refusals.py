"""What an endpoint's error means. Services disagree on the status, so their words count too."""

import re
from dataclasses import dataclass

import openai

from curation.core.errors import InputError, MachineError
from curation.core.terminal import printable
from curation.measures.clients.exchange import NoReplyError

_LONGEST_WAIT = 120  # seconds; a limit that takes longer to pass is no limit per minute
_WRONG_KEY = re.compile(r"(?i)api.key.(not valid|invalid|expired)|(invalid|incorrect).(x-)?api.?key")
_NO_CREDIT = re.compile(r"(?i)credit balance|insufficient.(balance|credits|funds)|arrearage|billing.hard.limit")
_DAILY = re.compile(r"(?i)per.?day")
_DELAY_IN_WORDS = re.compile(r'(?i)(?:"retryDelay":\s*"|(?:try again|retry) (?:in|after) )((?:[\d.]+ ?(?:ms|[hms]))+)')
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_REFUSED_FIELD = {
    "max_tokens": "--option max_tokens=null --option max_completion_tokens=4000",
    "temperature": "--option temperature=null",
}


class BusyError(NoReplyError):
    """A limit or a fault of the server, which is worth waiting out."""

    def __init__(self, message: str, *, delay: float | None = None, is_limit: bool = False) -> None:
        super().__init__(message, passing=True)
        self.delay, self.is_limit = delay, is_limit  # `delay` is in seconds, where the service states one


class QuotaError(BusyError):
    """`insufficient_quota`: no credit at OpenAI, and a passing limit at DashScope."""


@dataclass(frozen=True)
class Refusals:
    host: str
    key_variable: str
    key: str

    def meaning(self, error: openai.APIStatusError) -> Exception:
        status, words, message = error.status_code, error.response.text, self._message(error)
        if status == 401 or (status in (400, 403) and _WRONG_KEY.search(words)):
            return InputError(f"{message}. Put a valid key in the environment variable {self.key_variable}.")
        if status == 402 or (status < 500 and _NO_CREDIT.search(words)):
            return no_credit(message)
        if error.code in ("unsupported_parameter", "unsupported_value") and error.param in _REFUSED_FIELD:
            return InputError(f"{message}. Add {_REFUSED_FIELD[error.param]}.")
        if status < 400 or status in (404, 405):
            return InputError(f"{message}. Check the model's name, and the endpoint, which mostly ends in /v1.")
        delay = _stated_delay(error)
        if status == 429:
            if _DAILY.search(words) or (delay or 0) > _LONGEST_WAIT:
                return MachineError(f"{message}. This limit does not pass soon. Run again later; replies are kept.")
            kind = QuotaError if error.code == "insufficient_quota" and delay is None else BusyError
            return kind(message, delay=delay, is_limit=True)
        if status in (408, 409) or status >= 500:
            return BusyError(message, delay=delay and min(delay, _LONGEST_WAIT))
        if status == 403:  # gateways say this of one flagged request too, which must not bar the rest
            message += f" (or the key in {self.key_variable} may not use this model)"
        return NoReplyError(message, passing=False)

    def _message(self, error: openai.APIStatusError) -> str:
        body = error.body[0] if isinstance(error.body, list) and error.body else error.body  # Gemini sends a list
        body = body.get("error", body) if isinstance(body, dict) else body
        said = str(body.get("message", body) if isinstance(body, dict) else body)
        said = said.replace(self.key, "***") if self.key else said
        return f"{self.host} answered {error.status_code}: {printable(said)[:300].rstrip('.')}"


def no_credit(message: str) -> InputError:
    return InputError(f"{message}. Add credit and run again; finished requests are kept.")


def _stated_delay(error: openai.APIStatusError) -> float | None:
    headers = error.response.headers
    in_words = _DELAY_IN_WORDS.search(error.response.text)
    statements = [
        f"{headers.get('retry-after-ms')}ms",
        f"{headers.get('retry-after')}s",
        in_words[1] if in_words else "",
        *(
            headers.get(f"x-ratelimit-reset-{unit}", "")
            for unit in ("requests", "tokens")
            if headers.get(f"x-ratelimit-remaining-{unit}") == "0"
        ),
    ]
    for statement in statements:
        if parts := re.findall(r"(\d+(?:\.\d+)?) ?(ms|[hms])", statement):
            return sum(float(number) * _SECONDS[unit] for number, unit in parts)
    return None
