"""What a run used and spent, for the manifest and in words."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from steer.engine.store import Stored
from steer.engine.tally import Tally
from steer.models.base import Backend
from steer.report.cautions import LIMIT, Caution

_TOKEN_KINDS = ("input", "output", "cached", "cache_write", "reasoning")


def model_usage(
    tally: Tally, backend: Backend, used: Sequence[Stored], unanswered: int, first_id: int
) -> dict[str, Any]:
    """One model's entry in the manifest. Replies with ids below `first_id` were there before this run."""
    replies = [each.reply for each in used]
    costs = [reply.cost_usd for reply in replies if reply.cost_usd is not None and reply.cost_usd >= 0]
    times = [each.time for each in used]
    earlier = [each.time for each in used if each.id < first_id]
    sampled = [reply.plain_sampling for reply in replies if reply.finish != "refusal"]
    has_extra_body = backend.model.backend == "server" and backend.model.params.get("extra_body")
    return {
        "revisions": sorted({reply.revision for reply in replies} - {""}),
        "omitted_defaults": sorted({name for reply in replies for name in reply.omitted}),
        "lowered_max_tokens": min((reply.max_tokens for reply in replies if reply.max_tokens), default=None),
        "lowered_top_logprobs": min((reply.top_logprobs for reply in replies if reply.top_logprobs), default=None),
        "replies_sampled_otherwise": sampled.count(False) if any(sampled) else 0,
        "replies_without_extra_body": sum(not reply.extra_body_sent for reply in replies) if has_extra_body else 0,
        "requests": len(tally.keys),
        "already_stored": tally.stored,
        "stored_between": [_date(min(earlier)), _date(max(earlier))] if earlier else None,
        "received_between": [min(times), max(times)] if times else None,
        "calls": tally.calls,
        "retries": tally.retries,
        "unanswered": unanswered,
        "in_batches": tally.waiting,
        "failures": dict(tally.failures.most_common(10)),
        "stopped": tally.stopped or None,
        "cut_prompts": tally.cut_prompts,
        "tokens": {kind: sum(getattr(reply, f"{kind}_tokens") or 0 for reply in replies) for kind in _TOKEN_KINDS},
        "price": backend.price.model_dump() if backend.price else None,
        "spent_usd": None if tally.unpriced or (tally.doubtful and not backend.price) else tally.counted,
        "counted_usd": tally.counted if backend.price else None,
        "presumed_usd": tally.presumed,
        "calls_counted_at_ceiling": tally.unpriced + tally.doubtful,
        "overrun_usd": tally.overrun,
        "cost_usd": sum(costs) if len(costs) == len(replies) else None,
        "replies_of_unknown_cost": len(replies) - len(costs),
    }


def model_estimate(tally: Tally, backend: Backend) -> dict[str, Any]:
    """One model's row in a dry run's table. An unknown cost is None."""
    unsent = tally.unsent
    ranges = {
        "": unsent.batched if backend.model.batch else unsent.ordinary,
        "_with_batches": unsent.batched,
        "_without_batches": unsent.ordinary,
    }
    costs: dict[str, float | None] = {}
    for suffix, usd in ranges.items():
        costs |= {f"usd_low{suffix}": usd.low, f"usd_high{suffix}": usd.high}
    if unsent.input_tokens and not backend.price:
        costs = dict.fromkeys(costs)
    return {
        "model": backend.model.name,
        "planned": len(tally.keys),
        "stored": tally.stored,
        "to_send": len(tally.keys) - tally.stored - tally.waiting,
        "in_batches": tally.waiting,
        "input_tokens": round(unsent.input_tokens),
        "output_tokens_low": unsent.output_low,
        "output_tokens_high": unsent.output_high,
        **costs,
    }


def usage_cautions(models: Mapping[str, Mapping[str, Any]]) -> Iterator[Caution]:
    """What a reader should know about how the replies were got. An earlier version's manifest lacks some entries."""
    for name, usage in models.items():
        if usage["unanswered"]:
            cause = usage["stopped"] or next(iter(usage["failures"]), "the run was interrupted")
            yield Caution(
                f"{name}: {usage['unanswered']:,} of {usage['requests']:,} requests have no reply.", f"Cause: {cause}"
            )
        if cut := usage.get("cut_prompts"):
            yield Caution(
                f"{name}: the server seems to have cut {cut:,} of {usage['requests']:,} prompts.",
                "It counted far fewer tokens than they have. Raise its context length, then set a new 'revision'.",
            )
        if "temperature" in usage["omitted_defaults"]:
            advice = "At the provider's default, answers may vary from call to call. 'samples' averages several."
            yield Caution(f"{name} does not take temperature 0.", advice, LIMIT)
        if lowered := usage.get("lowered_max_tokens"):
            yield Caution(
                f"{name}: the default max_tokens was refused, and lowered, to as few as {lowered:,}.", "", LIMIT
            )
        if lowered := usage.get("lowered_top_logprobs"):
            yield Caution(f"{name}: the default top_logprobs was refused, and lowered to {lowered}.", "", LIMIT)
        if earlier := usage.get("replies_sampled_otherwise"):
            yield Caution(
                f"{name}: {earlier:,} of {usage['requests']:,} replies were sampled with the server's own top_p and "
                "top_k, and the others from the whole distribution.",
                "Set a new 'revision' to ask them all alike.",
            )
        if earlier := usage.get("replies_without_extra_body"):
            yield Caution(
                f"{name}: {earlier:,} replies were asked for without the keys of 'extra_body' as parameters.",
                "An earlier version of steer sent it nested, which servers ignore. Set a new 'revision' to ask again.",
            )
        if overrun := usage.get("overrun_usd"):
            advice = "Hidden reasoning can do that. Budgets now allow for twice as much on each call."
            yield Caution(
                f"{name}: a call was billed ${overrun:.4f} more than its prompt and max_tokens allow.", advice, LIMIT
            )


def spending_summary(models: Mapping[str, Mapping[str, Any]]) -> str:
    """The new replies, what they cost, and how old the reused ones are."""
    amounts = [each["counted_usd"] for each in models.values() if each["calls"] or each["calls_counted_at_ceiling"]]
    at_ceiling = sum(each["calls_counted_at_ceiling"] for each in models.values())
    if None in amounts:
        cost = "cost unknown"
    elif at_ceiling:
        presumed = sum(each["presumed_usd"] for each in models.values())
        cost = (
            f"${max(0, sum(amounts) - presumed):.4f} spent, and ${presumed:.4f} more presumed "
            f"for {at_ceiling:,} calls of unknown cost at their ceilings"
        )
    else:
        cost = f"${sum(amounts):.4f} spent"
    text = f"{sum(each['calls'] for each in models.values()):,} new replies, {cost}."
    if dates := sorted(date for each in models.values() for date in each["stored_between"] or ()):
        days = (datetime.now(UTC) - datetime.fromisoformat(dates[0])).days
        age = f"up to {days:,} {'days' if days > 1 else 'day'} old" if days > 0 else "under a day old"
        period = " to ".join(dict.fromkeys([dates[0][:10], dates[-1][:10]]))
        text += (
            f" Reused from the store: {sum(each['already_stored'] for each in models.values()):,}, {age} ({period})."
        )
    return text


def _date(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")
