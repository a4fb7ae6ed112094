"""Makes an entry point a PyTorch function."""

from collections.abc import Callable
from typing import Any

import torch
from torch._C._dynamo.eval_frame import set_eval_frame
from torch._guards import detect_fake_mode
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import get_proxy_mode

from shardgrad import _adapting, _shapes, _torch_eager, _torch_graphs

__all__ = ["function"]


def function(entry: Callable[..., object]) -> Callable[..., Any]:
    """`entry`, taking and giving tensors. For a WithAux result it gives `(value, aux)`."""
    overloads = _adapting.overloads_of(entry)
    template = _shapes.from_types(overloads)
    # A compiler may order the calls of each rank's graph differently, so those stay outside.
    joins_graphs = _torch_graphs.fits(template) and not _adapting.ranks_call_together()

    @torch.compiler.disable
    def run(*args: object, **kwargs: object) -> Any:
        arguments = _adapting.arguments_of(args, kwargs)
        if template and joins_graphs and detect_fake_mode():
            outputs = _torch_graphs.outputs_of(overloads, arguments, template)
        elif torch.jit.is_tracing() or get_proxy_mode():
            raise RuntimeError(f"{overloads[0].signature.name}() cannot be traced: its result would become a constant")
        else:
            outputs = _torch_eager.outputs_of(overloads, arguments)
        return outputs if outputs[1:] else outputs[0]

    def run_in_graph(*args: object, **kwargs: object) -> Any:
        return run(*args, **kwargs)

    def adapted(*args: object, **kwargs: object) -> Any:
        # The graph's operator has only a backward pass. The compiler traces this test, and so guards its outcome.
        if joins_graphs and forward_ad._current_level < 0 and not _torch_eager.is_transformed():
            return run_in_graph(*args, **kwargs)
        if _torch_eager.is_transformed() and not torch.compiler.is_compiling():
            # After a break in its graph, the compiler makes zeros of func.vjp's pullback. This stops it until the
            # compiled function returns.
            set_eval_frame(None)
        return run(*args, **kwargs)

    torch.compiler.allow_in_graph(run_in_graph)
    return _adapting.Adapted(adapted, function, entry)
