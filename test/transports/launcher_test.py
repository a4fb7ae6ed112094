"""shardgrad-run, with shell commands for ranks."""

import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

from processes import PATIENCE, RUN, Process, ProcessTest, Word


class Launcher(ProcessTest):
    def shell(self, script: str, *options: Word) -> Process:
        return self.start(RUN, *options, "sh", "-c", script)

    def assert_ends(self, process: int) -> None:
        deadline = time.monotonic() + PATIENCE
        while subprocess.run(["grep", "-qs", "^State:.[^Z]", Path(f"/proc/{process}/status")]).returncode == 0:
            self.assertLess(time.monotonic(), deadline, f"process {process} is still running")
            time.sleep(0.01)

    def test_describes_this_hosts_share(self) -> None:
        script = 'echo "$RANK/$WORLD_SIZE $LOCAL_RANK/$LOCAL_WORLD_SIZE $MASTER_ADDR $MASTER_PORT $SG_JOB"'
        job = self.shell(script, "-n", 2, "--hosts", 3, "--host-rank", 1, "--master", "[::1]:4321", "--job", "a b")
        lines = sorted(self.assert_succeeds(job).splitlines())
        self.assertEqual(lines, ["[2] 2/6 0/2 ::1 4321 a b", "[3] 3/6 1/2 ::1 4321 a b"])

    def test_arguments_stay_as_they_are(self) -> None:
        job = self.start(RUN, "--no-prefix", "printf", "%s|", "a  b", "$HOME;*", "-n", "--help", "")
        self.assertEqual(self.assert_succeeds(job), "a  b|$HOME;*|-n|--help||")

    def test_lines_stay_whole_and_on_their_streams(self) -> None:
        script = 'for i in $(seq 300); do printf "$RANK"; printf "$RANK\\n"; done; printf "end" >&2'
        done = subprocess.run([RUN, "-n", "2", "sh", "-c", script], capture_output=True, text=True, check=True)
        self.assertEqual(sorted(done.stdout.splitlines()), ["[0] 00"] * 300 + ["[1] 11"] * 300)
        self.assertEqual(sorted(done.stderr.splitlines()), ["[0] end", "[1] end"])

    def test_a_rank_may_send_its_output_elsewhere(self) -> None:
        job = self.shell("exec >/dev/null; sleep 0.2; echo alive >&2")
        self.assertEqual(self.assert_succeeds(job), "[0] alive\n")

    def test_only_rank_0_gets_the_input(self) -> None:
        job = self.shell("cat", "-n", 3)
        self.assertEqual((job.finish("one\ntwo\n"), job.output), (0, "[0] one\n[0] two\n"))

    def test_the_first_failure_ends_all_and_gives_the_status(self) -> None:
        script = 'if [ "$RANK" = 0 ]; then read -r _; exit 7; fi; sleep 600 & echo "child $!"; wait'
        job = self.shell(script, "-n", 2)
        (child,) = job.await_output(r"child (\d+)\n")
        self.assertEqual(self.assert_fails(job, "shardgrad-run: rank 0 exited with status 7"), 7)
        self.assert_ends(int(child))

    def test_forwards_signals(self) -> None:
        script = 'trap "echo noted" USR1; trap "echo saved; exit 0" TERM; echo ready; while :; do sleep 0.02; done'
        job = self.shell(script, "-n", 2)
        job.await_output("ready", 2)
        job.popen.send_signal(signal.SIGUSR1)
        job.await_output("noted", 2)
        job.popen.terminate()
        self.assertEqual(self.assert_succeeds(job).count("saved"), 2)

    def test_a_rank_killed_by_a_signal_gives_the_shells_status(self) -> None:
        self.assertEqual(self.assert_fails(self.shell("kill -9 $$"), "rank 0 was killed by signal 9"), 137)

    def test_ranks_do_not_outlive_it(self) -> None:
        job = self.shell("""sh -c 'echo "process $$"; exec sleep 600'; echo done""")
        (rank,) = job.await_output(r"process (\d+)\n")
        os.kill(job.popen.pid, signal.SIGKILL)
        self.assert_ends(int(rank))

    def test_mistakes_are_named(self) -> None:
        for words, message in {
            "-n 0 true": "-n is '0'; it must be a whole number from 1",
            "-n 2x true": "-n is '2x'",
            "-n": "-n needs a value",
            "-n 2": "there is no program to run",
            "--nodes 2 true": "there is no option '--nodes'",
            "--hosts 2 true": "--hosts needs --host-rank and --master",
            "--hosts 2 --host-rank 2 --master localhost:1 true": "--host-rank is '2'; .* from 0 to 1",
            "--master localhost true": "must be ADDRESS:PORT",
            "--master localhost:65536 true": "the port of --master is '65536'",
        }.items():
            with self.subTest(words):
                self.assertEqual(self.assert_fails(self.start(RUN, *words.split()), message), 2)
        missing = self.start(RUN, "-n", 2, "./absent")
        self.assertEqual(self.assert_fails(missing, r"\Ashardgrad-run: cannot run './absent': No such file.*\n\Z"), 127)


if __name__ == "__main__":
    unittest.main()
