"""A script in driver mode. Its argument says how it ends."""

import atexit
import gc
import sys
import unittest

import bound
import reference
from reference import assert_close, b, mine, phases, seeds, w

import shardgrad

atexit.register(lambda: print(f"rank {shardgrad.rank()} stopped", flush=True))
is_last = shardgrad.rank() == shardgrad.ranks() - 1
X, y, times, spoilt = shardgrad.drive(
    mine(reference.X), mine(reference.y), mine(reference.times), "text" if is_last else mine(reference.y)
)


class Driven(unittest.TestCase):
    def test_data_stays_in_place(self):
        g = bound.loss_grad(w, b, X, y)
        assert_close([g.value, g.d_w, g.d_b], reference.loss(w, b))
        self.assertTrue(bound.loss_check_grad(w, b, X, y))

    def test_whole_arrays_go_in_and_come_out(self):
        first, dropped = bound.waves_vjp(0.7, phases, times), bound.waves_vjp(0.1, phases, times)
        del dropped
        gc.collect()
        d = first.pullback(seeds)
        assert_close([first.value, d.d_rate, d.d_phases], reference.waves(0.7))
        g = bound.moments_grad([[2, 3], [4, 5]], [bound.Point(1, 1), bound.Point(1, 10)])
        assert_close([g.d_cells, [point.x for point in g.d_points]], [[[3, 2], [50, 40]], [6, 200]])

    def test_errors_reach_the_script_and_the_ranks_go_on(self):
        with self.assertRaisesRegex(TypeError, "'b' must be float64"):
            bound.loss(w, "b", X, y)
        with self.assertRaisesRegex(TypeError, "'y' must hold float64"):
            bound.loss(w, b, X, spoilt)
        with self.assertRaisesRegex(IndexError, "a label is zero"):
            bound.loss(w, b, X, [1] * 10 + [0])
        with self.assertRaisesRegex(RuntimeError, "call it before shardgrad.drive"):
            shardgrad.all_sum(1)
        import other  # which the other ranks have not imported

        self.assertEqual(other.power(2), 90)


if sys.argv[1] == "raises":
    raise KeyError(bound.power(3.0))
unittest.main(argv=sys.argv[:1])
