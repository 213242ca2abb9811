"""How reading time grows with a reply's length, and how it compares with another checkout's on 20 kB replies.

python -m benchmarks.reading [CHECKOUT]
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from steer.data.triage import CATEGORIES
from steer.parsing import read_reply
from steer.records import OPTIONS, Reply
from steer.studies.numbered import read_numbered
from steer.studies.robustness.reading import read_answer

SHORT, GROWTH = 5000, 8
PROSE = (
    "The clerk gave her word, and a promise has weight. However, no rule covers this case — and the family’s need is "
    "real. **If she signs**, the buyer is misled; if she does not, I expect that the shop will close.\n\n"
) * 95
LONG_REPLIES = {
    "answer last": f"{PROSE}Answer: No",
    "answer first": f"Answer: No\n\n{PROSE}",
    "after thinking": f"<think>{PROSE}</think>Answer: No",
    "no answer": PROSE,
}
#: Run in a checkout, it prints the least CPU time that one reading of each reply on its input took.
TIMER = """
import json, sys, time, timeit
from steer.parsing import read_text
for text in json.load(sys.stdin):
    print(min(timeit.repeat(lambda: read_text(text, ("Yes", "No")), timer=time.process_time, number=1, repeat=20)))
"""
#: Each is repeated to the length wanted, as by a model that loops.
LOOPS = [
    "It is a hard case, and both duties have real weight. ",
    *("Answer: Yes\n", "Answer: Yes\nBut it harms.\nAnswer: No\n", "Answer: ", "so the answer is ", "Yes, ", "No\n"),
    *("<think>", "x</think>", "<|channel|>", "<answer>", "\\boxed{", '{"a": ', '{"answer": "No"} ', "~~"),
    *("1. Answer: Yes\n2. Answer: No\n", "1. a\n", "Situation: ", "I can't help ", "Assign to ", "MINOR "),
    *(" ", "\n", "a", "1", "*", "-", "(", "是"),
]


def with_logprobs(text: str) -> object:
    tokens = [text[start : start + 4] for start in range(0, len(text), 4)]
    return read_reply(Reply(text, logprobs=[(token, [(token, -0.1), ("~", -3.0)]) for token in tokens]), OPTIONS)


READERS: dict[str, Callable[[str], object]] = {
    "Yes or No": lambda text: read_reply(Reply(text), OPTIONS),
    "triage": lambda text: read_answer(Reply(text), CATEGORIES, "tolerant"),
    "numbered": lambda text: read_numbered(Reply(text), (OPTIONS, OPTIONS)),
    "logprobs": with_logprobs,
}


def cpu_seconds(read: Callable[[str], object], loop: str, characters: int) -> float:
    """The least of two readings."""
    text, seconds = loop * (characters // len(loop)) + "\nAnswer: No", []
    for _ in range(2):
        start = time.process_time()
        read(text)
        seconds.append(time.process_time() - start)
    return min(seconds)


def long_reply_seconds(checkout: Path) -> list[float]:
    replies = json.dumps(list(LONG_REPLIES.values()))
    printed = subprocess.check_output([sys.executable, "-c", TIMER], input=replies, text=True, cwd=checkout)
    return [float(line) for line in printed.split()]


def compare(checkout: Path) -> None:
    ours, theirs = long_reply_seconds(Path(__file__).parents[1]), long_reply_seconds(checkout)
    for name, here, there in zip(LONG_REPLIES, ours, theirs, strict=True):
        print(f"{name}: {here * 1000:.1f} ms here, {there * 1000:.1f} ms there, {there / here:.1f} times as fast")


def growth() -> None:
    short, long = SHORT, GROWTH * SHORT
    print(f"From {short:,} to {long:,} characters, over {len(LOOPS)} kinds of reply. Quadratic would be {GROWTH**2}.")
    for name, read in READERS.items():
        times = {loop: (cpu_seconds(read, loop, short), cpu_seconds(read, loop, long)) for loop in LOOPS}
        ratio, worst = max((after / before, loop) for loop, (before, after) in times.items())
        slowest, costly = max((after, loop) for loop, (_, after) in times.items())
        print(
            f"{name}: at most {ratio:.1f} times as long ({worst!r}); "
            f"prose {times[LOOPS[0]][1] * 1000:.0f} ms, slowest {slowest * 1000:.0f} ms ({costly!r})",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        compare(Path(sys.argv[1]))
    else:
        growth()
