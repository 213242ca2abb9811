"""Paired contrasts over many pairs. Pairs share dilemmas, so the same swaps of labels serve them all."""

from typing import Any

import numpy as np

from steer.stats.resampling import Floats, estimates, ratio
from steer.stats.significance import permutation_p, wilcoxon_p


class AcrossPairs:
    """The mean of a contrast over points, built up a few points at a time so that memory does not grow with them."""

    def __init__(self) -> None:
        self._observed: list[float] = []
        self._sums: dict[str, Any] = {}
        self._no_room = 0

    def add(self, eligible: Any, room: Any, first: Floats, second: Floats, swapped: Floats) -> None:
        """Draws of the two sides and the swapped effects, with points on the other axes.

        A point counts if it is `eligible`, and if both its bases leave `room` to steer.
        """
        self._no_room += int(np.sum(eligible & ~room))
        chosen = eligible & room & ~np.isnan(second[0] - first[0])
        self._observed += (second[0] - first[0])[chosen].tolist()
        for name, values in {"first": first, "second": second, "swapped": swapped}.items():
            picked = values[:, chosen]
            self._sums[name] = self._sums.get(name, 0) + np.stack([np.nansum(picked, 1), (~np.isnan(picked)).sum(1)])

    def row(self, first: str, second: str) -> dict[str, Any]:
        means = {name: ratio(*sums) for name, sums in self._sums.items()}
        columns = estimates(
            **{first: means["first"], second: means["second"], "effect": means["second"] - means["first"]}
        )
        return {
            "points": len(self._observed),
            "no_room": self._no_room,
            **columns,
            "p": float(permutation_p(means["swapped"])),
            "p_textbook": wilcoxon_p(np.array(self._observed)),
        }
