"""Makes an entry point an operation of PyTorch's autograd."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from shardgrad import _adapting
from shardgrad._calls import Overload
from shardgrad._trees import Path, find_leaves, map_leaves, with_leaves

__all__ = ["function"]


class _Shardgrad(torch.autograd.Function):
    """Links the tensors that a recorded call took to those that it gave."""

    @staticmethod
    def forward(ctx: Any, recording: _adapting.Recording, paths: list[Path], *inputs: torch.Tensor) -> Any:
        outputs = find_leaves(recording.outputs[:1], _adapting.is_real)
        ctx.recording, ctx.outputs = recording, list(outputs)
        ctx.shapes = {path: tuple(tensor.shape) for path, tensor in zip(paths, inputs, strict=True)}
        return tuple(_as_tensor(array) for array in outputs.values())

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *cotangents: torch.Tensor) -> Any:
        given = {path: tensor.numpy(force=True) for path, tensor in zip(ctx.outputs, cotangents, strict=True)}
        return None, None, *map(torch.from_numpy, ctx.recording.pull_back(given, ctx.shapes))


def _as_tensor(leaf: Any) -> Any:
    return torch.from_numpy(np.asarray(leaf)) if _adapting.is_real(leaf) else leaf


def _outputs(overloads: list[Overload], arguments: _adapting.Arguments) -> tuple[Any, ...]:
    tensors = find_leaves(arguments, torch.is_tensor)
    active = {path: tensor for path, tensor in tensors.items() if tensor.requires_grad and torch.is_grad_enabled()}
    _adapting.refuse_derivatives_of_data(overloads, active)
    arguments = with_leaves(arguments, {path: tensor.detach().numpy() for path, tensor in tensors.items()})
    if active:
        recording = _adapting.Recording(overloads, arguments)
        linked = _Shardgrad.apply(recording, list(active), *active.values())
        paths = find_leaves(recording.outputs[:1], _adapting.is_real)
        outputs = with_leaves(recording.outputs, dict(zip(paths, linked, strict=True)))
    else:
        outputs = _adapting.evaluate(overloads, arguments)
    return tuple(map_leaves(lambda _, leaf: _as_tensor(leaf), outputs))


def function(entry: Callable[..., object]) -> Callable[..., Any]:
    """`entry`, taking and giving tensors on the CPU. For a WithAux result it gives `(value, aux)`."""
    overloads = _adapting.overloads_of(entry)

    @functools.wraps(entry, updated=())
    def adapted(*args: object, **kwargs: object) -> Any:
        outputs = _outputs(overloads, _adapting.arguments_of(args, kwargs))
        return outputs if outputs[1:] else outputs[0]

    return adapted
