"""One JAX primitive for all the roles of a site, with rules that lead from each role to others."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax._src import callback, dispatch, effects, util, xla_bridge
from jax._src.core import abstract_token, jaxprs_in_params
from jax._src.interpreters import partial_eval
from jax.extend import core
from jax.interpreters import ad, batching, mlir

from shardgrad import _adapting, _linear, _xla
from shardgrad._shapes import Spec
from shardgrad._sites import TRANSPOSES, Site
from shardgrad._trees import find_leaves


class _InOrder(core.Effect):
    """Calls run in the program's order, none is dropped, and the program ends before it returns."""


_IN_ORDER = _InOrder()
for _allowed in (
    effects.lowerable_effects,
    effects.control_flow_allowed_effects,
    effects.custom_derivatives_allowed_effects,
    effects.remat_allowed_effects,
    effects.ordered_effects,
):
    _allowed.add_type(_InOrder)

# A compiled function would return before it has run, when the script could refill its data. JAX reads this setting only
# as it starts. Failing that, the effect does the waiting, at the cost of a slow dispatch.
_IS_SYNCHRONOUS = not xla_bridge.backends_are_initialized()
if _IS_SYNCHRONOUS:
    jax.config.update("jax_cpu_enable_async_dispatch", False)


def _wait_for_calls_in_order() -> None:
    """JAX has no public way to wait for just those programs, so this waits where it notes that one has begun."""
    token_set: Any = dispatch.RuntimeTokenSet
    note = token_set.set_token_result

    def note_and_wait(tokens: Any, effect: Any, token: Any) -> None:
        note(tokens, effect, token)
        try:
            if effect is _IN_ORDER:
                token.block_until_ready()
        except Exception:
            tokens.clear()  # or each later call would fail with it
            raise

    token_set.set_token_result = note_and_wait


_wait_for_calls_in_order()


def _may_be_refilled(site: Site) -> bool:
    return bool(find_leaves(site.constants, _xla.may_change))


def is_ordered(site: Site) -> bool:
    runs_at_once = _IS_SYNCHRONOUS and jax.default_backend() == "cpu"
    return _adapting.ranks_call_together() or (not runs_at_once and _may_be_refilled(site))


# ---- A product that is zero where either factor is, so that an infinite slope of an unused value adds nothing.

_times = core.Primitive("shardgrad_times")
_times.def_impl(lambda a, b: jnp.where((a == 0) | (b == 0), 0, a * b))
_times.def_abstract_eval(lambda a, b: jax.core.ShapedArray(a.shape, a.dtype))
mlir.register_lowering(_times, mlir.lower_fun(_times.impl, multiple_results=False))
ad.defbilinear(_times, lambda d, a, b: _times.bind(d, b), lambda d, a, b: _times.bind(a, d))


def _batch_times(operands: Sequence[Any], axes: Sequence[int | None]) -> Any:
    size = next(x.shape[axis] for x, axis in zip(operands, axes, strict=True) if axis is not None)
    return _times.bind(*(batching.bdim_at_front(x, axis, size) for x, axis in zip(operands, axes, strict=True))), 0


batching.primitive_batchers[_times] = _batch_times

# ---- The call.

_call = core.Primitive("shardgrad")
_call.multiple_results = True
dispatch.prim_requires_devices_during_lowering.add(_call)


def call(site: Site, role: str, operands: Sequence[Any]) -> list[Any]:
    return list(_call.bind(*operands, site=site, role=role, is_ordered=is_ordered(site)))


def _run_now(*operands: Any, site: Site, role: str, is_ordered: bool) -> list[Any]:
    return [jnp.asarray(each) for each in site.run(role, [np.asarray(each) for each in operands])]


def _describe(*operands: Any, site: Site, role: str, is_ordered: bool) -> Any:
    return [jax.core.ShapedArray(x.shape, x.dtype) for x in site.gives(role)], {_IN_ORDER} if is_ordered else set()


@functools.cache
def _target() -> str:
    jax.ffi.register_ffi_target("shardgrad", jax.ffi.pycapsule(_xla.handler(jax.ffi.include_dir())), platform="cpu")
    return "shardgrad"


def _lower(context: Any, *operands: Any, site: Site, role: str, is_ordered: bool) -> Any:
    _linear.require(site.overloads, role)
    plan = _xla.Plan(site, role, [Spec(x.shape, x.dtype) for x in context.avals_in])
    context.module_context.add_keepalive(plan)
    lower = functools.partial(jax.ffi.ffi_lowering(_target(), has_side_effect=is_ordered), plan=np.int64(plan.address))
    if not is_ordered:
        return lower(context, *operands)
    with_token = context.replace(
        avals_in=[*context.avals_in, abstract_token], avals_out=[*context.avals_out, abstract_token]
    )
    *results, token = lower(with_token, *operands, context.tokens_in.get(_IN_ORDER))
    context.set_tokens_out(context.tokens_in.update_tokens(mlir.TokenSet({_IN_ORDER: token})))
    return results


def _lower_for_accelerator(context: Any, *operands: Any, site: Site, role: str, is_ordered: bool) -> Any:
    """JAX brings the operands to the host."""
    _linear.require(site.overloads, role)
    results, token, _ = callback.emit_python_callback(
        context,
        lambda *given: tuple(site.run(role, [np.asarray(each) for each in given])),
        context.tokens_in.get(_IN_ORDER) if is_ordered else None,
        list(operands),
        context.avals_in,
        context.avals_out,
        has_side_effect=is_ordered,
        returns_token=is_ordered,
    )
    if is_ordered:
        context.set_tokens_out(context.tokens_in.update_tokens(mlir.TokenSet({_IN_ORDER: token})))
    return results


def _batch(operands: Sequence[Any], axes: Sequence[int | None], **parameters: Any) -> Any:
    batched = {k: jnp.moveaxis(operands[k], axis, 0) for k, axis in enumerate(axes) if axis is not None}
    results = jax.lax.map(
        lambda one: _call.bind(*(one.get(k, x) for k, x in enumerate(operands)), **parameters), batched
    )
    return results, [0] * len(results)


def _zero_like(x: Any) -> Any:
    return ad.Zero(jax.typeof(x).to_tangent_aval())


def _slope(site: Site, gradient: Sequence[Any], tangents: Sequence[Any]) -> Any:
    (value,) = site.results.values()
    terms: dict[bool, list[Any]] = {False: [], True: []}
    for path, d, tangent in zip(site.inputs, gradient, tangents, strict=True):
        if not isinstance(tangent, ad.Zero):
            term = jnp.real(_times.bind(jnp.conj(d), jnp.asarray(tangent, d.dtype))).sum().astype(value.dtype)
            terms[_adapting.is_own_part(site.overloads, path)].append(term)
    shared = call(site, "sum", [functools.reduce(jnp.add, terms[True])]) if terms[True] else []
    return functools.reduce(jnp.add, terms[False] + shared)


def _linear_jvp(primals: Sequence[Any], tangents: Sequence[Any], site: Site, role: str) -> Any:
    length = site.context_length(role)
    if not all(isinstance(each, ad.Zero) for each in tangents[:length]):
        raise _linear.beyond(site.overloads[0], role)
    vectors = map(ad.instantiate_zeros, tangents[length:])
    return call(site, role, primals), call(site, role, [*primals[:length], *vectors])


def _jvp(primals: Sequence[Any], tangents: Sequence[Any], *, site: Site, role: str, is_ordered: bool) -> Any:
    if role in TRANSPOSES:
        return _linear_jvp(primals, tangents, site, role)
    moving = {
        path: x
        for path, x in zip(site.operands, tangents, strict=True)
        if not isinstance(x, ad.Zero) and site.operands[path].is_real
    }
    _adapting.refuse_derivatives_of_data(site.overloads, moving)
    along = [x for path, x in zip(site.operands, tangents, strict=True) if path in site.inputs]
    count = len(site.outputs)
    if not moving or not site.results:
        found = call(site, role, primals)
        return found, list(map(_zero_like, found))

    if site.is_scalar:
        found = call(site, "gradient", primals)
        slopes = [_slope(site, found[count:], along)]
    else:
        found = call(site, "record", primals)
        slopes = call(site, "push", [found[-1], *primals, *map(ad.instantiate_zeros, along)])
    by_path = dict(zip(site.results, slopes, strict=True))
    d_found = [
        by_path[path] if path in by_path else _zero_like(x) for path, x in zip(site.outputs, found, strict=False)
    ]
    if role == "value":
        return found[:count], d_found
    if role == "record":
        return found, [*d_found, _zero_like(found[-1])]
    _linear.require(site.overloads, "curve")
    ticket = call(site, "record", jax.lax.stop_gradient(primals))[-1]
    return found, d_found + call(site, "curve", [ticket, *primals, *map(ad.instantiate_zeros, along)])


def _transpose(cotangents: Sequence[Any], *operands: Any, site: Site, role: str, is_ordered: bool) -> list[Any]:
    """JAX's cotangent of a complex number is the conjugate of the derivative by its two parts."""
    length = site.context_length(role)
    seeds = [jnp.conj(ad.instantiate_zeros(each)) for each in cotangents]
    found = call(site, TRANSPOSES[role], [*operands[:length], *seeds])
    return [None] * length + [
        jnp.conj(d) if ad.is_undefined_primal(x) else None for x, d in zip(operands[length:], found, strict=True)
    ]


util.weakref_cache_key_types.add(Site)  # or JAX's caches would keep each site, and its data
_call.def_impl(_run_now)
_call.def_effectful_abstract_eval(_describe)
mlir.register_lowering(_call, _lower, platform="cpu", cacheable=False)
mlir.register_lowering(_call, _lower_for_accelerator, cacheable=False)
batching.primitive_batchers[_call] = _batch
ad.primitive_jvps[_call] = _jvp
ad.primitive_transposes[_call] = _transpose

# ---- jax.checkpoint, whose backward pass must not repeat a call that could see other data, or that other ranks join.


def _must_run_once(primitive: core.Primitive, parameters: Mapping[str, Any]) -> bool:
    if primitive is _call:
        return parameters["is_ordered"] or _may_be_refilled(parameters["site"])
    return any(_must_run_once(x.primitive, x.params) for inner in jaxprs_in_params(parameters) for x in inner.eqns)


class _SavingCalls(NamedTuple):
    policy: Any

    def __call__(self, primitive: core.Primitive, /, *operands: Any, **parameters: Any) -> Any:
        return _must_run_once(primitive, parameters) or self.policy(primitive, *operands, **parameters)


def _save_calls_under_checkpoints() -> None:
    """A rule for the call alone would miss those that JAX repeats as a whole, as in a custom_vjp or a while_loop."""
    split, rules = partial_eval.partial_eval_jaxpr_custom, partial_eval.partial_eval_jaxpr_custom_rules
    split_loop = rules[jax.lax.while_p]

    def split_and_save(
        jaxpr: Any, in_unknowns: Any, in_inst: Any, ensure_out_unknowns: Any, ensure_out_inst: Any, saveable: Any
    ) -> Any:
        return split(jaxpr, in_unknowns, in_inst, ensure_out_unknowns, ensure_out_inst, _SavingCalls(saveable))

    def split_or_save_loop(policy: Any, are_unknown: Any, are_at_hand: Any, loop: Any) -> Any:
        if not _must_run_once(loop.primitive, loop.params):
            return split_loop(policy, are_unknown, are_at_hand, loop)
        if any(are_unknown):
            raise NotImplementedError(
                "jax.checkpoint cannot differentiate a while_loop that calls shardgrad; use scan, or stop the "
                "gradients that enter the loop"
            )
        return loop, None, [False] * len(loop.outvars), [False] * len(loop.outvars), []

    partial_eval.partial_eval_jaxpr_custom, rules[jax.lax.while_p] = split_and_save, split_or_save_loop


_save_calls_under_checkpoints()
