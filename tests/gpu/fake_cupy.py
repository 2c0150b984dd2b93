"""As much of CuPy as the package and its tests use, on host memory and with two pretend GPUs.

Each call must also fit the signature of the installed CuPy's function of that name. It is stricter
than CuPy where that shows a fault: nothing moves between devices, host arrays are no operands, new
memory holds nonsense, and the page after each array cannot be touched.
"""

import ctypes
import inspect
import mmap
import operator
import re
import weakref
from functools import cache, partial, wraps
from types import SimpleNamespace

import cupy as real
import numpy as np

from tests.gpu.emulator import Program
from tests.gpu.variants import KERNELS

log = []  # ("upload" | "download" | "synchronize" | a kernel's name, device, stream)
_devices, _streams = [0], {0: [], 1: []}
_owners = {}  # The device of each allocation, by its first and last address.
_mprotect = ctypes.CDLL(None).mprotect


def _signature(function):
    try:
        return inspect.signature(function)
    except ValueError:
        # Cython puts it in the docstring, with C types.
        text = re.match(r"[\w.]+\((.*)\)", function.__doc__)[1].replace("\\", "")
        return inspect.signature(eval(f"lambda {re.sub(r'[a-z_]+ (?=[a-z_])', '', text)}: 0"))


def like(name):
    """Refuses what CuPy's function of this name would."""
    is_constructor = name.endswith(".__init__")
    signature = _signature(operator.attrgetter(name.removesuffix(".__init__"))(real))

    def decorate(function):
        @wraps(function)
        def checked(*arguments, **options):
            signature.bind(*arguments[is_constructor:], **options)
            return function(*arguments, **options)

        return checked

    return decorate


def _record(event):
    log.append((event, _devices[-1], get_current_stream()))


def _allocate(shape, dtype):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    room = -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, room + mmap.PAGESIZE), np.uint8)
    assert _mprotect(ctypes.c_void_p(pages.ctypes.data + room), mmap.PAGESIZE, 0) == 0
    pages[:room] = 0x7B
    _owners[bounds := (pages.ctypes.data, pages.ctypes.data + room)] = _devices[-1]
    weakref.finalize(pages, _owners.pop, bounds)
    return _view(np.ndarray(shape, dtype, pages, (room - size) // 16 * 16), _devices[-1])


def _view(values, device):
    array = object.__new__(ndarray)
    array._values, array._device = values, device
    return array


def _unwrapped(value):
    if isinstance(value, tuple):
        return tuple(map(_unwrapped, value))
    if isinstance(value, np.ndarray | list):
        raise TypeError(f"Unsupported type {type(value)}")
    if not isinstance(value, ndarray):
        return value
    assert value._device == _devices[-1], "the array is not on the current device"
    return value._values


def _wrapped(result, inputs):
    if isinstance(result, tuple):
        return tuple(_wrapped(part, inputs) for part in result)
    if result is None:
        return None
    if any(np.may_share_memory(result, x) for x in inputs if isinstance(x, np.ndarray)):
        return _view(result, _devices[-1])
    order = "F" if np.ndim(result) > 1 and np.isfortran(result) else "C"
    array = _allocate(result.size, result.dtype)
    array._values = array._values.reshape(result.shape, order=order)
    array._values[...] = result
    return array


def _through(function):
    def call(*arguments, **options):
        options = {name: _unwrapped(value) for name, value in options.items()}
        arguments = _unwrapped(arguments)
        with np.errstate(all="ignore"):
            return _wrapped(function(*arguments, **options), [*arguments, *options.values()])

    return call


class MemoryPointer:
    def __init__(self, array, offset=0):
        self._array, self._offset = array, offset
        self.ptr = array._values.ctypes.data + offset if array.size else 0
        self.device_id = array._device

    def __add__(self, offset):
        return MemoryPointer(self._array, self._offset + offset)


class ndarray:
    def __init__(self, shape, dtype, memptr, strides):
        self._values = np.ndarray(shape, dtype, memptr._array._values, memptr._offset, strides)
        self._device = memptr.device_id

    data = property(MemoryPointer)
    T = property(_through(np.transpose))

    def __getattr__(self, name):
        if name not in ("dtype", "nbytes", "ndim", "shape", "size", "strides"):
            raise AttributeError(name)
        return getattr(self._values, name)

    def __len__(self):
        return len(self._values)

    def __bool__(self):
        raise AssertionError("this would wait for the GPU")

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    @like("ndarray.__dlpack__")
    def __dlpack__(self, **options):
        return self

    def __dlpack_device__(self):
        return 2, self._device

    @property
    def __cuda_array_interface__(self):
        return self._values.__array_interface__ | {"data": (self.data.ptr, False)}


for _name in "astype fill ravel reshape sum".split():  # noqa: SIM905
    setattr(ndarray, _name, like(f"ndarray.{_name}")(_through(getattr(np.ndarray, _name))))
for _name in "getitem setitem add radd sub rsub mul rmul truediv rtruediv lt".split():  # noqa: SIM905
    setattr(ndarray, f"__{_name}__", _through(getattr(np.ndarray, f"__{_name}__")))
for _name in """amax arange ascontiguousarray broadcast_to clip copyto exp full log2 matmul minimum
        searchsorted sqrt unique where""".split():  # noqa: SIM905
    globals()[_name] = like(_name)(_through(getattr(np, _name)))


@like("empty")
def empty(shape, dtype):
    return _allocate(shape, dtype)


@like("asarray")
def asarray(value):
    if isinstance(value, np.ndarray):
        _record("upload")
        return _wrapped(value, [])
    interface = value.__cuda_array_interface__
    address = interface["data"][0]
    if not address:
        return _allocate(interface["shape"], interface["typestr"])
    assert _pointer_attributes(address).device == _devices[-1], "CuPy would copy it across"
    owner = SimpleNamespace(__array_interface__=interface | {"data": (address, False)}, keep=value)
    return _view(np.asarray(owner), _devices[-1])


@like("asnumpy")
def asnumpy(array):
    _record("download")
    return array._values.copy()


@like("from_dlpack")
def from_dlpack(value):
    array = value.__dlpack__(stream=get_current_stream().ptr or 1, max_version=(1, 0), copy=None)
    return _view(array._values, value.__dlpack_device__()[1])


@cache
def _program(code, options):
    return Program(code, options, KERNELS)


class RawModule:
    @like("RawModule.__init__")
    def __init__(self, code, *, options, name_expressions):
        assert type(options) is tuple
        self._program, self._names = _program(code, options), name_expressions

    @like("RawModule.get_function")
    def get_function(self, name):
        assert name in self._names

        @like("RawKernel.__call__")
        def kernel(_, grid, block, args):
            assert type(grid) is type(block) is tuple
            _record(name)
            values = [
                (_unwrapped(x).ctypes.data, x.dtype) if type(x) is ndarray else x for x in args
            ]
            self._program.launch(name, grid, block, values)

        return partial(kernel, None)


class Device:
    @like("cuda.Device.__init__")
    def __init__(self, device=None):
        self.id = _devices[-1] if device is None else device

    def __enter__(self):
        _devices.append(self.id)

    def __exit__(self, *error):
        _devices.pop()


class Stream:
    @like("cuda.Stream.__init__")
    def __init__(self, null=False, non_blocking=False):
        self.ptr = 0 if null else id(self)

    def __enter__(self):
        _streams[_devices[-1]].append(self)
        return self

    def __exit__(self, *error):
        _streams[_devices[-1]].pop()

    @like("cuda.Stream.synchronize")
    def synchronize(self):
        _record("synchronize")


_NULL = Stream(null=True)


@like("cuda.get_current_stream")
def get_current_stream():
    return (_streams[_devices[-1]] or [_NULL])[-1]


@like("cuda.runtime.pointerGetAttributes")
def _pointer_attributes(address):
    owners = list(_owners.items())
    return next(SimpleNamespace(device=d) for (low, high), d in owners if low <= address < high)


linalg = SimpleNamespace(norm=like("linalg.norm")(_through(np.linalg.norm)))
cuda = SimpleNamespace(
    Device=Device,
    Stream=Stream,
    get_current_stream=get_current_stream,
    runtime=SimpleNamespace(
        deviceSynchronize=like("cuda.runtime.deviceSynchronize")(lambda: _record("synchronize")),
        getDeviceCount=like("cuda.runtime.getDeviceCount")(lambda: 2),
        getDeviceProperties=like("cuda.runtime.getDeviceProperties")(
            lambda device: {"name": b"emulated GPU", "major": 9, "minor": 0}
        ),
        pointerGetAttributes=_pointer_attributes,
    ),
)
