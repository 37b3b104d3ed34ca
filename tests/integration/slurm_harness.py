"""A real slurmctld and two slurmd on loopback. Run as a script, they last until its standard input ends; scripts/bench uses that."""

import getpass
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from harness import PGOLOOP, wait_until
from nginx_harness import free_port

NODES = ("n1", "n2")


def offspring(pid):
    children = []
    with suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            children += map(int, listing.read_text().split())
    return [each for child in children for each in (child, *offspring(child))]


class Slurm:
    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder, self.daemons = folder, {}
        self.env = {"SLURM_CONF": str(folder / "slurm.conf")}
        host, user = socket.gethostname().split(".")[0], getpass.getuser()
        settings = {
            "ClusterName": "test", "SlurmctldHost": f"{host}(127.0.0.1)", "SlurmctldPort": free_port(), "SlurmUser": user, "SlurmdUser": user,
            "AuthType": "auth/none", "CredType": "cred/none", "CommunicationParameters": "NoInAddrAny,NoCtldInAddrAny", "MpiDefault": "none",
            "ProctrackType": "proctrack/linuxproc", "TaskPlugin": "task/none", "SelectType": "select/cons_tres", "MailProg": "/bin/true",
            "SlurmdParameters": "config_overrides", "StateSaveLocation": folder / "state", "SlurmdSpoolDir": folder / "%n",
            "SlurmctldPidFile": folder / "controller.pid", "SlurmdPidFile": folder / "%n.pid", "ReturnToService": 2, "KillWait": 1}
        lines = [f"{key}={value}" for key, value in settings.items()]
        lines += [f"NodeName={node} NodeHostname={host} NodeAddr=127.0.0.1 Port={free_port()} CPUs=1" for node in NODES]
        (folder / "slurm.conf").write_text("\n".join([*lines, f"PartitionName=all Nodes={','.join(NODES)} Default=YES", ""]))

    def __enter__(self):
        self.start("controller", "/usr/sbin/slurmctld", "-D")
        for node in NODES:
            self.start(node, "/usr/sbin/slurmd", "-D", "-N", node)
        try:
            wait_until(lambda: self.ask("sinfo", "-h", "-N", "-o", "%T").split() == ["idle"] * len(NODES))
        except AssertionError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in list(self.daemons):
            self.kill(name)

    def start(self, name, *command):
        # A step leaves its daemon's family, so something must adopt it.
        with open(self.folder / f"{name}.log", "w") as log:
            self.daemons[name] = subprocess.Popen([PGOLOOP, "await-all", "--", *command], env=os.environ | self.env, cwd=self.folder,
                                                  stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def kill(self, name):
        """As a power cut would, with all that runs there. Nothing gets the time to report it."""
        daemon = self.daemons.pop(name)
        while daemon.poll() is None:
            doomed = offspring(daemon.pid)
            for number in (signal.SIGSTOP, signal.SIGKILL):
                for pid in doomed:
                    with suppress(ProcessLookupError):
                        os.kill(pid, number)

    def ask(self, *command):
        return subprocess.run(command, env=os.environ | self.env, capture_output=True, text=True).stdout

    def jobs(self, states):
        return self.ask("squeue", "-h", "-t", states, "-o", "%i").split()


if __name__ == "__main__":
    with Slurm(Path(sys.argv[1])) as slurm:
        print(slurm.env["SLURM_CONF"], flush=True)
        sys.stdin.read()
