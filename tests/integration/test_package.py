"""The .deb, made from a clone as a user would make it."""

import os
import shutil
import subprocess

import harness
from harness import ROOT, Project, output_of


def test_a_clone_builds_a_package_that_installs_and_runs(tmp_path, monkeypatch):
    clone, root = tmp_path / "clone", tmp_path / "root"
    output_of("git", "clone", "-q", ROOT.as_uri(), clone)
    # This halves the time that the clone takes to compile.
    monkeypatch.setenv("CXXFLAGS", "-O0")
    package = output_of(clone / "scripts" / "package", tmp_path).splitlines()[-1]
    monkeypatch.setattr(harness, "PGOLOOP", clone / "build" / "pgoloop")
    assert output_of(Project(tmp_path / "first").with_make().train().path()) == "15250\n"
    project = Project(tmp_path / "calc")
    shutil.copytree(clone / "examples" / "calc", project.root, dirs_exist_ok=True)
    shutil.rmtree(clone)

    assert "Inst pgoloop" in output_of("apt-get", "install", "--simulate", package)
    (root / "var/lib/dpkg/updates").mkdir(parents=True)
    subprocess.run(["dpkg", f"--root={root}", f"--log={tmp_path}/log", "--force-depends,not-root", "-i", package], check=True, capture_output=True,
                   env={**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"})
    monkeypatch.setattr(harness, "PGOLOOP", root / "usr/bin/pgoloop")
    assert output_of(project.run().path("calc"), project.root / "scripts" / "primes.calc") == "3245\n"
    assert output_of(harness.PGOLOOP, "--version").split()[1] == output_of("dpkg-deb", "-f", package, "Version").strip()

    page = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou"], input=output_of("zcat", root / "usr/share/man/man1/pgoloop.1.gz"), capture_output=True, text=True)
    assert page.stderr == "" and "pgoloop profile export release -o app.profdata" in page.stdout
    completion = root / "usr/share/bash-completion/completions/pgoloop"
    assert output_of("bash", "-c", f'. {completion}; COMP_WORDS=(pgoloop -C x profile export --fo); COMP_CWORD=5; _pgoloop; echo "${{COMPREPLY[@]}}"') == "--for\n"
    script = f"compadd() {{ print -- $@ }}; _files() {{}}; words=(pgoloop daemon s); CURRENT=3; f() {{ . {root}/usr/share/zsh/site-functions/_pgoloop }}; f; true"
    assert "start stop status" in output_of("zsh", "-fc", script)
