"""Python's tuples, strings and lists, read and made inside kernels.

A case is a few hundred small objects, and a Python loop over them takes longer than matching them. So the
kernels at the border between cases and arrays call Python's stable C API. All such calls are in this file.

A kernel knows an object by its `id`, and follows two rules:

- It holds the GIL: it is compiled with `jit.object_kernel`.
- It owns no object. The caller keeps alive what it hands in, and what a kernel makes goes into a list,
  `made`, that the caller also hands in.

When a call fails, its exception is raised in the kernel's caller.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sortal.reasoners.jit import inlined, step

_OBJECT, _SIZE, _INT = ir.IntType(8).as_pointer(), ir.IntType(64), ir.IntType(32)
_FLOAT, _NOTHING = ir.DoubleType(), ir.VoidType()


def _api(name: str, result: Any, *parameters: Any) -> Any:
    """A function of the C API, for kernels to call. It fails by giving NULL or -1."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, parameters), name)
        given = zip(cgutils.unpack_tuple(builder, arguments[0]), parameters, strict=True)
        value = builder.call(function, [builder.inttoptr(v, p) if p is _OBJECT else v for v, p in given])
        if result is _NOTHING:
            return _SIZE(0)
        value = builder.ptrtoint(value, _SIZE) if result is _OBJECT else builder.sext(value, _SIZE)
        failed = builder.icmp_signed("==", value, _SIZE(0 if result is _OBJECT else -1))
        with cgutils.if_unlikely(builder, failed):
            context.call_conv.return_exc(builder)
        return value

    def signature(_: Any, *arguments: Any) -> Any:
        kinds = [types.float64 if parameter is _FLOAT else types.int64 for parameter in parameters]
        return types.int64(types.StarArgTuple.from_types(kinds)), emit

    signature.__name__ = name
    return intrinsic(signature)


length = _api("PyTuple_Size", _SIZE, _OBJECT)
item = _api("PyTuple_GetItem", _OBJECT, _OBJECT, _SIZE)
list_item = _api("PyList_GetItem", _OBJECT, _OBJECT, _SIZE)
append = _api("PyList_Append", _INT, _OBJECT, _OBJECT)
hash_of = _api("PyObject_Hash", _SIZE, _OBJECT)
is_subclass = _api("PyType_IsSubtype", _INT, _OBJECT, _OBJECT)
to_natural = _api("PyLong_AsLongLong", _SIZE, _OBJECT)
set_attribute = _api("PyObject_SetAttr", _INT, _OBJECT, _OBJECT, _OBJECT)

# These give a new reference, which must be released.
_type = _api("PyObject_Type", _OBJECT, _OBJECT)
_get = _api("PyObject_GetItem", _OBJECT, _OBJECT, _OBJECT)
_call = _api("PyObject_CallObject", _OBJECT, _OBJECT, _OBJECT)
_tuple = _api("PyTuple_New", _OBJECT, _SIZE)
_int = _api("PyLong_FromLongLong", _OBJECT, _SIZE)
_float = _api("PyFloat_FromDouble", _OBJECT, _FLOAT)
_bytes = _api("PyBytes_FromStringAndSize", _OBJECT, _OBJECT, _SIZE)

_retain = _api("Py_IncRef", _NOTHING, _OBJECT)
_release = _api("Py_DecRef", _NOTHING, _OBJECT)
_fill = _api("PyTuple_SetItem", _INT, _OBJECT, _SIZE, _OBJECT)  # It takes over a reference.
_contents = _api("PyBytes_AsString", _OBJECT, _OBJECT)
_copy = _api("memcpy", _OBJECT, _OBJECT, _OBJECT, _SIZE)


@inlined
def _kept(made: int, new: int) -> int:
    append(made, new)
    _release(new)
    return new


@step
def _packed(parts: Any) -> int:
    new = _tuple(len(parts))
    for at in range(len(parts)):
        _retain(parts[at])
        _fill(new, at, parts[at])
    return new


@inlined
def type_of(thing: int) -> int:
    kind = _type(thing)
    _release(kind)
    return kind


@inlined
def new_int(made: int, value: int) -> int:
    return _kept(made, _int(value))


@inlined
def new_float(made: int, value: float) -> int:
    return _kept(made, _float(value))


@inlined
def new_tuple(made: int, parts: Any) -> int:
    return _kept(made, _packed(parts))


@inlined
def new_bytes(made: int, array: Any) -> int:
    """A copy of a contiguous array."""
    return _kept(made, _bytes(array.ctypes.data, array.size * array.itemsize))


@step
def call(made: int, function: int, argument: int) -> int:
    arguments = _packed((argument,))
    result = _call(function, arguments)
    _release(arguments)
    return _kept(made, result)


@inlined
def look_up(dictionary: int, parts: Any, into: Any) -> None:
    """Copy into an array's first row the bytes that a dict has under the tuple of some objects."""
    key = _packed(parts)
    value = _get(dictionary, key)
    _copy(into.ctypes.data, _contents(value), into.itemsize)
    _release(key)
    _release(value)
