"""The JAX adapter, against the same models in JAX, with every rank running these tests."""

import unittest
from unittest import mock

import bound
import jax
import jax.numpy as jnp
import numpy as np
import reference
from reference import X, assert_close, b, mine, phases, seeds, times, w, y

import shardgrad.jax
from shardgrad import _adapting

jax.config.update("jax_enable_x64", True)
adapted = shardgrad.jax.function(bound.loss)
waves = shardgrad.jax.function(bound.waves, result=lambda rate, phases, times: phases)


def ours(w, b):
    return adapted(w, b, mine(X), y=mine(y))


def theirs(w, b):
    return jnp.logaddexp(0, -y * (X @ w + b)).sum()


def assert_agree(use, tolerance=1e-11):
    """`use` takes one of the two losses."""
    assert_close(jax.tree.leaves(use(ours)), jax.tree.leaves(use(theirs)), tolerance)


def gradient_of_loop(step, phases, steps):
    def total(rate):
        return jax.lax.scan(lambda phases, _: (step(rate, phases), None), phases, length=steps)[0].sum()

    return jax.jit(jax.grad(total))(0.7)


class Jax(unittest.TestCase):
    def test_under_jit_and_grad_in_any_order(self):
        for transform in (
            lambda f: f,
            jax.jit,
            lambda f: jax.value_and_grad(f, (0, 1)),
            lambda f: jax.jit(jax.value_and_grad(f, (0, 1))),
            lambda f: jax.grad(jax.jit(f), 1),
        ):
            assert_agree(lambda loss, t=transform: t(lambda w, b: jnp.log(loss(jnp.tanh(w), b)) * loss(w, 2 * b))(w, b))

    def test_doubles_are_never_rounded(self):
        jax.config.update("jax_enable_x64", False)
        self.addCleanup(jax.config.update, "jax_enable_x64", True)
        with self.assertRaisesRegex(TypeError, "jax_enable_x64"):
            jax.jit(ours)(w, b)
        power = shardgrad.jax.function(bound.power, jax.ShapeDtypeStruct((), np.float32))
        self.assertEqual(jax.jit(jax.grad(power))(2.0), 3)
        with self.assertRaisesRegex(TypeError, "jax_enable_x64"):
            power(2.0)

    def test_data_is_read_before_the_call_returns(self):
        late = jax.jit(lambda w: jax.lax.fori_loop(0, 10**5, lambda _, v: v + 1e-300 * jnp.sin(v), w))
        batch = mine(X).copy()

        def loss(w):
            return adapted(w, b, batch, mine(y))

        for call in loss, jax.jit(loss), lambda w: jax.value_and_grad(jax.jit(loss))(w)[0]:
            found = []
            for scale in range(4):
                batch[:] = scale * mine(X)
                found.append(call(late(w)))
            assert_close(found, [theirs(scale * w, b) for scale in range(4)])

    def test_a_backward_pass_sees_the_data_of_its_forward_pass(self):
        batch = mine(times).copy()
        for transform in lambda f: f, jax.jit:
            forward = transform(lambda rate: waves(rate, jnp.asarray(mine(phases)), batch))
            batch[:] = mine(times)
            _, pullback = jax.vjp(forward, 0.7)
            batch[:] = 10
            assert_close([pullback(mine(seeds))[0] for _ in range(2)], [reference.waves(0.7)[1]] * 2)
        jax.vjp(forward, 0.7)
        with self.assertLogs("jax"), self.assertRaisesRegex(Exception, "the data has been refilled"):
            pullback(mine(seeds))

    def test_backward_passes_use_the_recordings_or_make_them_again(self):
        for steps, forward_passes in (10, 10), (70, 76):
            with mock.patch.object(_adapting, "Recording", wraps=_adapting.Recording) as recorded:
                found = gradient_of_loop(lambda rate, phases: waves(rate, phases, mine(times)), mine(phases), steps)
                expected = gradient_of_loop(lambda rate, phases: jnp.sin(rate * times + phases), phases, steps)
                assert_close([found], [expected])
            self.assertEqual(recorded.call_count, forward_passes)

    def test_calls_keep_their_order(self):
        # The ranks delay different calls and drop different results. Calls that were reordered or lost would mismatch.
        def program(w):
            slow = jax.lax.fori_loop(0, 10**6, lambda _, v: v + 1e-300 * jnp.sin(v), w)
            first = ours(slow if shardgrad.rank() == 0 else w, 1.0)
            second = ours(w if shardgrad.rank() == 0 else slow, 2.0)
            return first if shardgrad.rank() == 0 else second

        late = jax.jit(lambda w: jax.lax.fori_loop(0, 10**6, lambda _, v: v + 1e-300 * jnp.sin(v), w))
        compiled = jax.jit(program).lower(w).compile()
        queued = compiled(late(w) if shardgrad.rank() == 0 else w)
        direct = bound.loss(w, 3.0, mine(X), mine(y))
        assert_close([queued, direct], [theirs(w, 1.0 if shardgrad.rank() == 0 else 2.0), theirs(w, 3.0)])

    def test_sharded_result_pulled_back_twice(self):
        values, pullback = jax.vjp(lambda rate, phases: waves(rate, phases, mine(times)), 0.7, mine(phases))
        expected, d_rate, d_phases = reference.waves(0.7)
        for _ in range(2):
            assert_close([values, *pullback(mine(seeds))], [mine(expected), d_rate, mine(d_phases)])

    def test_structs(self):
        forward = shardgrad.jax.function(bound.forward, result={"values": jax.ShapeDtypeStruct((2,), float)})
        layer = bound.Layer(weights=X[:2], bias=bound.Layer_Bias(0.5), activation=bound.Activation.square)
        d = jax.jit(jax.grad(lambda layer: forward([layer], w)["values"].sum()))(layer)
        expected = jax.grad(lambda weights, shift: ((weights @ w + shift) ** 2).sum(), (0, 1))(X[:2], 0.5)
        assert_close([d.weights, d.bias.shift], expected, 1e-6)

    def test_aux_and_complex_numbers(self):
        result = jax.ShapeDtypeStruct((), float), (None, jax.ShapeDtypeStruct((), int))
        mixed = shardgrad.jax.function(bound.mixed, result)
        d_z, (_, letters) = jax.grad(lambda z: mixed([], z, 2.0, bound.Tree([], [])), has_aux=True)(5 + 6j)
        assert_close([d_z, letters], [jax.grad(lambda z: 2 * z.real * z.imag)(5 + 6j), 4])

    def test_refusals(self):
        with self.assertRaisesRegex(TypeError, "'X' is data, but was given a value with a derivative"):
            jax.grad(lambda X: adapted(w, b, X, mine(y)))(mine(X))
        with self.assertRaisesRegex(TypeError, r"shape of what waves\(\) returns"):
            shardgrad.jax.function(bound.waves)

    def test_an_exception_leaves_the_module_usable(self):
        with self.assertLogs("jax"), self.assertRaisesRegex(Exception, "w does not fit X"):
            jax.jit(ours)(w[:2], b).block_until_ready()
        assert_close([bound.loss(w, b, mine(X), mine(y)), jax.jit(ours)(w, b)], [theirs(w, b)] * 2)
