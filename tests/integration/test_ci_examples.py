"""Runs the examples' shell steps: each job in a checkout of its own, with pgo/ as its cache or artifact."""

import os
import shutil
import subprocess

import pytest
import yaml
from harness import APP, MAKEFILE, PGOLOOP, ROOT, TOOLS, output_of, require_tool
from nginx_harness import remote_cache
from untidy import needs_root

EXAMPLES = ROOT / "examples" / "ci"


class Pipeline:
    def __init__(self, project, name):
        project.with_make({"Makefile": MAKEFILE + "install: app\n\tinstall -D app $(DESTDIR)/usr/bin/app\n"}).configure(f"""
            [[train]]
            command = '{APP} 50'
            [bench]
            command = '{APP}'
            metric = "printed"
            [check]
            max_slowdown = 0.02
            """)
        document = yaml.safe_load((EXAMPLES / name).read_text())
        self.first_lines = document.get("default", {}).get("before_script", [])
        project.shell("git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm First")
        self.project, self.jobs, self.runs = project, document.get("jobs", document), 0
        self.shared = project.root.with_name("shared")
        self.shared.mkdir()

    def run(self, name, status=0, **variables):
        self.runs += 1
        checkout = self.project.copy_to(self.project.root.with_name(f"job-{self.runs}"))
        if any(self.shared.iterdir()):
            shutil.copytree(self.shared, checkout.root / "pgo")
        job = self.jobs[name]
        script = "\n".join(self.first_lines + (job.get("script") or [step["run"] for step in job["steps"] if "run" in step]))
        home = checkout.root.with_suffix(".home")
        home.mkdir()
        if os.geteuid() == 0:
            # As in a container job.
            shutil.chown(checkout.root, "nobody")
        env = {**checkout.env, "PATH": f"{PGOLOOP.parent}:{checkout.env['PATH']}", "HOME": home, "GITHUB_WORKSPACE": checkout.root,
               "CI_PROJECT_DIR": checkout.root, "GITHUB_STEP_SUMMARY": checkout.root / "report.md", **variables}
        done = subprocess.run(["sh", "-ec", script], cwd=checkout.root, env=env, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        if status == 0:
            shutil.copytree(checkout.root / "pgo", self.shared, dirs_exist_ok=True)
        return checkout

    def delivered(self, release):
        """The program in the release job's artifact. Loose files in one would lose their modes."""
        job = self.jobs["release"]
        (artifact,) = job["artifacts"]["paths"] if "artifacts" in job else [job["steps"][-1]["with"]["path"]]
        release.shell(f"mkdir delivered && tar -xzf {artifact} -C delivered")
        assert release.pgoloop("show")["source"]["revision"] == self.project.shell("git rev-parse HEAD").strip()
        return release.root / "delivered/usr/bin/app"


@pytest.mark.parametrize("name", ["github.yml", "gitlab.yml"])
def test_nightly_gate_and_release(project, name):
    pipeline = Pipeline(project, name)
    for _ in range(2):
        pipeline.run("nightly")
    assert "passes the check" in (pipeline.run("gate").root / "report.md").read_text()
    assert output_of(pipeline.delivered(pipeline.run("release"))) == "15250\n"
    project.edit("work.h", "STEP 3", "STEP 4")
    assert "FAILS" in (pipeline.run("gate", status=3).root / "report.md").read_text()
    before = (pipeline.shared / "release.tar.gz").read_bytes()
    assert (pipeline.run("nightly", status=3).root / "pgo/release.tar.gz").read_bytes() == before


@pytest.mark.parametrize("name", ["github-split.yml", "gitlab-split.yml"])
def test_the_matrix_of_trainers(project, name):
    pipeline = Pipeline(project, name)
    pipeline.run("build")
    for machine in ("one", "two"):
        pipeline.run("train", MACHINE=machine)
    release = pipeline.run("release")
    assert release.counts(release.pgoloop("show"))["work"] == 100 and output_of(pipeline.delivered(release)) == "15250\n"


@pytest.mark.own_cache
def test_runners_share_a_cache_server(project, tmp_path):
    pipeline = Pipeline(project, "github.yml")
    assert set(yaml.safe_load((EXAMPLES / "github.yml").read_text())["env"]) == {"PGOLOOP_CACHE_REMOTE", "PGOLOOP_CACHE_TOKEN"}
    with remote_cache(tmp_path / "server") as url:
        pipeline.run("nightly", PGOLOOP_CACHE_REMOTE=url)
        release = pipeline.run("release", PGOLOOP_CACHE_REMOTE=url)
    assert release.sql("SELECT DISTINCT reused FROM commands WHERE kind = 'compile'") == [("all",)]


def test_actionlint_accepts_the_workflows():
    require_tool(TOOLS / "actionlint")
    assert output_of(TOOLS / "actionlint/bin/actionlint", *EXAMPLES.glob("github*.yml")) == ""


@needs_root
def test_a_checkout_that_git_refuses_is_noted(project, tmp_path):
    Pipeline(project, "gitlab.yml")
    shutil.chown(project.root, "nobody")
    project.env["HOME"] = str(tmp_path)
    result = project.run("--recipe", "baseline")
    assert result["source"]["revision"] is None and "no revision is recorded" in result.notes and "safe.directory" in result.notes
