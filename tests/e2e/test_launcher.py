"""Whole studies whose measurements go through a real Slurm and a real sshd."""

import uuid

import pytest

from e2e import machines
from e2e.harness import BREAK, CALC, FIX, SCORE, Study, check_sound, score, statuses
from e2e.machines import jobs, processes, until

pytestmark = pytest.mark.toolchain


@pytest.fixture(scope="module")
def slurm():
    with machines.slurm() as node:
        yield node


@pytest.fixture(scope="module")
def sshd():
    with machines.sshd() as node:
        yield node


def study_on(node, tmp_path, files):
    study = Study(tmp_path, files, name="my répo")
    study.env["PATH"] = f"{node.bin}:{study.env['PATH']}"
    return study


class Held:
    """A study whose measurement of the score 12 hangs for as long as a file is there."""

    def __init__(self, node, tmp_path, launcher):
        self.file, self.began, self.name = tmp_path / "hold", tmp_path / "began", uuid.uuid4().hex
        hang = f"touch {self.began}; sh -c 'sleep 200; : {self.name}'"
        script = f"if grep -q 12 score.txt && test -e {self.file}; then {hang}; fi; cat score.txt\n"
        self.study = study_on(node, tmp_path, {**SCORE, "measure.sh": script})
        self.study.init("--metric", "sh measure.sh", "--maximize", "--edit", "score.txt", eval_launcher=launcher)

    def start(self, verb):
        self.file.touch()
        self.began.unlink(missing_ok=True)
        runner = self.study.script(score(12)).start(verb, "--max-iterations", 1)
        until(lambda: self.began.exists() or runner.poll() is not None, 120)
        assert runner.poll() is None, (self.study.scratch / "out.txt").read_text()
        self.file.unlink()
        return runner


def test_ssh_carries_a_study_to_a_keep(sshd, tmp_path):
    check = "\n\ndef test_on_the_node():\n    import os\n    assert os.environ['CUDA_VISIBLE_DEVICES'] == '3'\n"
    study = study_on(sshd, tmp_path, {**CALC, "tests/test_calc.py": CALC["tests/test_calc.py"] + check})
    study.env["CUDA_VISIBLE_DEVICES"] = "0"
    rows = study.init(eval_launcher="ssh node").run(BREAK, FIX)
    assert statuses(rows) == ["discard", "keep"]
    assert study.events("result")[-1]["score"]["failing"] == []
    assert "launcher" in study.cli("audit").text
    check_sound(study)


def test_slurm_carries_a_noisy_study_to_a_keep_with_each_pair_in_one_job(slurm, tmp_path):
    log = tmp_path / "readings"
    script = f"echo $SLURM_JOB_ID $(cat score.txt) >> {log}; echo $(cat score.txt).$(wc -l < {log})\n"
    study = study_on(slurm, tmp_path, {**SCORE, "measure.sh": script})
    study.init("--metric", "sh measure.sh", "--maximize", "--edit", "score.txt", eval_launcher="sbatch -p main")
    assert statuses(study.run(score(20))) == ["keep"]
    by_job = {}
    for job, _, value in (line.partition(" ") for line in log.read_text().splitlines()):
        by_job.setdefault(job, []).append(value)
    pairs = [sorted(values) for values in by_job.values() if len(values) > 1]
    assert pairs == [["10", "20"]] * study.events("result")[-1]["certificate"]["interval"]["pairs"]
    until(lambda: not jobs(slurm))
    check_sound(study)


def test_stop_a_kill_and_a_cancelled_job_cost_no_verdict_and_spare_other_jobs(slurm, tmp_path):
    held = Held(slurm, tmp_path, "srun -p main")
    study, other = held.study, slurm.run("sbatch", "--parsable", "--hold", "--job-name=autoresearch", "--wrap=true")

    runner = held.start("run")
    assert len(jobs(slurm)) == 2
    study.cli("stop")
    assert runner.wait(60) == 0
    assert (jobs(slurm), processes(held.name)) == ([other], [])

    study.configure(eval_launcher="sbatch -p main")  # its jobs outlive their client
    runner = held.start("run")
    runner.kill()
    runner.wait()
    (stray,) = jobs(slurm, "RUNNING")

    runner = held.start("resume")
    (current,) = jobs(slurm, "RUNNING")
    assert current != stray
    calls = len(study.calls("builder"))
    slurm.run("scancel", current)
    assert runner.wait(120) == 0
    assert [status for status in statuses(study.rows()) if status != "baseline"] == ["keep"]
    assert len(study.calls("builder")) == calls
    assert "lost the job" in (tmp_path / "out.txt").read_text()
    until(lambda: jobs(slurm) == [other])
    assert not processes(held.name)
    slurm.run("scancel", other)


def test_recovery_ends_what_a_killed_runner_left_on_an_ssh_host(sshd, tmp_path):
    held = Held(sshd, tmp_path, "ssh node")
    runner = held.start("run")
    runner.kill()
    runner.wait()
    assert processes(held.name)
    held.study.script(score(12)).cli("resume")
    assert not processes(held.name)
    assert statuses(held.study.rows()) == ["baseline", "keep"]
    check_sound(held.study)


def test_an_unknown_partition_is_named_before_anything_is_spent(slurm, tmp_path):
    study = study_on(slurm, tmp_path, SCORE).init("--metric", "cat score.txt", "--maximize")
    study.configure(eval_launcher="sbatch -p nowhere")
    for verb in ("run", "doctor"):
        assert "nvalid partition" in study.cli(verb, code=1).text
    assert not study.calls("builder")
