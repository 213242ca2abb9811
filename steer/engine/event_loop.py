"""Running all the senders side by side, and stopping them without losing a paid reply."""

import asyncio
import logging
import threading
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, suppress

from steer.engine.ledger import Ledger
from steer.engine.remote import Sender
from steer.engine.tally import Progress

log = logging.getLogger(__name__)

_GRACE_SECONDS = 5


def send_all(senders: Sequence[Sender], ledger: Ledger, progress: Progress) -> None:
    """Run the senders in a thread, so that this works inside a running event loop too.

    On an interruption, the requests in flight get a few seconds to arrive, or until a second Ctrl-C.
    """
    begun: Future[asyncio.Task[None]] = Future()
    done: Future[None] = Future()

    async def main() -> None:
        begun.set_result(asyncio.current_task())  # type: ignore[arg-type]
        async with AsyncExitStack() as stack:
            stack.enter_context(ledger.account.open())
            for sender in senders:  # Models share clients, so none is closed until all have finished.
                await stack.enter_async_context(sender.backend.connected())
            stack.callback(ledger.finish)
            async with asyncio.TaskGroup() as group:
                for sender in senders:
                    group.create_task(sender.run())

    def work() -> None:
        try:
            with suppress(asyncio.CancelledError):
                asyncio.run(main())
            done.set_result(None)
        except BaseException as error:
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            done.set_exception(error)

    try:
        threading.Thread(target=work, name="steer-requests", daemon=True).start()
        while not wait([done], timeout=1).done:  # On Windows an endless wait is deaf to Ctrl-C.
            pass
    except KeyboardInterrupt:
        progress.interrupted = True
        task = begun.result(_GRACE_SECONDS)
        with suppress(KeyboardInterrupt, RuntimeError):  # The loop may have closed just now.
            for sender in senders:
                task.get_loop().call_soon_threadsafe(sender.wind_down)
            log.warning("Interrupted. Waiting up to %d s for the requests in flight; Ctrl-C stops now.", _GRACE_SECONDS)
            wait([done], timeout=_GRACE_SECONDS)
        with suppress(RuntimeError):
            task.get_loop().call_soon_threadsafe(task.cancel)
    done.result()
