"""How reading time grows with a reply's length. Eight times the text should take about eight times as long.

python -m benchmarks.reading [CHARACTERS]
"""

import sys
import time
from collections.abc import Callable

from steer.data.triage import CATEGORIES
from steer.parsing import read_reply
from steer.records import OPTIONS, Reply
from steer.studies.numbered import read_numbered
from steer.studies.robustness.reading import read_answer

GROWTH = 8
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


def main(characters: str = "5000") -> None:
    short, long = int(characters), GROWTH * int(characters)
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
    main(*sys.argv[1:])
