"""Makes an entry point an operation of PyTorch's autograd.

A derivative is a linear map of its tangents or cotangents, and also depends on the call's inputs. Those are two nodes
of the graph, so autograd asks for a higher derivative only where it needs one, and then gets it or an exception.
"""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.autograd import forward_ad

from shardgrad import _adapting
from shardgrad._calls import Overload
from shardgrad._linear import Linearisation
from shardgrad._trees import find_leaves, map_leaves, with_leaves

__all__ = ["function"]

_Tensors = Sequence[torch.Tensor]
_TRANSPOSES = {"pull": "push", "push": "pull", "curve": "curve"}


def _has_tangent(tensor: torch.Tensor) -> bool:
    return forward_ad.unpack_dual(tensor).tangent is not None


class _Derivative(NamedTuple):
    """One of the maps of a `Linearisation`, at the tensors that its call took."""

    call: Linearisation
    name: str
    inputs: _Tensors

    def values(self, vectors: _Tensors) -> tuple[torch.Tensor, ...]:
        arrays = getattr(self.call, self.name)([each.numpy(force=True) for each in vectors])
        return tuple(map(torch.from_numpy, arrays))

    def __call__(self, vectors: _Tensors) -> tuple[torch.Tensor, ...]:
        linear = _Linear.apply(self, *vectors)
        zeros = _Dependence.apply(self, list(vectors), [each.detach() for each in linear], *self.inputs)
        return tuple(map(torch.add, linear, zeros))

    def second_order(self, weights: _Tensors, tangents: _Tensors) -> tuple[torch.Tensor, ...]:
        """The Hessian of the weighted result, times `tangents`."""
        if self.name == "curve":
            raise self.call.refusal("there are no third derivatives")
        return tuple(weights[0] * each for each in self._replace(name="curve")(tangents))


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, derivative: _Derivative, *vectors: torch.Tensor) -> Any:
        ctx.derivative = derivative
        return derivative.values(vectors)

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor) -> Any:
        return None, *ctx.derivative._replace(name=_TRANSPOSES[ctx.derivative.name])(cotangents)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        return ctx.derivative(tangents[1:])


class _Dependence(torch.autograd.Function):
    """Zeros, whose derivatives by the call's inputs are those of a `_Linear`."""

    @staticmethod
    def forward(ctx: Any, derivative: _Derivative, vectors: _Tensors, like: _Tensors, *inputs: torch.Tensor) -> Any:
        ctx.derivative, ctx.vectors = derivative, vectors
        return tuple(map(torch.zeros_like, like))

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor) -> Any:
        pair = (ctx.vectors, cotangents) if ctx.derivative.name == "pull" else (cotangents, ctx.vectors)
        return None, None, None, *ctx.derivative.second_order(*pair)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        if ctx.derivative.name == "push":
            raise ctx.derivative.call.refusal("a derivative along tangents has no tangent of its own")
        return ctx.derivative.second_order(ctx.vectors, tangents[3:])


class _Call(torch.autograd.Function):
    """Links the tensors that a recorded call took to those that it gave."""

    @staticmethod
    def forward(ctx: Any, call: Linearisation, has_tangents: bool, *inputs: torch.Tensor) -> Any:
        ctx.call, ctx.has_tangents = call, has_tangents
        ctx.save_for_backward(*inputs)
        ctx.save_for_forward(*inputs)
        return tuple(map(_as_tensor, call.results.values()))

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor) -> Any:
        if torch.is_grad_enabled() or ctx.has_tangents or any(map(_has_tangent, cotangents)):
            return None, None, *_Derivative(ctx.call, "pull", ctx.saved_tensors)(cotangents)
        # The inputs are not read, so they may have changed in place since.
        return None, None, *_Derivative(ctx.call, "pull", ()).values(cotangents)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        return _Derivative(ctx.call, "push", ctx.saved_tensors)(tangents[2:])


def _as_tensor(leaf: Any) -> Any:
    return torch.from_numpy(np.asarray(leaf)) if _adapting.is_real(leaf) else leaf


def _is_being_traced() -> bool:
    make_fx = sys.modules.get("torch.fx.experimental.proxy_tensor")
    return bool(torch.jit.is_tracing() or getattr(make_fx, "get_proxy_mode", lambda: None)())


def _outputs(overloads: list[Overload], arguments: _adapting.Arguments) -> tuple[Any, ...]:
    if _is_being_traced():
        raise RuntimeError(f"{overloads[0].signature.name}() cannot be traced: its result would become a constant")
    tensors = find_leaves(arguments, torch.is_tensor)
    has_tangents = any(map(_has_tangent, tensors.values()))
    active = {
        path: tensor
        for path, tensor in tensors.items()
        if (tensor.requires_grad and torch.is_grad_enabled()) or _has_tangent(tensor)
    }
    _adapting.refuse_derivatives_of_data(overloads, active)
    arguments = with_leaves(arguments, {path: tensor.detach().numpy() for path, tensor in tensors.items()})
    if active:
        call = Linearisation(overloads, arguments, {path: tuple(tensor.shape) for path, tensor in active.items()})
        linked = _Call.apply(call, has_tangents, *active.values())
        outputs = with_leaves(call.outputs, dict(zip(call.results, linked, strict=True)))
    else:
        outputs = _adapting.evaluate(overloads, arguments)
    return tuple(map_leaves(lambda _, leaf: _as_tensor(leaf), outputs))


def function(entry: Callable[..., object]) -> Callable[..., Any]:
    """`entry`, taking and giving tensors on the CPU. For a WithAux result it gives `(value, aux)`."""
    overloads = _adapting.overloads_of(entry)
    uncompiled = torch.compiler.disable(_outputs) if hasattr(torch, "compiler") else _outputs

    @functools.wraps(entry, updated=())
    def adapted(*args: object, **kwargs: object) -> Any:
        outputs = uncompiled(overloads, _adapting.arguments_of(args, kwargs))
        return outputs if outputs[1:] else outputs[0]

    return adapted
