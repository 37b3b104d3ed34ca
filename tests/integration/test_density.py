"""Thin samples are never accepted in silence."""

from harness import wait_until
from sampled_project import sample


def test_each_step_says_that_samples_are_thin_and_a_refresh_waits(project, daemon, tmp_path):
    built = sample(project, "--set", "sampling.keep_frame_pointers=true")
    thin, dense = tmp_path / "thin.zst", tmp_path / "dense.zst"
    report = project.pgoloop("record", "-o", thin, "--rate", 1000, "--", built.path(), 9000000)
    assert not report["dense"] and report["shortfall"] > 2 and "which is thin: it takes" in report.stderr
    assert "which is thin" in project.pgoloop("profile", "import", thin, "--binary", built.path()).notes

    project.configure("[daemon]\nlisten = '0'\nrefresh_every = '100ms'\n")
    daemon.start()
    assert "which is thin" in project.text("profile", "upload", thin, "--to", daemon.url)[0]
    wait_until(lambda: "the refresh waits" in (project.store / "daemon/daemon.log").read_text())
    assert project.sql("SELECT * FROM jobs WHERE kind = 'refresh'") == []
    by_hand = project.run("--from-uploads")
    assert by_hand.stderr.index("the uploads have") < by_hand.stderr.index("\noptimize")

    report = project.pgoloop("record", "-o", dense, "--rate", 20000, "--until-dense", "--", built.path(), 90000000)
    assert report["dense"] and report["bursts"] < 1500
    assert "thin" not in project.pgoloop("profile", "import", dense, "--binary", built.path()).notes
    project.pgoloop("profile", "upload", dense, "--to", daemon.url)
    wait_until(lambda: len(project.sql("SELECT * FROM jobs WHERE kind = 'refresh' AND state = 'succeeded'")) == 2)
    assert "thin" not in project.pgoloop("show").notes
