"""Learns a session's typical sizes, and how fast its context grows, from its requests and compactions."""

from msgspec.structs import replace

from advisor.pricing import priors
from advisor.session.history_records import Compaction
from advisor.session.meter.meter_reading import LearnedSizes
from advisor.usage import Tokens

_RECENT = 7
_AGREEING_PROMPTS = 2
_SMOOTHING = 0.02  # This weight makes an average follow roughly the last fifty requests.
_LARGEST_STEP = 20_000  # Growth is capped, because one huge tool result says little about the next.


class Learner:
    def __init__(self) -> None:
        self.learned = LearnedSizes()
        self.growth: float | None = None
        self.output: float | None = None
        self._replies_read: tuple[bool, ...] = ()

    @property
    def expects_suggestion(self) -> bool:
        """Whether all the latest prompts showed a prompt suggestion. A wrong yes would put the expiry too late."""
        return bool(self._replies_read) and all(self._replies_read)

    @property
    def rules_out_suggestion(self) -> bool:
        """Whether the latest prompts all showed that the client made no prompt suggestion."""
        return len(self._replies_read) == _AGREEING_PROMPTS and not any(self._replies_read)

    def warm_prompt(self, read_the_reply: bool) -> None:
        self._replies_read = (*self._replies_read, read_the_reply)[-_AGREEING_PROMPTS:]

    def first_request(self, tokens: Tokens, prompt_tokens: int) -> None:
        startup = max(tokens.context - prompt_tokens, tokens.context // 2)
        if startup <= priors.LARGEST_STARTUP:
            read = min(tokens.read, startup)
            self.learned = replace(self.learned, startup=startup, shared=read or None, cold_read=read)

    def step(self, growth: int, output: int, since_reset: int) -> None:
        # Re-reading files after a reset is priced separately, so those tokens are left out of the growth rate.
        reread = 0.0
        if since_reset < priors.REREAD_REQUESTS:
            reread = priors.REREAD / priors.REREAD_REQUESTS
        self.growth = _moving_average(self.growth, priors.GROWTH, min(growth, _LARGEST_STEP) - reread)
        self.output = _moving_average(self.output, priors.OUTPUT, min(output, _LARGEST_STEP))

    def prompt(self, extra: int) -> None:
        self.learned = replace(self.learned, prompt_extras=(*self.learned.prompt_extras, extra)[-_RECENT:])

    def cold_restart(self, tokens: Tokens) -> None:
        self.learned = replace(self.learned, cold_read=min(tokens.read, self.learned.startup or priors.STARTUP))

    def after_compaction(self, tokens: Tokens) -> None:
        learned = self.learned
        rebuild = max(0, tokens.context - (learned.startup or priors.STARTUP))
        self.learned = replace(
            learned, shared=tokens.read or learned.shared, rebuilds=(*learned.rebuilds, rebuild)[-_RECENT:]
        )

    def summaries(self, compactions: list[Compaction]) -> None:
        whole = [each for each in compactions[-_RECENT:] if each.before and not each.partial]
        logged = [(each.logged.tokens.output, each.before) for each in whole if each.logged]
        sizes = logged or [(each.summary_tokens, each.before) for each in whole if each.summary_tokens]
        ratios = tuple(size / priors.summary(before or 0) for size, before in sizes)
        self.learned = replace(self.learned, summary_ratios=ratios)

    def auto_compacted_at(self, context: int | None) -> None:
        self.learned = replace(self.learned, auto_compacted_at=context)


def _moving_average(average: float | None, prior: float, seen: float) -> float:
    start = prior if average is None else average
    return start + _SMOOTHING * (seen - start)
