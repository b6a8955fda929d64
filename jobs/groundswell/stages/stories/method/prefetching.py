"""Lets a compiled loop ask for memory before it needs it."""

from typing import Any

import numba
from numba.core.cgutils import int32_t, ir, voidptr_t  # type: ignore[attr-defined]
from numba.extending import intrinsic

from groundswell.compiling import inner

CACHE_LINE = 64


@inner
def prefetch(array: Any, start: Any, count: Any) -> None:
    """Has the processor fetch these items while it works on. A search spends much of its time waiting for memory."""
    for offset in range(start * array.itemsize, (start + count) * array.itemsize, CACHE_LINE):
        _prefetch(array, offset)  # type: ignore[call-arg]


@intrinsic
def _prefetch(_typing: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        start = builder.bitcast(context.make_array(array)(context, builder, values[0]).data, voidptr_t)
        # To be read, kept in every cache, and data.
        arguments = [builder.gep(start, [values[1]]), *map(int32_t, (0, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [start.type], kind), arguments)
        return context.get_dummy_value()

    return numba.void(array, offset), build
