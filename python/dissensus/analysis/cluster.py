"""Running parts on a Dask cluster."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from dissensus.analysis.parts import Map
from dissensus.errors import DissensusError, InputError, import_extra


@contextmanager
def cluster_map(address: str) -> Iterator[Map]:
    """Yield a `map` that runs on the cluster whose scheduler is at `address`."""
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler at {address}: {error}") from None
    logging.disable(logging.ERROR)  # Dask logs a traceback for each error that it then raises.
    try:
        with client:
            yield partial(_in_order, client)
    except (distributed.KilledWorker, distributed.CancelledError) as error:
        raise DissensusError(f"the cluster could not finish: {error}") from None
    finally:
        logging.disable(logging.NOTSET)


def _in_order(client: Any, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """Keeps a few tasks per worker thread in flight, so that results never pile up.

    Dask runs a task again if its worker dies, so each result arrives once.
    """
    pending: deque[Any] = deque()
    for index, item in enumerate(items):
        # A partial hides the item from Dask, which would take a tuple apart.
        pending.append(client.submit(partial(function, item), pure=False, priority=-index))
        while len(pending) > 3 * max(1, sum(client.nthreads().values())):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
