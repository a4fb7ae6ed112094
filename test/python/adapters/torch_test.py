"""The PyTorch adapter, against the same models in PyTorch, with every rank running these tests."""

import unittest

import bound
import reference
import torch
from reference import assert_close, mine

import shardgrad.torch

X, y, times, seeds = (torch.from_numpy(each) for each in (reference.X, reference.y, reference.times, reference.seeds))
loss, waves, forward, mixed = map(shardgrad.torch.function, (bound.loss, bound.waves, bound.forward, bound.mixed))


def variables(*values, dtype=torch.float64):
    return [torch.tensor(value, dtype=dtype, requires_grad=True) for value in values]


def assert_same_gradients(ours, theirs, inputs, tolerance=1e-12):
    assert_close([ours.item()], [theirs.item()], tolerance)
    assert_close(torch.autograd.grad(ours, inputs), torch.autograd.grad(theirs, inputs), tolerance)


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
