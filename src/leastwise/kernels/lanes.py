"""Vectors of floats for compiled code. LLVM turns them into AVX-512, AVX2 or NEON instructions, or into scalars."""

import operator
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.extending import intrinsic, models, overload, register_model

from leastwise.kernels.numba_internals import item_pointer, llvm_type

_FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
# Wider than the hardware, the running sums of a tile would no longer fit in registers.
WIDTH = 8 if "+avx512f" in _FEATURES else 4
# A loop with a single running sum waits on each addition, unless it carries two registers at once.
DOUBLE_WIDTH = 2 * WIDTH


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(name=f"leastwise.lanes{width}")
        self.width = width


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.DoubleType(), lanes.width))


def _constructors(width: int) -> tuple[Any, Any]:
    vector_type = ir.VectorType(ir.DoubleType(), width)

    @intrinsic
    def repeat(typing_context: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = ir.Constant(vector_type, None)
            for lane in range(width):
                vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(lane))
            return vector

        return Lanes(width)(types.float64), generate

    @intrinsic
    def load_from(typing_context: Any, block: Any, part: Any, row: Any, column: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer = item_pointer(context, builder, block, arguments[0], arguments[1:])
            return builder.load(builder.bitcast(pointer, vector_type.as_pointer()), align=8)

        return Lanes(width)(block, types.intp, types.intp, types.intp), generate

    return repeat, load_from


broadcast, load = _constructors(WIDTH)
broadcast_double, load_double = _constructors(DOUBLE_WIDTH)


@intrinsic
def fma(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c` with one rounding, on vectors or scalars. A CPU without the instruction calls the C library."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        name = f"llvm.fma.v{a.width}f64" if isinstance(a, Lanes) else "llvm.fma.f64"
        function = builder.module.declare_intrinsic(name, fnty=ir.FunctionType(kind, [kind] * 3))
        return builder.call(function, arguments)

    return a(a, a, a), generate


def _elementwise(combine: Any) -> Any:
    @intrinsic
    def operation(typing_context: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda context, builder, signature, arguments: combine(builder, *arguments)

    return operation


def _across(combine: Any) -> Any:
    @intrinsic
    def reduction(typing_context: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = [builder.extract_element(arguments[0], ir.IntType(32)(lane)) for lane in range(vector.width)]
            while (half := len(values) // 2) > 0:
                values = [combine(builder, a, b) for a, b in zip(values[:half], values[half:], strict=True)]
            return values[0]

        return types.float64(vector), generate

    return reduction


def _chooser(comparison: str) -> Any:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _define_operator(python_operator: Any, combine: Any) -> None:
    operation = _elementwise(combine)
    overload(python_operator)(lambda a, b: (lambda a, b: operation(a, b)) if isinstance(a, Lanes) else None)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
lesser = _elementwise(_chooser("<"))
greater = _elementwise(_chooser(">"))
total = _across(ir.IRBuilder.fadd)
least = _across(_chooser("<"))
greatest = _across(_chooser(">"))


@intrinsic
def opaque(typing_context: Any, index: Any) -> Any:
    """A loop's index, hidden from LLVM, which would otherwise unroll the loop and run out of registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        return builder.asm(ir.FunctionType(kind, [kind]), "", "=r,0", arguments, side_effect=False)

    return types.intp(types.intp), generate


@intrinsic
def read(typing_context: Any, address: Any, index: Any, number_class: Any) -> Any:
    """The number of the given NumPy type that lies `index` numbers after an address."""
    number = number_class.instance_type

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], llvm_type(context, number).as_pointer())
        return builder.load(builder.gep(pointer, [arguments[1]]), align=1)

    return number(types.intp, types.intp, number_class), generate


@intrinsic
def prefetch(typing_context: Any, address: Any) -> Any:
    """Start bringing an address into the cache, to be written."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], ir.IntType(8).as_pointer())
        whole = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, whole, whole, whole])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [pointer, whole(1), whole(3), whole(1)])

    return types.none(types.intp), generate
