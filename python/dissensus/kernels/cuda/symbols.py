"""Starts the kernel of leaders.cuh."""

from typing import Any

import numpy as np

from dissensus import _core
from dissensus.kernels.cuda.calls import Call, Sessions
from dissensus.kernels.cuda.launch import FLOAT_NAMES, cupy, launch

SESSION_BLOCK = 128  # As in leaders.cuh.


def symbolize(vectors: object, threshold: float, offsets: object, out: object) -> Any:
    with Call(out, vectors=vectors) as call:
        (rows,) = call.floats()
        _core.check_sessions(rows, offsets)
        *shape, dim = rows.shape
        sessions = Sessions.of(shape, offsets)
        output = call.output(shape, np.int32, [rows])
        size = rows.dtype.itemsize
        leaders = cupy.empty((sessions.total, 2), np.float64 if size == 8 else np.float32)
        launch(
            f"symbolize<{FLOAT_NAMES[size]}>",
            sessions.count * SESSION_BLOCK if sessions.total else 0,
            SESSION_BLOCK,
            *(rows, sessions.argument(), rows.strides[0] // size, rows.strides[-2] // size),
            *(dim, threshold, leaders, output),
        )
        return call.finish(output)
