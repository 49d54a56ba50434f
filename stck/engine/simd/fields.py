"""How compiled code reads packed fields: `a[k]` is field k of a snapshot, or of several at once.

Fields are stored as a (groups, fields, snapshots) array, so that one field of consecutive snapshots
is one vector load. A view is a bare pointer: an array slice would cost a reference count.

So a view does not keep its array alive, and Numba frees an array right after its last mention. Take
the last view of an array inside a function that gets the array, whose caller then holds it.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from stck.engine.simd.lane_math import permute
from stck.engine.simd.lanes import Lanes


def fields_type(real: type) -> Any:
    return types.Array(from_dtype(real), 3, "C")


FIELDS = fields_type(np.float64)


class View(types.Type):
    """The fields of `lanes` consecutive snapshots. A known `width` lets LLVM unroll loops on it."""

    def __init__(self, width: int | None, lanes: int, real: type) -> None:
        self.width, self.lanes, self.real, self.number = width, lanes, real, from_dtype(real)
        self.element = self.number if lanes == 1 else Lanes(lanes, real)
        super().__init__(f"{type(self).__name__}{width}x{lanes}{self.number}")


class PermutedView(View):
    pass


@register_model(View)
@register_model(PermutedView)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, view: View) -> None:
        members = {
            "first": types.CPointer(view.number),
            "stride": types.intp,
            "width": types.intp,
        }
        if isinstance(view, PermutedView):
            members["order"] = view.element
        super().__init__(manager, view, list(members.items()))


def _make_view(context: Any, builder: ir.IRBuilder, kind: View, *members: ir.Value) -> ir.Value:
    struct = context.get_value_type(kind)
    first = builder.bitcast(members[0], struct.elements[0])
    return cgutils.make_anonymous_struct(builder, [first, *members[1:]], struct)


def _address(context: Any, builder: ir.IRBuilder, kind: View, view: Any, field: Any) -> ir.Value:
    first, stride, width = cgutils.unpack_tuple(builder, view, 3)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, field, width)
    pointer = builder.gep(first, [builder.mul(field, stride)])
    return builder.bitcast(pointer, context.get_value_type(kind.element).as_pointer())


def _size(kind: View) -> int:
    return np.dtype(kind.real).itemsize


def load_field(context: Any, builder: ir.IRBuilder, kind: View, view: Any, field: Any) -> ir.Value:
    value = builder.load(_address(context, builder, kind, view, field), align=_size(kind))
    if isinstance(kind, PermutedView):
        return permute(builder, value, builder.extract_value(view, 3))
    return value


def viewer(width: int | None, lanes: int, real: type = np.float64) -> Callable[..., Any]:
    """Return the compiled function `view(fields, group, snapshot)`."""
    kind, array_type = View(width, lanes, real), fields_type(real)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        array = context.make_array(array_type)(context, builder, values[0])
        groups, n_fields, stride = cgutils.unpack_tuple(builder, array.shape)
        group, snapshot = values[1:]
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, group, groups)
            last = builder.add(snapshot, snapshot.type(lanes - 1))
            cgutils.do_boundscheck(context, builder, last, stride)
        offset = builder.add(builder.mul(group, builder.mul(n_fields, stride)), snapshot)
        return _make_view(
            context, builder, kind, builder.gep(array.data, [offset]), stride, n_fields
        )

    @intrinsic
    def view(typing: Any, fields: Any, group: Any, snapshot: Any) -> Any:
        return kind(array_type, types.intp, types.intp), emit

    return view


@intrinsic
def permuted(typing: Any, view: View, order: Lanes) -> Any:
    """The view whose lane k shows the snapshot in lane order[k] of `view`."""
    kind = PermutedView(view.width, view.lanes, view.real)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        members = cgutils.unpack_tuple(builder, values[0], 3)
        return _make_view(context, builder, kind, *members, values[1])

    return kind(view, order), emit


@intrinsic
def scratch_like(typing: Any, view: View) -> Any:
    """A writable view of the same type, on the stack. Its width must be known."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        slots = cgutils.alloca_once(builder, context.get_value_type(view.element), size=view.width)
        sizes = map(cgutils.intp_t, (view.lanes, view.width))
        return _make_view(context, builder, view, slots, *sizes)

    return view(view), emit


@intrinsic(prefer_literal=True)
def part_of(typing: Any, view: View, start: Any, width: Any) -> Any:
    """The view of `width` fields from `start` on. The width is a constant."""
    kind = View(width.literal_value, view.lanes, view.real)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        first = _address(context, builder, view, *values[:2])
        return _make_view(
            context, builder, kind, first, builder.extract_value(values[0], 1), values[2]
        )

    return kind(view, types.intp, types.intp), emit


@intrinsic
def in_registers(typing: Any, view: View) -> Any:
    """The fields as a tuple, which no later store can change. A view of open width stays one."""
    if view.width is None:
        return view(view), lambda context, builder, signature, values: values[0]
    kind = types.UniTuple(view.element, view.width)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        fields = map(cgutils.intp_t, range(kind.count))
        loaded = [load_field(context, builder, view, values[0], field) for field in fields]
        return context.make_tuple(builder, kind, loaded)

    return kind(view), emit


@infer_global(operator.getitem)
class _GetTyping(AbstractTemplate):
    def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        view = arguments[0]
        return view.element(view, types.intp) if isinstance(view, View) else None


@infer_global(operator.setitem)
class _SetTyping(AbstractTemplate):
    def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        view = arguments[0]
        return types.none(view, types.intp, view.element) if isinstance(view, View) else None


@infer_global(len)
class _LengthTyping(AbstractTemplate):
    def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return types.intp(*arguments) if isinstance(arguments[0], View) else None


@lower_builtin(operator.getitem, View, types.Integer)
def _get(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    return load_field(context, builder, signature.args[0], *values)


@lower_builtin(operator.setitem, View, types.Integer, types.Any)
def _set(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    kind, (view, field, value) = signature.args[0], values
    builder.store(value, _address(context, builder, kind, view, field), align=_size(kind))
    return context.get_dummy_value()


@lower_builtin(len, View)
def _length(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    width = signature.args[0].width
    return builder.extract_value(values[0], 2) if width is None else cgutils.intp_t(width)
