"""The JAX adapter, against the same models in JAX, with every rank running these tests."""

import functools
import gc
import pickle
import subprocess
import sys
import unittest
import warnings
import weakref
from pathlib import Path
from unittest import mock

import bound
import jax
import jax.numpy as jnp
import numpy as np
import reference
from reference import X, assert_close, b, mine, phases, seeds, times, w, y

import shardgrad.jax
from shardgrad import _sites, _xla

jax.config.update("jax_enable_x64", True)
adapted = shardgrad.jax.function(bound.loss)
waves = shardgrad.jax.function(bound.waves, result=lambda rate, phases, times: phases)
higher = shardgrad.compile(Path(__file__).with_name("higher.h"))
one_rank = unittest.skipIf(shardgrad.ranks() > 1, "needs one rank")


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
        jax.vjp(forward, 0.7)[1](mine(seeds))
        with self.assertRaisesRegex(Exception, "the data has been refilled"):
            pullback(mine(seeds))

    def test_a_checkpoint_does_not_see_refilled_data(self):
        batch, labels = mine(times).copy(), mine(y).copy()

        def both(rate, b):
            return waves(rate, jnp.asarray(mine(phases)), batch), adapted(w, b, mine(X), labels)

        for transform in jax.checkpoint, lambda f: jax.jit(jax.checkpoint(jax.jit(f))):
            batch[:], labels[:] = mine(times), mine(y)
            _, pullback = jax.vjp(transform(both), 0.7, b)
            batch[:], labels[:] = 10, 1
            assert_close(pullback((mine(seeds), 1.0)), [reference.waves(0.7)[1], reference.loss(w, b)[2]])

    def test_a_checkpoint_does_not_repeat_what_holds_a_call(self):
        labels = mine(y).copy()

        def value(b):
            return adapted(w, b, mine(X), labels)

        custom = jax.custom_jvp(value)
        custom.defjvp(functools.partial(jax.jvp, value))
        for holder in custom, lambda b: jax.lax.while_loop(lambda x: x == 0, lambda _: value(b), 0.0):
            labels[:] = mine(y)
            _, pullback = jax.vjp(jax.checkpoint(lambda b, f=holder: b * f(jax.lax.stop_gradient(b))), b)
            labels[:] = 1
            assert_close(pullback(1.0), reference.loss(w, b)[:1])

    def test_a_gradient_does_not_keep_its_data(self):
        batch = mine(times).copy()
        jax.grad(lambda rate, batch: waves(rate, jnp.asarray(mine(phases)), batch).sum())(0.7, batch)
        kept = weakref.ref(batch)
        del batch
        gc.collect()
        self.assertIsNone(kept())

    def test_a_function_can_be_pickled(self):
        self.assertEqual(pickle.loads(pickle.dumps(shardgrad.jax.log_density(higher.log_scale)))(-1.0), -np.inf)

    def test_backward_passes_use_the_recordings_or_make_them_again(self):
        for steps, forward_passes in (10, 10), (70, 76):
            with mock.patch.object(_sites, "Linearisation", wraps=_sites.Linearisation) as recorded:
                found = gradient_of_loop(lambda rate, phases: waves(rate, phases, mine(times)), mine(phases), steps)
                expected = gradient_of_loop(lambda rate, phases: jnp.sin(rate * times + phases), phases, steps)
                assert_close([found], [expected])
            self.assertEqual(recorded.call_count, forward_passes)

    @unittest.skipIf(shardgrad.ranks() == 1, "ranks must differ")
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
        with warnings.catch_warnings(action="error"):
            self.assertEqual(jax.grad(lambda x: mixed([], x, 2.0, bound.Tree([], []))[0])(5.0), 0)

    def test_refusals(self):
        with self.assertRaisesRegex(TypeError, "'X' is data, but was given a value with a derivative"):
            jax.grad(lambda X: adapted(w, b, X, mine(y)))(mine(X))
        with self.assertRaisesRegex(NotImplementedError, r"energy\(\): second derivatives need SG_WITH\(hvp\)"):
            jax.hessian(shardgrad.jax.function(bound.physics.springs.energy))(jnp.ones(2))
        with self.assertRaisesRegex(NotImplementedError, "no third derivatives"):
            jax.jacfwd(jax.hessian(ours))(w, b)
        for transform in lambda f: f, jax.jit:
            with self.assertRaisesRegex(NotImplementedError, r"need SG_WITH\(jvp\)"):
                transform(jax.jacfwd(lambda rate: waves(rate, mine(phases), mine(times))))(0.7)
        with self.assertRaisesRegex(NotImplementedError, "returns one real"):
            jax.grad(jax.grad(lambda rate: waves(rate, mine(phases), mine(times)).sum()))(0.7)

    def test_an_exception_leaves_the_module_usable(self):
        with self.assertRaisesRegex(Exception, "w does not fit X"):
            jax.jit(ours)(w[:2], b).block_until_ready()
        assert_close([bound.loss(w, b, mine(X), mine(y)), jax.jit(ours)(w, b)], [theirs(w, b)] * 2)


class Transforms(unittest.TestCase):
    def test_each_way_to_ask(self):
        x, v = jnp.array([*w, b]), jnp.linspace(-1, 2, 4)
        batch = jnp.stack([x, v, x * v])
        for name, use in {
            "vmap": lambda f: jax.vmap(f)(batch),
            "vmap of vmap": lambda f: jax.vmap(jax.vmap(f, 1))(jnp.stack([batch.T, 2 * batch.T])),
            "vmap of grad": lambda f: jax.vmap(jax.grad(f))(batch),
            "grad of vmap": lambda f: jax.grad(lambda xs: jax.vmap(f)(xs).prod())(batch),
            "jvp": lambda f: jax.jvp(f, (x,), (v,)),
            "linearize": lambda f: jax.linearize(f, x)[1](v),
            "hessian": lambda f: jax.hessian(f)(x),
            "hessian of a batch": lambda f: jax.vmap(jax.hessian(f))(batch),
            "forward over forward": lambda f: jax.jacfwd(jax.jacfwd(f))(x),
            "reverse over reverse": lambda f: jax.jacrev(jax.jacrev(f))(x),
            "reverse over forward": lambda f: jax.grad(lambda u: jax.jvp(f, (u,), (u,))[1])(x),
            "at a zero weight": lambda f: jax.hessian(lambda u: (u[0] - x[0]) * f(u))(x),
            "in a branch": lambda f: jax.grad(lambda u: jax.lax.cond(u[0] > -9, f, jnp.sum, u))(x),
        }.items():
            for compiled in False, True:

                def both(loss, use=use, compiled=compiled):
                    def run():
                        return use(lambda u: loss(jnp.sin(u[:-1]), u[-1]) ** 2)

                    return jax.jit(run)() if compiled else run()

                with self.subTest(name, compiled=compiled):
                    assert_agree(both, 1e-10)

    def test_nested_and_sharded_arguments(self):
        strain = shardgrad.jax.function(higher.strain)

        def ours(lengths, stiffness, loads):
            return strain({"lengths": lengths, "stiffness": (stiffness, 3)}, loads=loads) ** 2

        def theirs(lengths, stiffness, loads):
            return (6 * stiffness * jnp.sin((lengths[0, 1] * lengths[1, 0] - 0.5) * loads).sum()) ** 2

        whole, along = (X[:2], y[0], times), (X[2:4], y[1], seeds)
        parts = [(*each[:2], mine(each[2])) for each in (whole, along)]
        *expected, by_loads = jax.jvp(jax.grad(theirs, (0, 1, 2)), whole, along)[1]
        for transform in lambda f: f, jax.jit:
            found = transform(lambda at, along: jax.jvp(jax.grad(ours, (0, 1, 2)), at, along)[1])(*parts)
            assert_close(found, [*expected, mine(by_loads)], 1e-10)
            found = transform(jax.grad(lambda *at: jax.jvp(ours, at, parts[1])[1], (0, 1, 2)))(*parts[0])
            assert_close(found, [*expected, mine(by_loads)], 1e-10)

    def test_hessian_by_a_map(self):
        found = jax.hessian(shardgrad.jax.function(higher.by_name))({"a": 2.0, "b": 3.0})
        self.assertEqual(found, {"a": {"a": 0, "b": 6}, "b": {"a": 6, "b": 4}})

    def test_a_checkpoint_repeats_a_call_on_arrays_of_jax(self):
        dot = shardgrad.jax.function(higher.dot)
        assert_close([jax.grad(jax.checkpoint(lambda u: dot(u, jnp.sin(u))))(w)], [np.sin(w) + w * np.cos(w)])

    def test_shapes_are_inferred(self):
        bent = shardgrad.jax.function(higher.bent)
        for transform in lambda f: f, jax.jit:
            found = transform(lambda *at: jax.jvp(bent, at, (y[1], mine(seeds))))(y[0], mine(times))
            assert_close(found, [*map(mine, jax.jvp(lambda a, x: jnp.sin(a * x), (y[0], times), (y[1], seeds)))])

    @one_rank
    def test_jacobians(self):
        bent = shardgrad.jax.function(higher.bent)
        for jacobian in jax.jacfwd, jax.jacrev:
            assert_close([jax.jit(jacobian(bent, 1))(0.5, times)], [np.diag(0.5 * np.cos(0.5 * times))])

    def test_an_inferred_struct_has_arrays_for_its_integers(self):
        counted = jax.jit(jax.vmap(jax.grad(shardgrad.jax.function(higher.counted), has_aux=True)))
        d_x, summary = counted(jnp.array([[1.0, -2], [3, 4]]))
        assert_close([d_x, summary.positive, summary.kept], [[[2, -4], [6, 8]], [1, 2], [[1, -2], [3, 4]]])
        self.assertIsInstance(summary, higher.Summary)
        self.assertEqual(summary.name, "squares")

    def test_a_shape_that_depends_on_values_is_an_error(self):
        positives = jax.jit(shardgrad.jax.function(higher.positives))
        assert_close([positives(jnp.array([1.0, 2]))], [[1, 2]])
        with self.assertRaisesRegex(Exception, r"shape \(1,\) where \(2,\) was expected"):
            positives(jnp.array([1.0, -2]))


class Samplers(unittest.TestCase):
    def test_a_domain_error_rejects(self):
        density = jax.value_and_grad(shardgrad.jax.log_density(higher.log_scale))
        for call in density, jax.jit(density):
            found = [call(x) for x in (-1.0, 2.0, -1.0, 4.0)]
            assert_close(found, [(-np.inf, 0), (np.log(2), 0.5), (-np.inf, 0), (np.log(4), 0.25)])
            with self.assertRaisesRegex(Exception, "a fault"):
                call(100.0)
        with self.assertRaisesRegex(Exception, "must be positive"):
            jax.jit(shardgrad.jax.function(higher.log_scale))(-1.0)


@one_rank
class WithoutPython(unittest.TestCase):
    def calls_in_python(self, function, *calls):
        with mock.patch.object(_xla, "_view", wraps=_xla._view) as view:
            compiled = jax.jit(jax.value_and_grad(function))
            counts = []
            for arguments, expected in calls:
                view.reset_mock()
                assert_close(compiled(*arguments), expected, 1e-6)
                counts.append(view.called)
        return counts

    def test_only_the_first_call_needs_it(self):
        calls = [((k * w, b), reference.loss(k * w, b)[:2]) for k in range(3)]
        self.assertEqual(self.calls_in_python(ours, *calls), [True, False, False])

    def test_converted_data_is_read_in_each_call(self):
        labels = y.astype(np.int8)
        loss = jax.jit(lambda w: adapted(w, b, X, labels))
        first = loss(w)
        labels *= -1
        assert_close([first, loss(w)], [theirs(w, b), jnp.logaddexp(0, y * (X @ w + b)).sum()])

    def test_one_array_for_two_parameters(self):
        dot = jax.jit(shardgrad.jax.function(higher.dot))
        u = jnp.asarray(w)
        assert_close([dot(u, u), dot(u, 2 * u), dot(3 * u, u)], [w @ w, 2 * w @ w, 3 * w @ w])

    def test_data_is_read_in_time_if_jax_started_first(self):
        tests = "Jax.test_data_is_read_before_the_call_returns", "Jax.test_a_checkpoint_does_not_see_refilled_data"
        script = f"import jax; jax.devices(); import unittest; unittest.main('jax_test', {tests})"
        subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, check=True, capture_output=True)
