"""Jobs over Gloo on loopback, with no launcher to end them: how they start, and how they fail."""

import os
import signal
import socket
import time
import unittest

from processes import PATIENCE, WORKER, Process, ProcessTest, Word


class GlooTest(ProcessTest):
    def setUp(self) -> None:
        super().setUp()
        # It keeps the port for this test, and lets rank 0 listen there.
        self.reserved = self.enterContext(socket.socket())
        self.reserved.bind(("127.0.0.1", 0))
        self.reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.port = self.reserved.getsockname()[1]

    def rank(self, rank: Word, ranks: Word, *arguments: Word, program: str = WORKER, **more: Word) -> Process:
        job = {"RANK": rank, "WORLD_SIZE": ranks, "MASTER_ADDR": "localhost", "MASTER_PORT": self.port}
        return self.start(program, *arguments, **{**job, **more})

    def connect(self) -> socket.socket:
        deadline = time.monotonic() + PATIENCE
        while (stray := self.enterContext(socket.socket())).connect_ex(("127.0.0.1", self.port)) != 0:
            self.assertLess(time.monotonic(), deadline, "rank 0 never listened")
            time.sleep(0.01)
        return stray

    def assert_all_agree(self, *ranks: Process) -> None:
        for number, rank in enumerate(ranks):
            self.assert_succeeds(rank, f"rank {number} of {len(ranks)} got 4950")


class Starting(GlooTest):
    def test_the_master_may_come_last(self) -> None:
        later = [self.rank(2, 3), self.rank(1, 3)]
        self.assert_all_agree(self.rank(0, 3), *reversed(later))

    def test_with_slurms_variables(self) -> None:
        step = {"SLURM_STEP_NUM_TASKS": 2, "SLURM_STEP_NODELIST": "127.0.0.[1-3,7],other", "SG_PORT": self.port}
        self.assert_all_agree(*(self.start(WORKER, SLURM_PROCID=rank, **step) for rank in range(2)))

    def test_torchrun_keeps_its_own_port(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as store:
            job = {"TORCHELASTIC_RUN_ID": "none", "MASTER_PORT": store.getsockname()[1]}
            self.assert_all_agree(*(self.rank(rank, 2, **job) for rank in range(2)))

    def test_each_process_can_run_alone(self) -> None:
        self.assert_all_agree(self.rank(1, 2, SG_TRANSPORT="none"))

    def test_variables_that_make_no_sense_are_named(self) -> None:
        for name, value, message in [
            ("RANK", "", "RANK is not set"),
            ("RANK", 2, "RANK is '2'; it must be a whole number from 0 to 1"),
            ("WORLD_SIZE", "two", "WORLD_SIZE is 'two'"),
            ("WORLD_SIZE", "", "WORLD_SIZE is not set"),
            ("WORLD_SIZE", 1, "RANK is '1'; it must be a whole number from 0 to 0"),
            ("MASTER_ADDR", "", "MASTER_ADDR is not set"),
            ("MASTER_PORT", "", "MASTER_PORT is not set"),
            ("MASTER_PORT", 70000, "MASTER_PORT is '70000'"),
            ("SG_TIMEOUT", "1m", "SG_TIMEOUT is '1m'"),
            ("SG_TRANSPORT", "nccl", "SG_TRANSPORT is 'nccl'; it must be mpi, gloo or none"),
        ]:
            with self.subTest(message):
                self.assert_fails(self.rank(1, 2, **{name: value}), f"caught: shardgrad: {message}")

    def test_a_master_that_never_starts(self) -> None:
        message = f"rank 1 found no master, rank 0, at localhost .127.0.0.1., port {self.port} within 1 s"
        self.assert_fails(self.rank(1, 2, SG_JOIN_TIMEOUT=1), message)

    def test_ranks_that_never_come(self) -> None:
        self.assert_fails(self.rank(0, 3, SG_JOIN_TIMEOUT=1), r"ranks (0, )?1 and 2 did not join within 1 s")

    def test_a_busy_port(self) -> None:
        self.reserved.listen()
        master, other = self.rank(0, 2), self.rank(1, 2, SG_JOIN_TIMEOUT=1)
        self.assert_fails(master, f"rank 0 cannot listen at .* port {self.port}: Address already in use")
        self.assert_fails(other, "rank 1 found no master, rank 0, .*: there was no reply")

    def test_two_ranks_with_one_number(self) -> None:
        for twice in 1, 0:
            ranks = [self.rank(0, 3)]
            self.connect()
            ranks += [self.rank(twice, 3) for _ in range(1 + twice)]
            for rank in ranks:
                self.assert_fails(rank, f"cannot start: two processes are rank {twice}")

    def test_a_rank_waits_while_the_master_is_in_its_last_program(self) -> None:
        earlier = [self.rank(rank, 2, "wait_for_input") for rank in range(2)]
        earlier[0].await_ranks(1)
        eager = self.rank(1, 2)
        time.sleep(0.2)
        for rank in earlier:
            rank.popen.stdin.close()
        for rank in earlier:
            rank.popen.wait(PATIENCE)
        self.assert_all_agree(self.rank(0, 2), eager)

    def test_strangers_are_turned_away(self) -> None:
        master = self.rank(0, 2, "wait_for_input", SG_JOB="ours")

        def intrude() -> None:
            self.connect()  # It stays open, and silent.
            for text in (
                b"\x00\xff" * 50 + b"\r\n\r\n",
                b"GET / HTTP/1.0\r\n\r\n",
                b"POST /shardgrad/0/9 HTTP/1.0\r\n\r\n",
            ):
                stray = self.connect()
                stray.sendall(text)
                self.assertRegex(stray.recv(100), rb"^HTTP/1.. [45]")

        intrude()
        away = "rank 1 was turned away at .*, because "
        self.assert_fails(self.rank(1, 2, SG_JOB="theirs"), away + "it belongs to another job")
        self.assert_fails(self.rank(1, 3, SG_JOB="ours"), away + "it is one of 3 ranks, and the job there has 2")
        other_build = self.rank(1, 2, program=os.environ["OTHER_BUILD"], SG_JOB="ours")
        self.assert_fails(other_build, away + "it and rank 0 run different binaries")
        second = self.rank(1, 2, "wait_for_input", SG_JOB="ours")
        master.await_ranks(1)
        intrude()
        self.assert_fails(self.rank(1, 2, SG_JOB="ours", SG_JOIN_TIMEOUT=1), "the job there already has all its ranks")
        self.assert_all_agree(master, second)


class Running(GlooTest):
    def ready_ranks(self, task: str, **more: Word) -> list[Process]:
        ranks = [self.rank(rank, 3, task, **more) for rank in range(3)]
        for rank in ranks:
            rank.await_ranks(1)
        return ranks

    def test_a_rank_dies(self) -> None:
        for task, victim in ("talk", 0), ("compute", 2):
            ranks = self.ready_ranks(task)
            ranks.pop(victim).stop()
            for rank in ranks:
                self.assert_fails(rank, f"shardgrad: rank {victim} on 127.0.0.1 died")

    def test_a_rank_goes_silent(self) -> None:
        ranks = self.ready_ranks("talk", SG_TIMEOUT=2)
        ranks.pop(1).popen.send_signal(signal.SIGSTOP)
        for rank in ranks:
            self.assert_fails(rank, "shardgrad: rank 1 on 127.0.0.1 went silent: rank . heard nothing for 2 s")

    def test_a_slow_rank_is_no_fault(self) -> None:
        ranks = self.ready_ranks("wait_for_input", SG_TIMEOUT=2)
        time.sleep(3)
        self.assert_all_agree(*ranks)


if __name__ == "__main__":
    unittest.main()
