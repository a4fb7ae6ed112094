"""A call as an operator in the graphs that torch.compile makes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from shardgrad import _adapting
from shardgrad._calls import Overload
from shardgrad._shapes import Spec
from shardgrad._sites import Site
from shardgrad._tensors import as_tensor, device_of
from shardgrad._trees import find_leaves, map_leaves, with_leaves

# A graph can hold only a site's position here. They hold no data, since the compiler makes tensors of all arrays.
_sites: list[Site] = []


@torch.library.custom_op("shardgrad::call", mutates_args=())
def _call(site: int, role: str, operands: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    arrays = _sites[site].run(role, [each.numpy(force=True) for each in operands])
    return [as_tensor(each, device_of(operands)).contiguous() for each in arrays]


@_call.register_fake
def _describe(site: int, role: str, operands: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    specs = _sites[site].gives(role)
    return [torch.empty(x.shape, dtype=getattr(torch, x.dtype.name), device=device_of(operands)) for x in specs]


class _Call(torch.autograd.Function):
    """After the outputs it gives the gradient, or else a ticket."""

    @staticmethod
    def forward(number: int, *operands: torch.Tensor) -> Any:
        return tuple(_call(number, "gradient" if _sites[number].is_scalar else "record", operands))

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.number, *operands = inputs
        site = _sites[ctx.number]
        ctx.mark_non_differentiable(*output[len(site.results) :])
        ctx.save_for_backward(*output[len(site.outputs) :], *([] if site.is_scalar else operands))

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *cotangents: torch.Tensor) -> Any:
        site = _sites[ctx.number]
        seeds = cotangents[: len(site.results)]
        if site.is_scalar:  # A value that does not reach the result adds nothing, even if its gradient is infinite.
            found = [torch.where(seeds[0] == 0, 0, seeds[0] * d) for d in ctx.saved_tensors]
        else:
            found = _call(ctx.number, "pull", [*ctx.saved_tensors, *seeds])
        return None, *map(dict(zip(site.inputs, found, strict=True)).get, site.operands)


def fits(template: object) -> bool:
    """Whether a graph can give such a result, in the form that a call outside one would."""
    return all(map(fits, template)) if isinstance(template, tuple) else isinstance(template, Spec) and template.is_real


def _as_constant(leaf: Any) -> Any:
    """The compiler then makes another graph for another value."""
    return float(leaf) if isinstance(leaf, torch.SymFloat) else int(leaf) if isinstance(leaf, torch.SymInt) else leaf


def outputs_of(overloads: list[Overload], arguments: _adapting.Arguments, template: tuple[Any, ...]) -> Any:
    arguments = map_leaves(lambda _, leaf: _as_constant(leaf), arguments)
    operands = find_leaves(arguments, torch.is_tensor)
    moving = [path for path, x in operands.items() if x.requires_grad and torch.is_grad_enabled()]
    _adapting.refuse_derivatives_of_data(overloads, moving)
    specs = {path: Spec(x.shape, np.dtype(str(x.dtype).removeprefix("torch."))) for path, x in operands.items()}
    _sites.append(site := Site(overloads, arguments, specs, template))
    number = len(_sites) - 1
    found = _Call.apply(number, *operands.values()) if moving else _call(number, "value", list(operands.values()))
    return with_leaves(template, dict(zip(site.outputs, found, strict=False)))
