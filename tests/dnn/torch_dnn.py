#!/usr/bin/env python3
"""Every layer and its gradients against PyTorch, on a GPU.

PyTorch computes in float64 by its own kernels, without cuDNN. The argument is the path of
libccuda.so; by default it is ../lib/libccuda.so from this file. The work is spread over processes,
since cuDNN compiles many of its engines at their first use.
"""

import ctypes
import itertools
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from ctypes import byref, c_bool, c_double, c_int, c_size_t, c_uint64
from functools import partial
from pathlib import Path

import torch
import torch.nn.functional as F

LIBRARY = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[1] / "lib/libccuda.so"
# In the order of ccu_dtype, with the error allowed as a share of a result's largest element.
TYPES = {torch.float32: 2e-5, torch.float64: 1e-12, torch.float16: 2e-3, torch.bfloat16: 1.6e-2}
IMAGES = (4, 32, 18, 22)
Sizes = c_size_t * 3


def struct(name, **fields):
    return type(name, (ctypes.Structure,), {"_fields_": tuple(fields.items())})


Error = struct("Error", status=c_int, code=c_int, message=ctypes.c_char_p)
View = struct("View", address=c_size_t, len=c_size_t, buffer=c_uint64)
Shape = struct("Shape", layout=c_int, rank=c_size_t, dims=c_size_t * 5)
Tensor = struct("Tensor", data=View, dtype=c_int, shape=Shape)
Vector = struct("Vector", data=View, dtype=c_int, len=c_size_t, stride=c_size_t)
Pool = struct("Pool", pooling=c_int, window=Sizes, padding=Sizes, stride=Sizes)
Conv = struct(
    "Conv",
    **dict.fromkeys(("padding", "stride", "dilation"), Sizes),
    groups=c_size_t,
    flags=c_bool * 2,
    rest=c_size_t * 2,
)
Norm = struct("Norm", training=c_bool, vectors=Vector * 6, epsilon=c_double, momentum=c_double)


class Ccuda:
    """Calls ccuda on PyTorch's tensors, of one type and layout, and compares what it wrote."""

    def __init__(self, dtype, channels_last):
        self.dtype, self.channels_last = dtype, channels_last
        self.wide = torch.float64 if dtype == torch.float64 else torch.float32
        self.errors = []
        self.borrowed = {}
        self.library = ctypes.CDLL(str(LIBRARY))
        self.library.ccu_last_error.restype = ctypes.POINTER(Error)
        self.library.ccu_device_stream.restype = c_uint64
        self.library.ccu_dnn_mask_len.restype = c_size_t
        self.device = c_uint64()
        self.check(self.library.ccu_device_open(byref(self.device), None))
        self.stream = c_uint64(self.library.ccu_device_stream(self.device))

    def check(self, status):
        if status:
            raise RuntimeError(self.library.ccu_last_error().contents.message.decode())

    def view(self, tensor):
        if tensor.data_ptr() not in self.borrowed:
            view = View()
            place = map(c_size_t, (tensor.element_size(), tensor.data_ptr(), tensor.numel()))
            self.check(self.library.ccu_view_borrow(self.device, byref(view), *place, None))
            self.borrowed[tensor.data_ptr()] = view, tensor
        return self.borrowed[tensor.data_ptr()][0]

    def argument(self, value):
        if isinstance(value, float):
            return c_double(value)
        if not isinstance(value, torch.Tensor):
            return value
        if value.dtype == torch.int32:
            return self.view(value)
        dtype = 1 + list(TYPES).index(value.dtype)
        if value.dim() == 1:
            return Vector(self.view(value), dtype, len(value), 1)
        return Tensor(
            self.view(value), dtype, Shape(self.channels_last, value.dim(), (*value.shape,))
        )

    def __call__(self, name, *arguments):
        torch.cuda.synchronize()
        function = getattr(self.library, "ccu_dnn_" + name)
        self.check(function(self.stream, *map(self.argument, arguments)))
        self.check(self.library.ccu_stream_sync(self.stream))

    def random(self, shape, dtype=None):
        if not self.channels_last or len(shape) < 3:
            return torch.randn(shape, device="cuda").to(dtype or self.dtype)
        stored = torch.randn((shape[0], *shape[2:], shape[1]), device="cuda")
        return stored.to(self.dtype).movedim(-1, 1)

    def blank(self, like, dtype=None):
        return self.random(like.shape, dtype).fill_(torch.nan)

    def compare(self, ours, theirs):
        self.errors.append(((ours - theirs).abs().max() / theirs.abs().max()).item())

    def reference(self, function, *inputs):
        """Gives a blank y, a random dy, and a function that compares y and the gradients."""
        exact = [tensor.double().contiguous().detach().requires_grad_() for tensor in inputs]
        expected = function(*exact)
        y, dy = self.blank(expected), self.random(expected.shape)
        gradients = torch.autograd.grad(expected, exact, dy.double().contiguous())

        def compare(*ours):
            for mine, theirs in zip((y, *ours), (expected, *gradients), strict=False):
                self.compare(mine.reshape(theirs.shape), theirs)

        return y, dy, compare


def conv(ccu, x_shape, w_shape, padding, stride, dilation, groups):
    x, w, bias = ccu.random(x_shape), ccu.random(w_shape), ccu.random(w_shape[:1])
    function = (F.conv1d, F.conv2d, F.conv3d)[len(x_shape) - 3]
    function = partial(function, stride=stride, padding=padding, dilation=dilation, groups=groups)
    desc = byref(Conv(padding, stride, dilation, groups))
    y, dy, compare = ccu.reference(function, x, w)
    dx, dw = ccu.blank(x), ccu.blank(w)
    ccu("conv", y, x, w, Vector(), 0, desc)
    ccu("conv_backward_data", dx, dy, w, desc)
    ccu("conv_backward_filter", dw, dy, x, desc)
    compare(dx, dw)
    ccu("conv", y, x, w, bias, 1, desc)
    ccu.compare(y, function(x.double(), w.double(), bias.double()).relu())


def activations(ccu):
    for index, function in enumerate((F.relu, F.relu6, F.sigmoid, F.tanh, F.elu, F.silu), 1):
        x = ccu.random(IMAGES).mul_(3)
        y, dy, compare = ccu.reference(function, x)
        dx = ccu.blank(x)
        ccu("activate", y, x, index)
        ccu("activate_backward", dx, dy, x, index)
        compare(dx)


def pools(ccu):
    functions = F.max_pool2d, partial(F.avg_pool2d, count_include_pad=False), F.avg_pool2d
    for index, function in enumerate(functions):
        x = ccu.random(IMAGES)
        y, dy, compare = ccu.reference(partial(function, kernel_size=3, stride=2, padding=1), x)
        dx, desc = ccu.blank(x), byref(Pool(index, (3, 3), (1, 1), (2, 2)))
        ccu("pool", y, x, desc)
        ccu("pool_backward", dx, dy, y, x, desc)
        compare(dx)


def softmaxes(ccu):
    for name, shape in itertools.product(("softmax", "log_softmax"), (IMAGES, (64, 1000))):
        x = ccu.random(shape)
        y, dy, compare = ccu.reference(partial(getattr(F, name), dim=1), x)
        dx = ccu.blank(x)
        ccu(name, y, x)
        ccu(name + "_backward", dx, dy, y)
        compare(dx)


def batch_norm(ccu, training, shape=IMAGES):
    x = ccu.random(shape).add_(1)
    vectors = [ccu.random(shape[1:2], ccu.wide).abs_().add_(0.5) for _ in range(8)]
    running = [vector.double().clone() for vector in vectors[2:4]]
    y, dy, compare = ccu.reference(
        lambda x, scale, bias: F.batch_norm(x, *running, scale, bias, training), x, *vectors[:2]
    )
    dx, norm = ccu.blank(x), byref(Norm(training, (*map(ccu.argument, vectors[:6]),)))
    ccu("batch_norm", y, x, norm)
    ccu("batch_norm_backward", dx, *vectors[6:], dy, x, norm)
    compare(dx, *vectors[6:])
    for ours, theirs in zip(vectors[2:4], running, strict=True):
        ccu.compare(ours, theirs)


def dropout(ccu):
    """The masks differ from PyTorch's, so it is given ours."""
    x, dropper = ccu.random(IMAGES).abs_().add_(1), c_uint64()
    length = ccu.library.ccu_dnn_mask_len(ccu.argument(x).shape)
    mask, dropped = torch.empty(length, dtype=torch.int32, device="cuda"), ccu.blank(x)
    ccu("dropper_create", byref(dropper), 0.25, c_uint64(1))
    ccu("dropout", dropped, mask, x, dropper)
    y, dy, compare = ccu.reference(lambda x: x * (dropped != 0) / 0.75, x)
    y.copy_(dropped)
    dx = ccu.blank(x)
    ccu("dropout_backward", dx, dy, mask, dropper)
    compare(dx)


def arithmetic(ccu):
    a, b, y = ccu.random(IMAGES), ccu.random((1, IMAGES[1], 1, 1)), ccu.random(IMAGES)
    for index, function in enumerate((torch.add, torch.mul, torch.minimum, torch.maximum)):
        ccu("elementwise", y, index, 0.3, a, -1.7, b)
        ccu.compare(y, function(0.3 * a.double(), -1.7 * b.double()))
    ccu("scale", y, 0.3, a)
    ccu.compare(y, 0.3 * a.double())
    expected = y.double() + 1.7 * b.double()
    ccu("add", y, 1.7, b)
    ccu.compare(y, expected)


def reductions(ccu):
    norms = [partial(torch.linalg.vector_norm, ord=order) for order in (torch.inf, 1, 2)]
    functions = torch.sum, torch.prod, torch.amin, torch.amax, norms[0], torch.mean, *norms[1:]
    x = ccu.random(IMAGES)
    for index, function in enumerate(functions):
        expected = function(
            x.double(), dim=0 if function is torch.prod else (0, 2, 3), keepdim=True
        )
        y = ccu.blank(expected)
        ccu("reduce", y, index, x)
        ccu.compare(y, expected)


CASES = {
    "conv": (conv, IMAGES, (64, 32, 3, 3), (1, 1), (1, 1), (1, 1), 1),
    "conv, grouped": (conv, IMAGES, (24, 8, 3, 5), (2, 1), (2, 1), (1, 2), 4),
    "conv, 1D": (conv, (3, 5, 101), (7, 5, 4), (3,), (2,), (3,), 1),
    "conv, 3D": (conv, (2, 8, 7, 9, 10), (16, 8, 3, 2, 3), (1, 0, 1), (1, 2, 1), (1, 1, 1), 1),
    "activation": (activations,),
    "pooling": (pools,),
    "softmax": (softmaxes,),
    "norm, training": (batch_norm, True),
    "norm, wide": (batch_norm, True, (6, 264, 7, 9)),
    "norm, inference": (batch_norm, False),
    "dropout": (dropout,),
    "arithmetic": (arithmetic,),
    "reduction": (reductions,),
}


def run(case):
    """Gives whether it passed, and how many results it compared. The device stays open."""
    dtype, channels_last, name = case
    torch.manual_seed(0)
    torch.backends.cudnn.enabled = False
    ccu = Ccuda(dtype, channels_last)
    function, *arguments = CASES[name]
    title = f"{name:16} {dtype!s:15} {'NHWC' if channels_last else 'NCHW'}"
    try:
        function(ccu, *arguments)
    except RuntimeError as error:
        print(title, "FAILED:", error, flush=True)
        return False, 0
    passed = all(error <= TYPES[dtype] for error in ccu.errors)
    shown = [max(ccu.errors)] if passed else ccu.errors
    print(title, "passed" if passed else "FAILED", *(f"{error:.1e}" for error in shown), flush=True)
    return passed, len(ccu.errors)


def main():
    work = list(itertools.product(TYPES, (False, True), CASES))
    with ProcessPoolExecutor(8, multiprocessing.get_context("fork")) as pool:
        passed, counts = zip(*pool.map(run, work), strict=True)
    print(f"PyTorch {torch.__version__}, {sum(counts)} results compared")
    print(f"{sum(passed)} of {len(work)} cases passed")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
