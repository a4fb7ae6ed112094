"""A call as operations of PyTorch's autograd, which torch.func can transform too.

A derivative is a linear map of its tangents or cotangents, and also depends on the call's inputs. Those are two nodes
of the graph, so autograd asks for a higher derivative only where it needs one, and then gets it or an exception.
"""

import enum
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch.autograd import forward_ad
from torch.utils import _pytree

from shardgrad import _adapting, _linear
from shardgrad._calls import Overload
from shardgrad._linear import Linearisation
from shardgrad._tensors import as_argument, as_tensor, device_of
from shardgrad._trees import Path, find_leaves, map_leaves, with_leaves

_Tensors = Sequence[torch.Tensor]


def is_transformed() -> bool:
    """Under torch.func, a tensor does not tell whether it has a derivative."""
    return bool(torch._C._are_functorch_transforms_active())


def _has_tangent(tensor: torch.Tensor) -> bool:
    return forward_ad.unpack_dual(tensor).tangent is not None


class _Invocation:
    """One call of the adapted function. Under `vmap` it is recorded once for each item, and a ticket tells which."""

    def __init__(
        self,
        overloads: list[Overload],
        arguments: _adapting.Arguments,
        operands: dict[Path, torch.Tensor],
        device: torch.device,
    ) -> None:
        self.overloads, self.arguments, self.paths, self.device = (
            overloads,
            with_leaves(arguments, dict.fromkeys(operands)),
            list(operands),
            device,
        )
        may_move = {path: x for path, x in operands.items() if x.is_floating_point() or x.is_complex()}
        self.inputs = {path: tuple(x.shape) for path, x in may_move.items() if not _adapting.is_data(overloads, path)}
        self.input_devices = [operands[path].device for path in self.inputs]
        self.gives_integers = is_transformed()  # as tensors, since they may differ within a batch
        self.recordings: list[Linearisation] = []
        self.outputs: list[Path] = []

    def is_output(self, leaf: object) -> bool:
        return _adapting.is_real(leaf) or (self.gives_integers and not isinstance(leaf, str | enum.Enum | None))

    def record(self, operands: _Tensors) -> tuple[torch.Tensor, ...]:
        arguments = with_leaves(self.arguments, dict(zip(self.paths, map(as_argument, operands), strict=True)))
        self.recordings.append(recording := Linearisation(self.overloads, arguments, self.inputs))
        first, last = (
            find_leaves(x.outputs, lambda leaf: not self.is_output(leaf)) for x in (self.recordings[0], recording)
        )
        outputs = find_leaves(recording.outputs, self.is_output)
        self.outputs = self.outputs or list(outputs)
        if first != last or self.outputs != list(outputs):
            raise ValueError(
                f"{self.overloads[0].signature.name}(): the results of a batch differ in more than numbers"
            )
        return torch.tensor(len(self.recordings) - 1), *(as_tensor(x, self.device) for x in outputs.values())

    def among_inputs(self, items: Sequence[Any]) -> list[Any]:
        return [item for path, item in zip(self.paths, items, strict=True) if path in self.inputs]

    def among_results(self, items: Sequence[Any]) -> list[Any]:
        return [item for path, item in zip(self.outputs, items, strict=True) if path in self.recordings[0].results]


class _Derivative(NamedTuple):
    """One of the maps of a `Linearisation`, at the tensors that its call took."""

    invocation: _Invocation
    name: str
    ticket: torch.Tensor
    inputs: _Tensors

    @torch.compiler.disable  # A backward pass may run within a compiled function.
    def values(self, vectors: _Tensors) -> tuple[torch.Tensor, ...]:
        recording = self.invocation.recordings[int(self.ticket)]
        arrays = getattr(recording, self.name)([each.numpy(force=True) for each in vectors])
        devices = [self.invocation.device] * len(arrays) if self.name == "push" else self.invocation.input_devices
        return tuple(map(as_tensor, arrays, devices))

    def __call__(self, vectors: _Tensors) -> tuple[torch.Tensor, ...]:
        linear = _Linear.apply(self, *vectors)
        zeros = _Dependence.apply(self, list(vectors), [each.detach() for each in linear], *self.inputs)
        return tuple(map(torch.add, linear, zeros))

    def second_order(self, weights: _Tensors, tangents: _Tensors) -> tuple[torch.Tensor, ...]:
        """The Hessian of the weighted result, times `tangents`."""
        if self.name == "curve":
            raise _linear.beyond(self.invocation.overloads[0], self.name)
        return tuple(weights[0] * each for each in self._replace(name="curve")(tangents))


class _Function(torch.autograd.Function):
    @classmethod
    def vmap(cls, info: Any, axes: Any, *operands: Any) -> Any:
        """One item after another."""
        leaves, structure = _pytree.tree_flatten(operands)
        pairs = list(zip(leaves, _pytree.tree_leaves(axes), strict=True))
        if info.batch_size == 0:
            raise ValueError("shardgrad cannot map over an empty batch")
        items = ([x if axis is None else x.select(axis, k) for x, axis in pairs] for k in range(info.batch_size))
        results = [cls.apply(*_pytree.tree_unflatten(item, structure)) for item in items]
        return tuple(map(torch.stack, zip(*results, strict=True))), (0,) * len(results[0])


class _Linear(_Function):
    @staticmethod
    def forward(derivative: _Derivative, *vectors: torch.Tensor) -> Any:
        return derivative.values(vectors)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.derivative = inputs[0]

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor) -> Any:
        return None, *ctx.derivative._replace(name=_linear.TRANSPOSES[ctx.derivative.name])(cotangents)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        return ctx.derivative(tangents[1:])


class _Dependence(_Function):
    """Zeros, whose derivatives by the call's inputs are those of a `_Linear`."""

    @staticmethod
    def forward(derivative: _Derivative, vectors: _Tensors, like: _Tensors, *inputs: torch.Tensor) -> Any:
        return tuple(map(torch.zeros_like, like))

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.derivative, ctx.vectors = inputs[:2]

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor) -> Any:
        pair = (ctx.vectors, cotangents) if ctx.derivative.name == "pull" else (cotangents, ctx.vectors)
        return None, None, None, *ctx.derivative.second_order(*pair)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        if ctx.derivative.name == "push":
            reason = "a derivative along tangents has no tangent of its own"
            raise _linear.refusal(ctx.derivative.invocation.overloads[0], reason)
        return ctx.derivative.second_order(ctx.vectors, tangents[3:])


def _or_zeros(given: Sequence[Any], specs: Sequence[tuple[Any, ...]]) -> list[torch.Tensor]:
    return [
        torch.zeros(shape, dtype=dtype, device=device) if x is None else x
        for x, (shape, dtype, device) in zip(given, specs, strict=True)
    ]


class _Call(_Function):
    """Gives a ticket, and then the outputs."""

    @staticmethod
    def forward(invocation: _Invocation, has_tangents: bool, *operands: torch.Tensor) -> Any:
        return invocation.record(operands)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.invocation, ctx.has_tangents, *operands = inputs
        ctx.ticket, results = output[0], ctx.invocation.among_results(output[1:])
        moving = ctx.invocation.among_inputs(operands)
        ctx.input_specs, ctx.result_specs = ([(x.shape, x.dtype, x.device) for x in each] for each in (moving, results))
        ctx.mark_non_differentiable(*(x for x in output if not any(x is result for result in results)))
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*moving)
        ctx.save_for_forward(*moving)

    @staticmethod
    def backward(ctx: Any, _: None, *given: torch.Tensor | None) -> Any:
        invocation = ctx.invocation
        wanted = [path for path, is_needed in zip(invocation.paths, ctx.needs_input_grad[2:], strict=True) if is_needed]
        _adapting.refuse_derivatives_of_data(invocation.overloads, wanted)
        cotangents = _or_zeros(invocation.among_results(given), ctx.result_specs)
        if torch.is_grad_enabled() or ctx.has_tangents or is_transformed() or any(map(_has_tangent, cotangents)):
            found = _Derivative(invocation, "pull", ctx.ticket, ctx.saved_tensors)(cotangents)
        else:  # The inputs are not read, so they may have changed in place since.
            found = _Linear.apply(_Derivative(invocation, "pull", ctx.ticket, ()), *cotangents)
        return None, None, *map(dict(zip(invocation.inputs, found, strict=True)).get, invocation.paths)

    @staticmethod
    def jvp(ctx: Any, *given: Any) -> Any:
        invocation = ctx.invocation
        moving = [path for path, tangent in zip(invocation.paths, given[2:], strict=True) if tangent is not None]
        _adapting.refuse_derivatives_of_data(invocation.overloads, moving)
        tangents = _or_zeros(invocation.among_inputs(given[2:]), ctx.input_specs)
        found = _Derivative(invocation, "push", ctx.ticket, ctx.saved_tensors)(tangents)
        return None, *map(dict(zip(invocation.recordings[0].results, found, strict=True)).get, invocation.outputs)


def outputs_of(overloads: list[Overload], arguments: _adapting.Arguments) -> tuple[Any, ...]:
    operands = tensors = find_leaves(arguments, torch.is_tensor)
    device, has_tangents = device_of(tensors.values()), False
    if not is_transformed():
        has_tangents = any(map(_has_tangent, tensors.values()))
        operands = {
            path: x for path, x in tensors.items() if (x.requires_grad and torch.is_grad_enabled()) or _has_tangent(x)
        }
        _adapting.refuse_derivatives_of_data(overloads, operands)
        arguments = with_leaves(
            arguments, {path: as_argument(x) for path, x in tensors.items() if path not in operands}
        )
    if not operands:
        outputs = _adapting.evaluate(overloads, arguments)
        return tuple(map_leaves(lambda _, x: as_tensor(x, device) if _adapting.is_real(x) else x, outputs))
    invocation = _Invocation(overloads, arguments, operands, device)
    _, *found = _Call.apply(invocation, has_tangents, *operands.values())
    return tuple(with_leaves(invocation.recordings[0].outputs, dict(zip(invocation.outputs, found, strict=True))))
