"""Other machines for the tests: namespaces with no way out, in which a real Slurm or sshd runs."""

import os
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from support import missing, need, write

SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"

# Slurm finds no address for its own host unless some interface besides loopback has one.
BOOT = """set -e
hostname localhost; mount -t tmpfs tmpfs /run; ip link set lo up
ip link add near type veth peer name far; ip address add 192.0.2.1/32 dev near; ip link set near up
echo $$; read _"""

SLURM_CONF = """ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=/run/munge.socket
SlurmUser=root
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=localhost Default=YES MaxTime=60 State=UP
"""

SSHD_CONF = """ListenAddress 127.0.0.1
HostKey {folder}/key
AuthorizedKeysFile {folder}/key.pub
PasswordAuthentication no
StrictModes no
SetEnv CUDA_VISIBLE_DEVICES=3
"""

SSH_CONF = """Host node
HostName 127.0.0.1
Host *
IdentityFile {folder}/key
IdentitiesOnly yes
UserKnownHostsFile {folder}/known_hosts
KexAlgorithms curve25519-sha256
"""


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {condition}"
        time.sleep(0.05)
    return found


def processes(text):
    """The live processes whose command line holds the text."""
    listing = subprocess.run([need("ps"), "-A", "-ww", "-o", "pid=,command="], capture_output=True, check=True)
    return [int(line.split()[0]) for line in listing.stdout.splitlines() if text.encode() in line]


class Machine:
    """Its own network, host name, /run and process tree. All of it ends when its first process loses its stdin."""

    def __init__(self, folder):
        self.folder, self.bin, self.daemons = folder, folder / "bin", []
        self.env = {"PATH": SYSTEM_PATH, "HOME": str(folder)}
        spaces = ["--net", "--uts", "--mount-proc", "--pid", "--fork", "--kill-child"]
        self.first = subprocess.Popen(
            [need("unshare"), *spaces, "bash", "-c", BOOT], env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self.first.stdout.readline() == b"1\n"
        self.network = [need("nsenter"), f"--target={self.first.pid}", "--net", "--uts"]
        self.inside = [*self.network, "--mount", f"--pid=/proc/{self.first.pid}/ns/pid_for_children"]

    def run(self, *argv, check=True):
        done = subprocess.run([*self.inside, *map(str, argv)], env=self.env, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.strip()

    def start(self, *argv):
        with (self.folder / "daemons.log").open("ab") as log:
            command = [*self.inside, *map(str, argv)]
            self.daemons.append(
                subprocess.Popen(command, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            )

    def offer(self, name, *argv, remote=True):
        """Put a client in `bin` that reaches this machine only.

        A `remote` one drops the marks by which the product ends local processes, as they are of no use on a real node.
        """
        unmarked = ["env", "-u", "AUTORESEARCH_JOBS", "-u", "AUTORESEARCH_LAUNCH"]
        command = shlex.join([*self.network, *unmarked, *argv] if remote else ["exec", *self.network, *argv])
        write(self.bin, {name: f'#!/bin/sh\n{command} "$@"\nexit $?\n'})
        (self.bin / name).chmod(0o755)

    def listener(self):
        """A socket on this machine's loopback, for a server that runs in the test's own process."""
        here, there = socket.socketpair()
        code = (
            "import socket; server = socket.create_server(('127.0.0.1', 0));"
            "socket.send_fds(socket.socket(fileno=0), [b'.'], [server.fileno()])"
        )
        with here, there:
            subprocess.run([*self.network, sys.executable, "-IS", "-c", code], env=self.env, stdin=there, check=True)
            return socket.socket(fileno=socket.recv_fds(here, 1, 1)[1][0])

    def close(self):
        self.first.communicate()
        for daemon in self.daemons:
            daemon.wait()


@contextmanager
def machine():
    if sys.platform != "linux" or os.geteuid() != 0:
        missing("root on Linux")
    need("ip")
    # A short path, because it holds a Unix socket.
    with tempfile.TemporaryDirectory(prefix="machine") as folder:
        made = Machine(Path(folder))
        try:
            yield made
        finally:
            made.close()


@contextmanager
def slurm():
    with machine() as node:
        conf, key, munge = (node.folder / name for name in ("slurm.conf", "munge.key", "munge.socket"))
        conf.write_text(SLURM_CONF.replace("/run/munge.socket", str(munge)))
        key.write_bytes(os.urandom(64))
        key.chmod(0o600)
        node.env["SLURM_CONF"] = str(conf)
        node.run("mkdir", "/run/state", "/run/spool")
        own_files = [f"--key-file={key}", f"--socket={munge}", "--pid-file=/run/munge.pid", "--seed-file=/run/seed"]
        node.start(need("munged"), "--foreground", "--force", *own_files)
        until(munge.exists)
        node.start(need("slurmctld"), "-D")
        until(lambda: node.run("ss", "-Hltn"))
        node.start(need("slurmd"), "-D")
        until(lambda: node.run("sinfo", "--noheader", "--format=%T", check=False) == "idle")
        for name in ("sbatch", "srun", "squeue", "scancel"):
            node.offer(name, f"SLURM_CONF={conf}", need(name))
        yield node


def jobs(node, states="PENDING,RUNNING,COMPLETING,SUSPENDED"):
    """The ids of Slurm's jobs."""
    return node.run("squeue", "--noheader", "--format=%i", f"--states={states}").split()


@contextmanager
def sshd():
    """`ssh node` logs in to an account of the test's own, with a key made for it."""
    with machine() as node:
        folder = node.folder
        node.run(need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / "key")
        write(folder, {
            "sshd_config": SSHD_CONF.format(folder=folder),
            "ssh_config": SSH_CONF.format(folder=folder),
            "known_hosts": "127.0.0.1 " + (folder / "key.pub").read_text(),
            "passwd": f"root:*:0:0::{folder}:/bin/sh\nsshd:*:100:65534::/run/sshd:/bin/false\n",
        })  # fmt: skip
        node.run("mount", "--bind", folder / "passwd", "/etc/passwd")
        node.run("mkdir", "/run/sshd")
        node.start(need("sshd"), "-D", "-e", "-f", folder / "sshd_config")
        until(lambda: node.run("ss", "-Hltn"))
        node.offer("ssh", need("ssh"), "-F", str(folder / "ssh_config"))
        yield node
