"""Distributed calls, with every rank running these tests."""

import concurrent.futures
import functools
import re
import threading
import time
import unittest
from pathlib import Path

import bound
import numpy as np
import other
import reference
from reference import X, assert_close, b, mine, phases, seeds, times, w, y

import shardgrad
from shardgrad import _world

LAST = shardgrad.rank() == shardgrad.ranks() - 1
several_ranks = unittest.skipIf(shardgrad.ranks() == 1, "ranks must differ")


class Derivatives(unittest.TestCase):
    def test_value_and_gradient(self):
        g = bound.loss_grad(w, b, mine(X), mine(y))
        assert_close([g.value, g.d_w, g.d_b], reference.loss(w, b))
        assert_close([bound.loss(w, b, y=mine(y), X=mine(X))], [g.value])

    def test_gradient_into_keeps_the_arrays(self):
        g = bound.loss_gradient(0.0, flat := np.zeros(3), 0.0)
        bound.loss_grad_into(g, w, b, mine(X), mine(y))
        assert_close([g.value, flat, g.d_b], reference.loss(w, b))

    def test_forward_mode_and_second_derivatives(self):
        v, step = np.array([0.5, -1, 2]), 1e-5
        _, d_w, d_b = reference.loss(w, b)
        assert_close([bound.loss_jvp(w, b, mine(X), mine(y), v, tangent_b=3).d_value], [d_w @ v + 3 * d_b])
        ahead, behind = (reference.loss(w + h * v, b + h * 3)[1:] for h in (step, -step))
        h = bound.loss_hvp(w, b, mine(X), mine(y), v, 3)
        assert_close([h.h_w, h.h_b], [(p - q) / (2 * step) for p, q in zip(ahead, behind, strict=True)], 1e-7)

    def test_matrices_of_derivatives(self):
        v, hessian = np.array([0.5, -1, 2]), bound.loss_hessian(w, b, mine(X), mine(y)).hessian
        h = bound.loss_hvp(w, b, mine(X), mine(y), v, 3)
        assert_close([hessian @ [*v, 3]], [[*h.h_w, h.h_b]])
        j, slopes = bound.waves_jacobian(0.7, mine(phases), mine(times)), np.cos(0.7 * times + phases)
        assert_close([j.J_rate, j.J_phases], [mine(times * slopes)[:, None], np.diag(slopes)])

    def test_check_is_true_and_printable(self):
        check = bound.loss_check_grad(w, b, mine(X), mine(y))
        self.assertTrue(check)
        self.assertIn("agrees with finite differences", str(check))

    def test_pullback_outlives_changes_to_its_arguments(self):
        own_phases, own_times = mine(phases).copy(), mine(times).copy()
        recorded = bound.waves_vjp(0.7, own_phases, own_times)
        own_phases[:] = own_times[:] = np.nan
        values, d_rate, d_phases = reference.waves(0.7)
        for scale in 1, 2:
            d = recorded.pullback(scale * mine(seeds))
            assert_close([recorded.value, d.d_rate, d.d_phases], [mine(values), scale * d_rate, scale * mine(d_phases)])

    def test_gradients_of_rows_and_sharded_structs(self):
        points = [{"x": x, "weight": 2} for x in mine(times)]
        g = bound.moments_grad(mine(X[:, :2]), points)
        self.assertEqual(g.d_cells.dtype, np.float32)
        expected = [
            2 * times @ (X[:, 0] * X[:, 1]),
            mine(2 * times[:, None] * X[:, 1::-1]),
            mine(2 * X[:, 0] * X[:, 1]),
        ]
        assert_close([g.value, g.d_cells, [point.x for point in g.d_points]], expected, 1e-5)

    def test_modules_share_the_ranks_but_not_their_functions(self):
        self.assertEqual((other.power_grad(2.0).d_a, bound.power_grad(2.0).d_a), (45, 4))

    def test_sum_over_ranks(self):
        assert_close([shardgrad.all_sum(mine(X).sum(0)), shardgrad.all_sum(len(mine(X)))], [X.sum(0), 11])


class Arrays(unittest.TestCase):
    def test_right_ones_are_not_copied(self):
        arrays = np.ones(4), np.ones((5, 2), np.int32), np.ones((5, 3))
        arrays[2].flags.writeable = False
        for function in bound.addresses, bound.addresses_grad:
            self.assertEqual(function(1.0, *arrays).aux.tolist(), [array.ctypes.data for array in arrays])

    def test_dlpack_is_not_copied(self):
        class Foreign:
            def __init__(self, array):
                self.array = array

            def __dlpack__(self, **options):
                return self.array.__dlpack__(**options)

        arrays = np.ones(4), np.ones((5, 2), np.int32), np.ones((5, 3))
        self.assertEqual(
            bound.addresses(1.0, *map(Foreign, arrays)).aux.tolist(), [array.ctypes.data for array in arrays]
        )

    def test_others_are_converted(self):
        unaligned = np.frombuffer(b"\0" + mine(X).tobytes(), offset=1).reshape(-1, 3)
        for rows in np.asfortranarray(mine(X)), mine(X).tolist(), mine(X).astype(">f8"), unaligned:
            g = bound.loss_grad(np.repeat(w, 2)[::2], np.array(b), rows, mine(y).astype(np.int8))
            assert_close([g.value, g.d_w, g.d_b], reference.loss(w, b))


class Errors(unittest.TestCase):
    def tearDown(self):
        assert_close([bound.loss(w, b, mine(X), mine(y))], reference.loss(w, b)[:1])

    def test_bad_argument_on_one_rank_is_raised_on_all(self):
        for error, message, bad in [
            (TypeError, "'X' must hold float64, not complex128", {"X": 1j * mine(X)}),
            (ValueError, r"'X' must have shape \(any, any\), but has shape \(3,\)", {"X": w}),
            (ValueError, "'y' has masked entries", {"y": np.ma.masked_all(3)}),
            (ValueError, "'X' has masked entries", {"X": list(np.ma.masked_all((2, 3)))}),
            (ValueError, "'X' has masked entries", {"X": [(1.0, np.ma.masked, 3.0)]}),
            (ValueError, "'y' has masked entries", {"y": np.array([1.0, np.ma.masked], object)}),
            (TypeError, "'b' must be float64, not NoneType", {"b": None}),
            (TypeError, "unexpected keyword argument 'c'", {"c": 1}),
        ]:
            where = rf".* \(on rank {shardgrad.ranks() - 1}\)" if shardgrad.ranks() > 1 else ""
            with self.assertRaisesRegex(error, r"loss_grad\(\): .*" + message + where):
                bound.loss_grad(**{"w": w, "b": b, "X": mine(X), "y": mine(y), **(bad if LAST else {})})

    def test_ranks_agree_even_if_nothing_passed_is_sharded(self):
        with self.assertRaisesRegex(TypeError, "'a' must be float64, not str"):
            other.power("two" if LAST else 2)

    def test_cpp_exceptions_keep_their_kind_and_message(self):
        with self.assertRaisesRegex(IndexError, "a label is zero"):
            bound.loss_grad(w, b, mine(X), mine(y * (np.arange(11) < 10)))
        with self.assertRaisesRegex(ValueError, "w does not fit X"):
            bound.loss_grad(w[:2], b, mine(X), mine(y))

    @several_ranks
    def test_ranks_that_differ_are_told_how(self):
        with self.assertRaisesRegex(ValueError, "'w' must have one shape on all ranks, .* 3 on rank 0 and 2 on"):
            bound.loss(w[:2] if LAST else w, b, mine(X), mine(y))
        with self.assertRaisesRegex(ValueError, "'X' must have one shape on all ranks"):
            bound.loss(w, b, mine(X[:, :2] if LAST else X), mine(y))
        with self.assertRaisesRegex(RuntimeError, r"rank 0 called loss\(\) while rank \d called loss_grad\(\)"):
            (bound.loss_grad if LAST else bound.loss)(w, b, mine(X), mine(y))

    @several_ranks
    def test_values_that_differ_are_named(self):
        with self.assertRaisesRegex(RuntimeError, "different arguments to loss_grad: 'b' differs"):
            bound.loss_grad(w, b + LAST, mine(X), mine(y))

    def test_a_local_argument_may_have_any_length(self):
        self.assertEqual(bound.own_parts_grad(2.0, mine(y)).d_x, y.sum())

    def test_one_rank_alone_may_call_what_is_not_distributed(self):
        if LAST:
            self.assertEqual(bound.power_grad(3.0).d_a, 6)


class Indices(unittest.TestCase):
    def test_the_last_entry_is_reached_and_the_next_is_an_error(self):
        lines = Path(__file__).with_name("checks.h").read_text().splitlines()
        for way in other.Way:
            with self.subTest(way.name):
                self.assertTrue(other.reach_check_grad(way, w, 2))
                assert_close([other.reach(way, w, 2)], [other.reach_grad(way, w, 2).value])
                for call in (
                    other.reach,
                    other.reach_grad,
                    other.reach_vjp,
                    functools.partial(other.reach_jvp, tangent_w=w),
                ):
                    with self.assertRaisesRegex(IndexError, r"checks.h:\d+: .* is outside '") as raised:
                        call(way, w, 3)
                number, name = re.search(r":(\d+): .*outside '(\w+)", str(raised.exception)).groups()
                self.assertIn(name, lines[int(number) - 1])

    def test_the_message_has_the_index_and_the_size(self):
        with self.assertRaisesRegex(IndexError, "an index is outside 'w': it is -1, and the size is 3"):
            other.reach_grad("subscript", w, -1)

    def test_a_loop_that_does_not_run_needs_no_entries(self):
        self.assertEqual([other.reach(way, w[:1], -1) for way in ("loop", "falling", "nested", "by_element")], [0] * 4)

    def test_other_faults_of_a_shape_raise(self):
        assert_close([other.cycles(w, 2, 0, 3)], [4 * w.sum()])
        for error, message, arguments in [
            (ValueError, "an integer is divided by zero", ([], 2, 0, 0)),
            (ValueError, "'scale' has no value", (w, None, 0, 0)),
            (IndexError, "a range of 'w' ends before it starts", (w, 2, 2, 1)),
        ]:
            for call in other.cycles, other.cycles_grad:
                with self.assertRaisesRegex(error, rf"checks.h:\d+: {message}"):
                    call(*arguments)

    def test_an_assertion_raises(self):
        with self.assertRaisesRegex(ValueError, r"checks.h:\d+: an assertion requires that x > 0"):
            other.asserts(-1)


class Threads(unittest.TestCase):
    def test_another_thread_runs_during_a_call(self):
        flag = np.zeros(1, np.int32)

        def answer():
            while flag[0] != 1:
                time.sleep(0.001)
            flag[0] = 2

        threading.Thread(target=answer, daemon=True).start()
        self.assertEqual(bound.waits_grad(5.0, flag).value, 5)

    @several_ranks
    def test_threads_that_call_in_different_orders_are_refused(self):
        problems = []

        def call():
            try:
                bound.loss(w, b, mine(X), mine(y))
            except RuntimeError as problem:
                problems.append(str(problem))

        for name in "ab" if LAST else "ba":
            thread = threading.Thread(target=call, name=name)
            thread.start()
            thread.join()
        self.assertEqual(["threads of different names" in each for each in problems], [True, True])

    @several_ranks
    def test_a_pool_may_call_but_not_at_once(self):
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            self.assertEqual(pool.submit(shardgrad.all_sum, 1).result(), shardgrad.ranks())
            with _world.turn():
                calls = [pool.submit(shardgrad.all_sum, k) for k in range(2)]
                while len(_world._crowded) < 3:
                    time.sleep(0.001)
            for call in calls:
                self.assertIn("while another thread made a call", str(call.exception()))


if __name__ == "__main__":
    unittest.main()
