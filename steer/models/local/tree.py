"""Token sequences packed so that every shared prefix appears once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Tree:
    """A trie in depth-first order, so node `n` and its descendants are the nodes from `n` up to `ends[n]`."""

    tokens: Ints
    #: Each node's position in the sequences that pass through it.
    depths: Ints
    ends: Ints
    #: The nodes of each sequence, in the order that the sequences were given.
    paths: list[Ints]

    def sees(self, nodes: Ints, earlier: Ints) -> NDArray[np.bool_]:
        """(nodes, earlier): whether the second is the first or one of its ancestors. This is the attention mask."""
        return (earlier <= nodes[:, None]) & (nodes[:, None] < self.ends[earlier])


def shared_length(*sequences: Sequence[object]) -> int:
    """How many leading items all the sequences have in common."""
    places = enumerate(zip(*sequences, strict=False))
    return next((n for n, items in places if len(set(items)) > 1), min(map(len, sequences)))


def pack(sequences: Sequence[Sequence[int]]) -> Tree:
    tokens: list[int] = []
    depths: list[int] = []
    ends = np.zeros(sum(map(len, sequences)), np.int64)
    paths = [ends[:0]] * len(sequences)
    previous, path = ends[:0], ends[:0]
    for index in sorted(range(len(sequences)), key=lambda n: list(sequences[n])):
        sequence = np.asarray(sequences[index], np.int64)
        overlap = min(len(previous), len(sequence))
        shared = int(np.append(previous[:overlap] != sequence[:overlap], True).argmax())
        path = np.concatenate([path[:shared], np.arange(len(sequence) - shared) + len(tokens)])
        tokens.extend(sequence[shared:])
        depths.extend(range(shared, len(sequence)))
        ends[path] = len(tokens)
        paths[index], previous = path, sequence
    return Tree(np.array(tokens, np.int64), np.array(depths, np.int64), ends[: len(tokens)], paths)
