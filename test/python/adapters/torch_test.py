"""The PyTorch adapter, against the same models in PyTorch, with every rank running these tests."""

import pickle
import unittest
from pathlib import Path

import bound
import reference
import torch
from reference import assert_close, mine
from torch import func
from torch.autograd import forward_ad, functional
from torch.fx.experimental.proxy_tensor import make_fx

import shardgrad.torch

higher = shardgrad.compile(Path(__file__).with_name("higher.h"))
X, y, times, seeds = (torch.from_numpy(each) for each in (reference.X, reference.y, reference.times, reference.seeds))
loss, waves, forward, mixed = map(shardgrad.torch.function, (bound.loss, bound.waves, bound.forward, bound.mixed))


def variables(*values, dtype=torch.float64):
    return [torch.tensor(value, dtype=dtype, requires_grad=True) for value in values]


def assert_same_gradients(ours, theirs, inputs, tolerance=1e-12):
    assert_close([ours.item()], [theirs.item()], tolerance)
    assert_close(torch.autograd.grad(ours, inputs), torch.autograd.grad(theirs, inputs), tolerance)


def gradient(f, x, **options):
    x = x if x.requires_grad else x.clone().requires_grad_()
    return torch.autograd.grad(f(x), x, **options)[0]


def tangent(f, x, v):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(f(forward_ad.make_dual(x, v))).tangent


class HigherOrders(unittest.TestCase):
    x = torch.tensor([*reference.w, reference.b], dtype=torch.float64)
    v = torch.linspace(-1, 2, len(x), dtype=torch.float64)

    @staticmethod
    def ours(x):
        return loss(list(x[:-1].sin()), x[-1], mine(X), y=mine(y)) ** 2 + (x**3).sum()

    @staticmethod
    def theirs(x):
        return torch.log1p(torch.exp(-y * (X @ x[:-1].sin() + x[-1]))).sum() ** 2 + (x**3).sum()

    def test_each_way_to_ask(self):
        x, v = self.x, self.v
        batch = torch.stack([x, v, x * v])
        for name, use in {
            "func.grad": lambda f: func.grad(f)(x),
            "func.jvp": lambda f: func.jvp(f, (x,), (v,))[1],
            "func.vjp": lambda f: func.vjp(f, x)[1](v[0])[0],
            "func.hessian": lambda f: func.hessian(f)(x),
            "func.hessian with no_grad": lambda f: torch.no_grad()(func.hessian(f))(x),
            "jacrev of jacrev": lambda f: func.jacrev(func.jacrev(f))(x),
            "jacrev of jacfwd": lambda f: func.jacrev(func.jacfwd(f))(x),
            "vmap": lambda f: func.vmap(f)(batch),
            "vmap of grad": lambda f: func.vmap(func.grad(f), 1)(batch.T),
            "grad of vmap": lambda f: func.grad(lambda xs: func.vmap(f)(xs).prod())(batch),
            "backward through vmap": lambda f: gradient(lambda xs: func.vmap(f)(xs).prod(), batch),
            "vmap of hessian": lambda f: func.vmap(func.hessian(f))(batch),
            "hessian": lambda f: functional.hessian(f, x),
            "hvp": lambda f: functional.hvp(f, x, v)[1],
            "vhp": lambda f: functional.vhp(f, x, v)[1],
            "jvp": lambda f: functional.jvp(f, x, v)[1],
            "penalty": lambda f: gradient(lambda u: (gradient(f, u, create_graph=True) ** 2).sum(), x),
            "forward": lambda f: tangent(f, x, v),
            "forward over reverse": lambda f: tangent(lambda u: gradient(f, u), x.clone().requires_grad_(), v),
            "reverse over forward": lambda f: gradient(lambda u: tangent(f, u, v), x),
            "reverse over jvp": lambda f: gradient(lambda u: functional.jvp(f, u, u, create_graph=True)[1], x),
            "compiled": lambda f: gradient(torch.compile(f, backend="eager"), x),
        }.items():
            with self.subTest(name):
                assert_close([use(self.ours)], [use(self.theirs)], 1e-10)

    def test_nested_and_sharded_arguments(self):
        strain = shardgrad.torch.function(higher.strain)

        def ours(lengths, stiffness, loads):
            return strain({"lengths": lengths, "stiffness": (stiffness, 3)}, loads=loads)

        def theirs(lengths, stiffness, loads):
            return 6 * stiffness * ((lengths[0, 1] * lengths[1, 0] - 0.5) * loads).sin().sum()

        whole, along = (X[:2], y[0], times), (X[2:4], y[1], seeds)
        parts = [(*each[:2], mine(each[2])) for each in (whole, along)]
        *expected, by_loads = functional.hvp(theirs, whole, along)[1]
        assert_close(functional.hvp(ours, *parts)[1], [*expected, mine(by_loads)], 1e-10)
        assert_close(functional.jvp(ours, *parts), functional.jvp(theirs, whole, along), 1e-10)

    def test_tangent_of_a_sharded_result(self):
        found = functional.jvp(shardgrad.torch.function(higher.bent), (y[0], mine(times)), (y[1], mine(seeds)))
        assert_close(found, [*map(mine, functional.jvp(lambda a, x: (a * x).sin(), (y[0], times), (y[1], seeds)))])

    def test_data_may_be_refilled_between_the_passes(self):
        (w,) = variables(reference.w)
        batch = mine(X).clone()
        first = gradient(lambda w: loss(w, 0, batch, mine(y)), w, create_graph=True)
        batch.zero_()
        expected = gradient(lambda w: torch.log1p(torch.exp(-y * (X @ w))).sum(), w, create_graph=True)
        assert_same_gradients(first.sum(), expected.sum(), [w])

    def test_one_real_has_tangents_without_a_jvp(self):
        energy = shardgrad.torch.function(bound.physics.springs.energy)
        self.assertEqual(tangent(energy, torch.tensor([2.0, 3.0]), torch.tensor([1.0, 10.0])), 57.5)
        with self.assertRaisesRegex(NotImplementedError, r"energy\(\): second derivatives need SG_WITH\(hvp\)"):
            functional.hessian(lambda u: energy(u) + (u * u).sum(), torch.ones(2))

    def test_the_rest_is_refused(self):
        x, v = self.x, self.v

        def wavy(u):
            return waves(u[0], mine(reference.phases), mine(times)).sum() + (u * u).sum()

        def curvature(u):
            return functional.hessian(self.ours, u, create_graph=True).sum()

        for message, use in {
            r"need SG_WITH\(jvp\)": lambda: functional.jvp(wavy, x, v),
            "along tangents": lambda: tangent(wavy, x, v),
            "returns one real": lambda: functional.hessian(wavy, x),
            "no third derivatives": lambda: gradient(curvature, x),
            "no tangent of its own": lambda: func.jacfwd(func.jacfwd(self.ours))(x),
            "cannot be traced": lambda: torch.jit.trace(self.ours, x, check_trace=False),
            "become a constant": lambda: make_fx(self.ours)(x),
            "is data": lambda: tangent(lambda u: loss(reference.w, 0, u, mine(y)), mine(X), mine(X)),
            "'X' is data": lambda: func.grad(lambda u: loss(reference.w, 0, u, mine(y)))(mine(X)),
        }.items():
            with self.subTest(message), self.assertRaisesRegex((RuntimeError, TypeError), message):
                use()


class Torch(unittest.TestCase):
    def test_between_other_operations(self):
        for dtype, tolerance in (torch.float64, 1e-12), (torch.float32, 1e-6):
            w, b = variables(reference.w, reference.b, dtype=dtype)
            ours = loss(w.tanh(), b, mine(X), y=mine(y)).log() + loss(w, 2 * b, mine(X), mine(y))
            theirs = [torch.log1p(torch.exp(-y * (X @ v.double() + c))).sum() for v, c in [(w.tanh(), b), (w, 2 * b)]]
            assert_same_gradients(ours, theirs[0].log() + theirs[1], [w, b], tolerance)

    def test_sharded_result_and_gradient_twice(self):
        rate, phases = variables(0.7, mine(reference.phases))
        values = waves(rate, phases, mine(times))
        for _ in range(2):
            values.backward(mine(seeds), retain_graph=True)
        expected, d_rate, d_phases = reference.waves(0.7)
        assert_close([values.detach(), rate.grad, phases.grad], [mine(expected), 2 * d_rate, 2 * mine(d_phases)])

    def test_structs(self):
        weights, shift, x = variables([[1, 2], [3, 4]], 0.5, [1, 10])
        output = forward([{"weights": weights, "bias": bound.Layer_Bias(shift), "activation": "square"}], x)
        self.assertEqual((output.name, output.last[1]), ("layer", 7))
        theirs = (weights @ x + shift) ** 2
        assert_same_gradients(output.values[0] + output.last[0], theirs[0] + 2 * theirs[1], [weights, shift, x])

    def test_aux_and_complex_numbers(self):
        (z,) = variables(5 + 6j, dtype=torch.complex128)
        value, (_, letters) = mixed([], z, 2.0, bound.Tree([], []))
        self.assertEqual(letters, 4)
        assert_same_gradients(value, 2 * z.real * z.imag, [z])

    def test_without_gradients(self):
        w, b = variables(reference.w, reference.b)
        with torch.no_grad():
            value = loss(w, b, mine(X), mine(y))
        self.assertFalse(value.requires_grad)
        assert_close([value], reference.loss(reference.w, reference.b)[:1])

    def test_refusals(self):
        with self.assertRaisesRegex(TypeError, "'X' is data, but was given a value with a derivative"):
            loss(reference.w, 0, *variables(mine(reference.X)), mine(y))
        with self.assertRaisesRegex(TypeError, "is not an entry point"):
            shardgrad.torch.function(bound.loss_grad)

    def test_a_function_can_be_pickled(self):
        self.assertEqual(pickle.loads(pickle.dumps(shardgrad.torch.function(higher.dot)))([2], [3]), 6)

    def test_aux_of_a_batch(self):
        counted = func.vmap(
            func.grad(
                lambda x: (lambda value, aux: (value, aux.positive))(*shardgrad.torch.function(higher.counted)(x)),
                has_aux=True,
            )
        )
        assert_close(counted(torch.tensor([[1.0, -2], [3, 4]])), [[[2, -4], [6, 8]], [1, 2]])


@unittest.skipIf(shardgrad.ranks() > 1, "calls on several ranks stay outside graphs")
class Graphs(unittest.TestCase):
    def test_one_graph_holds_the_call(self):
        polar = shardgrad.torch.function(higher.polar)

        def ours(w, b, X, y, scale):
            return loss(w.tanh(), scale, X, y=y) * polar(w[0], b).prod() + loss(w, b, reference.X, reference.y)

        def theirs(w, b, X, y, scale):
            def loss(w, b, X, y):
                return torch.log1p(torch.exp(-y * (X @ w + b))).sum()

            return loss(w.tanh(), scale, X, y) * w[0] ** 2 * b.cos() * b.sin() + loss(w, b, *data)

        data = X, y
        for backend in "aot_eager", "inductor":
            torch.compiler.reset()
            compiled = torch.compile(ours, fullgraph=True, backend=backend)
            for rows, scale in (11, 0.5), (7, 2.0), (5, 3.0):
                w, b = variables(reference.w, reference.b)
                arguments = w, b, X[:rows], y[:rows], scale
                assert_same_gradients(compiled(*arguments), theirs(*arguments), [w, b])
            with torch.no_grad():
                assert_close([compiled(*arguments)], [theirs(*arguments)])

    def test_tangents_and_transforms_run_between_graphs(self):
        x, v = HigherOrders.x, HigherOrders.v

        def ours(u):
            return loss(u[:-1].sin(), u[-1], X, y) ** 2 + (u**3).sum()

        for name, use in {
            "forward": lambda f: lambda u: tangent(f, u, v),
            "jacfwd": func.jacfwd,
            "jacrev": func.jacrev,
            "vjp": lambda f: lambda u: func.vjp(f, u)[1](v[0] ** 2)[0],
            "hessian": func.hessian,
            "grad of grad": lambda f: func.grad(lambda u: func.grad(f)(u).sum()),
            "vmap": lambda f: lambda u: func.vmap(f)(torch.stack([u, v])),
        }.items():
            with self.subTest(name):
                torch.compiler.reset()
                assert_close([torch.compile(use(ours), backend="aot_eager")(x)], [use(HigherOrders.theirs)(x)], 1e-10)
        compiled = torch.compile(ours, backend="aot_eager")
        compiled(x)  # Its graph must not be used for a tangent.
        assert_close([tangent(compiled, x, v)], [tangent(HigherOrders.theirs, x, v)], 1e-10)

    def test_other_calls_run_between_graphs(self):
        strain = shardgrad.torch.function(higher.strain)

        def ours(rate, lengths):
            return waves(rate, reference.phases, times).sum() * strain(higher.Spring(lengths, (2.0, 3)), times)

        inputs = variables(0.7, reference.X[:2])
        assert_same_gradients(torch.compile(ours, backend="aot_eager")(*inputs), ours(*inputs), inputs)
