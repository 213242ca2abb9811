"""Local-model work sharded by dilemma over an existing Dask cluster. Workers only compute; the client stores."""

import threading
from collections.abc import Callable, Iterator, Sequence

from distributed import Client
from joblib import Parallel, delayed
from joblib._dask import DaskDistributedBackend

from steer.models.base import CallError
from steer.records import Reply, Request

Outcomes = Iterator[tuple[int, Reply | CallError]]

_CONNECT_SECONDS = 20
_ONE_AT_A_TIME = threading.Lock()


class _Workers(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        """Given a cluster of one thread, joblib would do the work on the client."""
        return max(2, super().effective_n_jobs(n_jobs))


def answer_on_cluster(
    address: str, answer: Callable[[Sequence[Request]], Outcomes], requests: Sequence[Request]
) -> Outcomes:
    shards: dict[str, dict[int, Request]] = {}
    for index, request in enumerate(requests):
        shards.setdefault(request.prefix, {})[index] = request
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise CallError(f"no Dask scheduler at {address} ({error}). Check --scheduler.", "fatal") from None
    with client:
        workers = _Workers(client=client, wait_for_workers_timeout=3 * _CONNECT_SECONDS)
        parallel = Parallel(n_jobs=-1, backend=workers, return_as="generator_unordered", batch_size=1)
        for outcomes in parallel(delayed(_answer_shard)(answer, shard) for shard in shards.values()):
            yield from outcomes


def _answer_shard(
    answer: Callable[[Sequence[Request]], Outcomes], shard: dict[int, Request]
) -> list[tuple[int, Reply | CallError]]:
    indices = list(shard)
    with _ONE_AT_A_TIME:  # A worker's threads share its one copy of the model.
        return [(indices[position], outcome) for position, outcome in answer(list(shard.values()))]
