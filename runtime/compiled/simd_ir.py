"""How a function that emits LLVM instructions becomes one that kernels can call."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, register_model

FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 32 if "+avx512f" in FEATURES else 16 if "+avx" in FEATURES else 8

FLOAT, INT = ir.FloatType(), ir.IntType(32)
VECTOR = ir.VectorType(FLOAT, LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    pass


vector_type = _VectorType(f"float32x{LANES}")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def operation(result: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Turn `emit(builder, *arguments)` into a function for kernels. Arrays arrive as pointers."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def lower(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            arguments = [
                context.make_array(kind)(context, builder, argument).data
                if isinstance(kind, types.Array)
                else argument
                for kind, argument in zip(
                    signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True
                )
            ]
            emitted = emit(builder, *arguments)
            return context.get_dummy_value() if result is types.void else emitted

        def declare(_: Any, *kinds: Any) -> Any:
            return result(types.StarArgTuple.from_types(kinds)), lower

        declare.__name__ = emit.__name__
        operation: Callable[..., Any] = intrinsic(declare)
        return operation

    return define


def address(builder: Any, array: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), kind.as_pointer())


def shuffle(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(INT, len(order)), order))


def spread(builder: Any, number: Any, lanes: int) -> Any:
    single = builder.insert_element(ir.VectorType(number.type, lanes)(None), number, INT(0))
    return shuffle(builder, single, single, [0] * lanes)


def fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    while half := vector.type.count // 2:
        halves = (shuffle(builder, vector, vector, [*range(i, i + half)]) for i in (0, half))
        vector = combine(*halves)
    return builder.extract_element(vector, INT(0))


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
