"""Counts reach the profile, or their loss is reported, whatever a process does to itself."""

import pytest
from harness import APP
from untidy import APP_RULE, lay_out, needs_root, optimize

WORKER = """
    #include <signal.h>
    #include <stdlib.h>
    #include <sys/resource.h>
    #include <sys/stat.h>
    #include <sys/wait.h>
    #include <unistd.h>
    unsigned crunch(unsigned);
    int main(int argc, char** argv) {
      int status = 0;
      if (argc == 1 && fork() != 0) return wait(&status), status != 0;
      if (argc == 1 && (%s)) return 2;
      return crunch(200000) == 1;
    }
    """


def with_worker(project, change):
    return lay_out(project, APP_RULE, {"main.c": WORKER % change})


@pytest.mark.parametrize("change", [
    pytest.param("umask(077), setuid(65534)", marks=needs_root, id="user"),
    pytest.param('chdir("/") || execve("/proc/self/exe", (char*[]){"app", "again", 0}, (char*[]){0})', id="environment"),
    pytest.param('setuid(65534) || execl("/proc/self/exe", "app", "again", NULL)', marks=needs_root, id="user-then-exec"),
])
@pytest.mark.parametrize("continuous", ["false", "true"])
def test_a_workers_counts_are_kept(project, clang, change, continuous):
    result = optimize(with_worker(project, change), clang, "--set", f"instrument.continuous={continuous}")
    assert project.counts(result)["crunch"] > 100_000


@pytest.mark.parametrize("change, reason", [
    pytest.param("setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0})", "Too many open files", id="files"),
    pytest.param('chroot("/usr/share") || setuid(65534)', "No such file or directory", marks=needs_root, id="root"),
])
def test_counts_that_cannot_be_written_are_an_error_although_nothing_is_printed(project, clang, change, reason):
    with_worker(project, change)
    complaint = optimize(project, clang, command=f"{APP} 2>/dev/null", status=3).complaint
    assert f"app could not write its counts at exit: {reason}" in complaint
    assert "continuous = true" in complaint
    assert project.counts(optimize(project, clang, "--set", "instrument.continuous=true"))["crunch"] > 100_000


def test_llvms_own_write_error_is_reported(project, clang):
    with_worker(project, "0")
    failing = f"{APP}; LLVM_PROFILE_FILE=/dev/full {APP}"
    assert "LLVM Profile Error" in optimize(project, clang, command=failing, status=3).complaint


@pytest.mark.parametrize("change, command, note", [
    ("kill(getpid(), 9)", f"{APP}; {APP} again", "some processes of app ended by a signal, _exit or exec"),
    ('execl("/proc/self/exe", "app", "again", NULL)', APP, "some processes of app ended by a signal, _exit or exec"),
    ("0", f"{APP}; LLVM_PROFILE_FILE=../mine.profraw {APP}", "some processes of app had an LLVM_PROFILE_FILE of their own"),
])
def test_one_process_without_counts_among_others_gets_a_note(project, change, command, note):
    assert note in with_worker(project, change).train(command).notes


def test_processes_that_all_exit_get_no_note(project):
    assert with_worker(project, "0").train()["notes"] == []
