"""How jobs start and end."""

import unittest

from launching import HERE, LAUNCHER, launch


class Driver(unittest.TestCase):
    def assert_all_stopped(self, output):
        for rank in range(3 if LAUNCHER else 1):
            self.assertIn(f"rank {rank} stopped", output)
        self.assertNotIn("ending the job", output)

    def test_serves_until_the_script_ends(self):
        output = launch(3, HERE / "driven.py", "passes")
        self.assertEqual(output.count("Ran 3 tests"), 1)
        self.assert_all_stopped(output)

    def test_stops_when_the_script_fails(self):
        output = launch(3, HERE / "driven.py", "raises", succeeds=False)
        self.assertEqual(output.count("Traceback"), 1)
        self.assert_all_stopped(output)


class Forks(unittest.TestCase):
    def test_a_worker_gets_the_answer_after_a_threaded_call(self):
        self.assertIn("worker: same", launch(1, HERE / "forking.py"))

    @unittest.skipUnless(LAUNCHER, "needs several ranks")
    def test_a_worker_of_one_of_several_ranks_is_refused(self):
        self.assertEqual(launch(2, HERE / "forking.py").count("forked from one of several ranks"), 2)


@unittest.skipUnless(LAUNCHER, "needs several ranks")
class Lifetime(unittest.TestCase):
    def test_with_mpi4py_in_either_order(self):
        for imports in "from mpi4py import MPI; import other", "import other; from mpi4py import MPI":
            script = f"{imports}; print(MPI.COMM_WORLD.allreduce(other.power(2)))"
            self.assertEqual(launch(2, "-c", script).count("180.0"), 2)

    def test_a_rank_that_dies_ends_the_job(self):
        output = launch(2, "-c", "import other, shardgrad; other.power(1 / shardgrad.rank())", succeeds=False)
        self.assertIn("ZeroDivisionError", output)

    def test_modules_share_one_context(self):
        output = launch(2, "-c", "import os; os.environ['SG_STATS'] = '1'; import bound, other; other.power(2)")
        self.assertEqual(output.count("shardgrad: rank 0 of 2"), 1)
        self.assertNotIn("sent 0 bytes", output)


if __name__ == "__main__":
    unittest.main()
