"""Makes an entry point a JAX function. Its calls are ordered callbacks, so all ranks make them in one order."""

import dataclasses
import functools
import itertools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax._src import dispatch
from jax.experimental import io_callback

from shardgrad import _adapting, _kinds
from shardgrad._calls import Overload
from shardgrad._trees import Path, find_leaves, with_leaves

__all__ = ["function"]

# A compiled program can hold only arrays, so a forward sweep hands its reverse sweep a ticket for its recording. JAX
# never says that a reverse sweep will not come, so old recordings are dropped, and made again if it does.
_MOST_RECORDINGS = 64
_recordings: dict[int, _adapting.Recording] = {}
_tickets = itertools.count()
_TICKET = jax.ShapeDtypeStruct((2,), np.int32)  # the recording's number, and the version of the data

_registered: set[type] = set()


def _make_ordered_callbacks_synchronous() -> None:
    """A compiled function returns before it has run, when the script could refill its data or make another call.

    JAX has no public way to wait for just those that have callbacks, so this waits where it notes that one has begun.
    """
    token_set: Any = dispatch.RuntimeTokenSet
    note = token_set.set_token_result

    def note_and_wait(tokens: Any, effect: Any, token: Any) -> None:
        note(tokens, effect, token)
        try:
            token.block_until_ready()
        except Exception:
            tokens.clear()  # or each later call would fail with it
            raise

    token_set.set_token_result = note_and_wait


_make_ordered_callbacks_synchronous()


def _in_program_order(run: Callable[..., Any], results: Any, *operands: Any) -> Any:
    """Outside a compiled program it needs no callback, which JAX would compile, and keep with all its data."""
    probe = jax.lax.neg(np.float32(0))
    if not any(isinstance(each, jax.core.Tracer) for each in [probe, *jax.tree.leaves(operands)]):
        return jax.tree.map(jnp.asarray, run(*operands))
    dtypes = [jnp.result_type(each) for each in jax.tree.leaves(operands)]

    def checked(*given: Any) -> Any:
        if [each.dtype for each in jax.tree.leaves(given)] != dtypes:
            raise TypeError("JAX rounded a callback's arguments; turn on jax_enable_x64 for all threads")
        return run(*given)

    return io_callback(checked, results, *operands, ordered=True)


def _takes_or_gives_doubles(overload: Overload) -> bool:
    result = overload.signature.result
    assert result
    roots = [each.kind for each in overload.signature.parameters if each.is_differentiable]
    kinds = _kinds.kinds_within([result.parts()[0] if _has_aux(overload) else result, *roots])
    return any(isinstance(kind, _kinds.Number) and kind.dtype in (np.float64, np.complex128) for kind in kinds)


def _needs_x64(name: str) -> TypeError:
    return TypeError(
        f'{name}() has 64-bit numbers, which JAX would round; call jax.config.update("jax_enable_x64", True)'
    )


def _is_same(old: Any, new: Any) -> bool:
    pairs = zip(*(find_leaves(each, lambda _: True).values() for each in (old, new)), strict=True)
    return all(
        np.array_equal(a, b) or (_adapting.is_real(a) and np.array_equal(a, b, equal_nan=True)) for a, b in pairs
    )


def _register_structs(overload: Overload) -> None:
    """Lets `jit` and `grad` take the classes of structs. Integers, enums and strings are static."""
    roots = [overload.signature.result, *(each.kind for each in overload.signature.parameters)]
    for kind in _kinds.kinds_within(filter(None, roots)):
        if isinstance(kind, _kinds.Struct) and kind.cls not in _registered:
            _registered.add(kind.cls)
            static = [each.name for each in kind.fields if _is_static(each.kind)]
            jax.tree_util.register_dataclass(kind.cls, [f.name for f in kind.fields if f.name not in static], static)


def _is_static(kind: _kinds.Kind) -> bool:
    is_whole = isinstance(kind, _kinds.Number) and kind.dtype.kind not in "fc"
    return is_whole or isinstance(kind, _kinds.Text | _kinds.Enumeration)


def _fixed_shapes(kind: _kinds.Kind | None, name: str) -> Any:
    if kind and (dense := kind.dense()):
        return jax.ShapeDtypeStruct(dense[1], dense[0])
    if isinstance(kind, _kinds.Tuple) or (isinstance(kind, _kinds.Struct) and kind.is_result):
        return tuple(_fixed_shapes(part, name) for part in kind.parts())
    raise TypeError(f"JAX needs the shape of what {name}() returns before it runs; describe it with result=")


def _default_result(overloads: list[Overload]) -> Any:
    shapes = [_fixed_shapes(each.signature.result, each.signature.name) for each in overloads]
    return shapes[0] if all(each == shapes[0] for each in shapes) else _fixed_shapes(None, overloads[0].signature.name)


def _has_aux(overload: Overload) -> bool:
    return isinstance(overload.signature.result, _kinds.Struct) and overload.signature.result.is_result


def _spec(like: Any) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(like.shape, jax.dtypes.canonicalize_dtype(like.dtype))


def _is_zero(cotangent: Any) -> bool:
    return isinstance(cotangent, jax.custom_derivatives.SymbolicZero) or cotangent.dtype == jax.dtypes.float0


def _as_cotangents(gradients: list[Any], specs: list[jax.ShapeDtypeStruct]) -> list[Any]:
    """JAX's cotangent of a complex number is the conjugate of the gradient by its two parts."""
    return [np.asarray(gradient.conj(), spec.dtype) for gradient, spec in zip(gradients, specs, strict=True)]


@dataclasses.dataclass(eq=False)
class _Call:
    """One call in a trace. Only JAX's own arrays pass through JAX, so other data is neither traced nor copied."""

    overloads: list[Overload]
    arguments: _adapting.Arguments  # with None for each operand
    inputs: list[Path]
    outputs: dict[Path, jax.ShapeDtypeStruct]
    has_x64: bool
    # The data as the latest forward sweep saw it, in case that has to run again, and how often it has changed.
    _seen: _adapting.Arguments | None = None
    _version: int = 0

    def _filled(self, operands: list[Any], data: _adapting.Arguments | None = None) -> Any:
        return with_leaves(data or self.arguments, dict(zip(self.inputs, map(np.asarray, operands), strict=True)))

    def _arrays(self, outputs: tuple[Any, ...]) -> list[Any]:
        arrays = []
        for path, spec in self.outputs.items():
            exact = np.asarray(_adapting.follow(outputs, path))
            arrays.append(exact.astype(spec.dtype, copy=False))
            if not self.has_x64 and (
                exact.dtype in (np.float64, np.complex128) or (exact.dtype.kind in "iu" and (arrays[-1] != exact).any())
            ):
                raise _needs_x64(self.overloads[0].signature.name)
        return arrays

    def _record_again(self, operands: list[Any], version: int) -> _adapting.Recording:
        if version != self._version:
            raise RuntimeError(
                f"{self.overloads[0].signature.name}(): this backward pass has to repeat its forward pass, but the "
                "data has been refilled since; pass the data as JAX arrays"
            )
        return _adapting.Recording(self.overloads, self._filled(operands, self._seen))

    def plain(self, operands: list[Any]) -> Any:
        def run(operands: list[Any]) -> list[Any]:
            return self._arrays(_adapting.evaluate(self.overloads, self._filled(operands)))

        return _in_program_order(run, list(self.outputs.values()), operands)

    def _active(self, primals: list[Any]) -> dict[int, Any]:
        """The operands that have derivatives. Keys are static, so a reverse sweep can tell which they were."""
        active = {k: each.value for k, each in enumerate(primals) if each.perturbed}
        _adapting.refuse_derivatives_of_data(self.overloads, [self.inputs[k] for k in active])
        return active

    def _wanted(self, active: dict[int, Any]) -> tuple[_adapting.Shapes, list[jax.ShapeDtypeStruct]]:
        specs = [_spec(jax.typeof(operand)) for operand in active.values()]
        return {self.inputs[k]: spec.shape for k, spec in zip(active, specs, strict=True)}, specs

    def _in_order(self, gradients: dict[int, Any]) -> Any:
        return ([gradients.get(k) for k in range(len(self.inputs))],)

    def forward(self, primals: list[Any]) -> Any:
        def run(operands: list[Any]) -> tuple[list[Any], Any]:
            if self._seen is None or not _is_same(self._seen, self.arguments):
                self._seen, self._version = _adapting.snapshot(self.arguments), (self._version + 1) % 2**31
            ticket = next(_tickets) % 2**31
            _recordings[ticket] = _adapting.Recording(self.overloads, self._filled(operands))
            if len(_recordings) > _MOST_RECORDINGS:
                del _recordings[next(iter(_recordings))]
            return self._arrays(_recordings[ticket].outputs), np.array([ticket, self._version], np.int32)

        operands = [each.value for each in primals]
        active = self._active(primals)
        outputs, ticket = _in_program_order(run, (list(self.outputs.values()), _TICKET), operands)
        return outputs, (ticket, operands, active)

    def backward(self, saved: tuple[Any, list[Any], dict[int, Any]], cotangents: list[Any]) -> Any:
        ticket, operands, active = saved
        shapes, specs = self._wanted(active)
        paths = list(self.outputs)
        seeds = {k: each for k, each in enumerate(cotangents) if not _is_zero(each)}

        def run(ticket: Any, operands: list[Any], seeds: dict[int, Any]) -> list[Any]:
            number, version = np.asarray(ticket).tolist()
            recording = _recordings.pop(number, None) or self._record_again(operands, version)
            given = {paths[k]: np.asarray(seed).conj() for k, seed in seeds.items()}
            return _as_cotangents(recording.pull_back(given, shapes), specs)

        gradients = _in_program_order(run, specs, ticket, operands, seeds)
        return self._in_order(dict(zip(active, gradients, strict=True)))

    # For one real, the gradient is all that the reverse sweep needs. That saves a callback, which costs far more than
    # a small call does.
    def scalar_forward(self, primals: list[Any]) -> Any:
        active = self._active(primals)
        shapes, specs = self._wanted(active)

        def run(operands: list[Any]) -> tuple[list[Any], list[Any]]:
            gradient = _adapting.Gradient(self.overloads, self._filled(operands), shapes)
            return self._arrays(gradient.outputs), _as_cotangents(gradient.arrays, specs)

        operands = [each.value for each in primals]
        outputs, gradients = _in_program_order(run, (list(self.outputs.values()), specs), operands)
        return outputs, dict(zip(active, gradients, strict=True))

    def scalar_backward(self, gradients: dict[int, Any], cotangents: list[Any]) -> Any:
        seed = dict(zip(self.outputs, cotangents, strict=True)).get((0,))
        if seed is None or _is_zero(seed):
            return self._in_order({})
        # A value that does not reach the result adds nothing, even if its gradient is infinite.
        return self._in_order({k: jnp.where(seed == 0, 0, seed * d).astype(d.dtype) for k, d in gradients.items()})


def function(entry: Callable[..., object], result: Any = None) -> Callable[..., Any]:
    """`entry`, for use under `jit` and `grad`. For a WithAux result it gives `(value, aux)`.

    `result` is needed unless the C++ types fix the result's shape. It is a `jax.ShapeDtypeStruct`, or those nested as
    the result is, or a function of the arguments that returns either.
    """
    overloads = _adapting.overloads_of(entry)
    result = _default_result(overloads) if result is None else result
    for overload in overloads:
        _register_structs(overload)
    has_aux, is_scalar = _has_aux(overloads[0]), all(map(_adapting.is_scalar, overloads))
    needs_x64 = all(map(_takes_or_gives_doubles, overloads))

    @functools.wraps(entry, updated=())
    def adapted(*args: object, **kwargs: object) -> Any:
        has_x64 = jax.dtypes.canonicalize_dtype(np.float64) == np.float64
        if needs_x64 and not has_x64:
            raise _needs_x64(overloads[0].signature.name)
        described = result(*args, **kwargs) if callable(result) else result
        template = described if has_aux else (described,)
        outputs = {path: _spec(like) for path, like in find_leaves(template, lambda x: hasattr(x, "shape")).items()}
        arguments = _adapting.arguments_of(args, kwargs)
        operands = find_leaves(arguments, lambda leaf: isinstance(leaf, jax.Array))
        call = _Call(overloads, with_leaves(arguments, dict.fromkeys(operands)), list(operands), outputs, has_x64)

        operation = jax.custom_vjp(call.plain)
        sweeps = (call.scalar_forward, call.scalar_backward) if is_scalar else (call.forward, call.backward)
        operation.defvjp(*sweeps, symbolic_zeros=True)
        filled = with_leaves(template, dict(zip(outputs, operation(list(operands.values())), strict=True)))
        return filled if has_aux else filled[0]

    return adapted
