"""The manual is true: the tutorial runs as it is written, and each link leads somewhere."""

import re
import shutil
import subprocess

from harness import PGOLOOP, ROOT

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def in_general(text):
    """Figures differ between machines, and so does the verdict on a busy one."""
    text = re.sub(r"(B is faster|No measurable difference):", "VERDICT:", " ".join(text.split()))
    return re.sub(r"\d[\d.]*(m\d+s|ms|s|x| Ki?B| B)?\b", "N", text)


def test_the_tutorial_runs_as_it_is_written(project):
    transcript = "".join(re.findall(r"```console\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.S))
    steps = [step.partition("\n") for step in re.split(r"^\$ ", transcript, flags=re.M)[1:]]
    shutil.copytree(ROOT / "examples" / "calc", project.root / "examples" / "calc", ignore=shutil.ignore_patterns(".pgoloop"))
    del project.env["PGOLOOP_CACHE"]
    env = {**project.env, "HOME": str(project.root), "PATH": f"{PGOLOOP.parent}:{project.env['PATH']}"}
    script = "".join(f"{command}\necho @@@\n" for command, _, _ in steps)
    done = subprocess.run(["bash", "-ec", script], cwd=project.root, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0 and len(steps) > 8, done.stdout
    for (command, _, shown), printed in zip(steps, done.stdout.split("@@@\n")):
        for line in shown.splitlines():
            assert line.strip() == "..." or in_general(line) in in_general(printed), f"{command} did not print: {line}\n{printed}"


def anchors_of(page):
    return {re.sub(r"[^\w\- ]", "", heading).strip().lower().replace(" ", "-") for heading in re.findall(r"^#+ (.*)", page.read_text(), re.M)}


def test_each_link_leads_somewhere_and_each_page_is_listed():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors_of(target)), f"{page.name} links to {file}#{anchor}"
        assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text(), page.name
