"""The saved pages and the daemon's site, in headless Chromium, at desktop and phone width."""

import json
import urllib.error
import urllib.request

import pytest
import sampled_project
from browser_harness import chromium
from harness import APP
from inlining_project import FILES
from nginx_harness import nginx
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

HOSTILE = "<img src=x onerror=alert(1)>|*@all*"
CALLS = """llvm-objdump-22 --disassemble-symbols=main "$PGOLOOP_BUILD/app" | grep -c 'call.*<remote>'"""


@pytest.fixture
def browser(tmp_path):
    with chromium(tmp_path / "browser") as started:
        yield started


def lose_an_inline(project):
    calls = "".join(f"sum = remote(sum + {i}); // {HOSTILE}\n" for i in range(12))
    project.write(FILES).edit("main.c", "  return sum == 1;", calls + "  return sum == 1;")
    project.run("--profile", "line.prof", "--label", HOSTILE)
    project.edit("line.prof", "remote:200000\n  0: 100000\n  1: 100000", "remote:2\n  0: 1\n  1: 1")
    ban = project.root.with_name("ban.txt")
    ban.write_text("'remote' inlined into 'main' at callsite main:4:11;\n")
    project.run("--profile", "line.prof", "--label", "candidate", "--set", "verify=false", "--replay", ban, "--replay-mode", "negative")


def test_a_saved_comparison_leads_with_the_verdict_and_works_by_keyboard(project, browser, tmp_path):
    lose_an_inline(project)
    project.pgoloop("compare", 1, 2, "--metric", "printed", "--bench", f"{APP}; echo 5")
    speed = project.pgoloop("compare", 1, 2, "--metric", "printed", "--bench", CALLS, "--html", tmp_path / "r.html", "--markdown", tmp_path / "r.md")["speed"]
    assert not set("<*@") & set((tmp_path / "r.md").read_text())

    browser.open((tmp_path / "r.html").as_uri()).assert_sound()
    assert browser.text("h1") == f"candidate is {1 / speed['ratio'] - 1:.1%} slower than {HOSTILE}" and browser.text("header").startswith("project")
    assert "95% interval" in browser.text(".tiles") and "not verified" in browser.text("[aria-label=Risks]")
    [cause] = browser.find(".suspects .meant")[:1]
    assert "remote is no longer inlined into main" in browser.text(".suspects") and cause.text.strip() == "sum = remote(sum);" and cause.location["y"] < 800
    [trend] = browser.find("[data-unit=gain]")
    assert [(point["mark"], point["value"]) for point in json.loads(trend.get_attribute("data-points"))] == [("A", 0), ("B", pytest.approx(speed["ratio"] - 1))]
    assert not browser.find("a[href]:not([href^='#'])")

    browser.tab_to("[data-chart=flame] input")
    browser.type("LOCAL")
    assert browser.text("output.found").startswith("Matches: 40.0") and len(browser.find(".flame .match")) >= 1
    browser.tab_to(".flame button")
    browser.type(Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert browser.text("output.frame").startswith("local: 40.0") and [frame.text for frame in browser.find(".flame button")] == ["all", "main", "local"]
    browser.type(Keys.ESCAPE)
    assert "remote" in browser.text(".flame")

    browser.tab_to("[aria-label='Search Call sites']")
    assert len(browser.rows("Call sites")) == 10
    browser.type("REMOTE sum 11)")
    assert [row[-1] for row in browser.rows("Call sites")] == [f"sum = remote(sum + 11); // {HOSTILE}"]
    shifts = "Functions that heated or cooled"
    for hottest_in_b in (0, -1):
        browser.table(shifts).find_elements(By.CSS_SELECTOR, "th button")[2].send_keys(Keys.ENTER)
        assert browser.rows(shifts)[hottest_in_b][0] == "local"

    colours = []
    for scheme in ("light", "dark"):
        browser.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        colours.append(browser.find("body")[0].value_of_css_property("background-color"))
    assert colours == ["rgba(255, 255, 255, 1)", "rgba(18, 22, 27, 1)"]

    turned = project.pgoloop("compare", 2, 1, "--html", tmp_path / "r.html")["speed"]
    assert turned["ratio"] == pytest.approx(1 / speed["ratio"]) and "faster than candidate" in browser.open((tmp_path / "r.html").as_uri()).text("h1")
    project.pgoloop("check", 2, "--baseline", 1, "--set", "check.min_overlap=0.99", "--html", tmp_path / "r.html", status=3)
    assert "Generation 2 fails the check" in browser.open((tmp_path / "r.html").as_uri()).text()


def test_the_site_behind_a_proxy(project, daemon, browser, tmp_path):
    build_id, trace = sampled_project.recorded(project)
    project.train(APP, "--label", HOSTILE)
    project.pgoloop("compare", 1, 2, "--metric", "printed", "--bench", f"{APP} 1; echo 5")
    project.pgoloop("show", "--time", "--html", tmp_path / "generation.html")
    daemon.start("--listen", 0)
    with nginx(tmp_path / "proxy", f"location /team/pgo/ {{ proxy_pass {daemon.url}/; }}") as proxy:
        site = proxy + "/team/pgo/"
        browser.open(site + "generation?generation=2").assert_sound()
        assert "The password is the daemon's token" in browser.text() and "project" not in browser.text("body")
        browser.sign_in("wrong", then="not this daemon's token")
        browser.sign_in(daemon.token, then="Generation 2")
        browser.wait_for("The training reached")
        browser.wait_for("The compiler made")
        browser.assert_sound()
        served = browser.text("h2"), browser.rows("Outputs"), browser.rows("Programs"), browser.rows("Hottest decisions")[:10]
        assert "its own code" in browser.text(".bars") and browser.rows("Checks")[0][1] == "passed"

        browser.follow("rare", then="called in step")
        browser.assert_sound()
        browser.follow("main.c:6", then="This is the file as")
        assert browser.text("#line").strip() == "return rare(x) + 1;"
        browser.assert_sound()
        browser.follow("generation 2", then="Stages")
        browser.follow("optimize", then="The log of optimize in generation 2")
        browser.find("[name=q]")[0].send_keys("WORK.C", Keys.ENTER)
        browser.wait_for("1 matching line")
        browser.assert_sound()
        browser.follow("Back to the generation", then="Stages")
        browser.follow("Compare with the project's own build", then="against the reference")
        assert "B's counts" in browser.text("[data-chart=flame]")

        browser.follow("Trends", then="Speed against generation 1")
        browser.assert_sound()
        browser.follow("Samples", then="No samples have been uploaded")
        assert daemon.call("POST", f"/v1/samples?build_id={build_id}", trace)[0] == 201
        assert browser.open(site + "samples").rows("Uploads")[0][1:4] == ["app", "1", "1"]
        browser.assert_sound()
        browser.follow("Generations", then="A generation is")
        browser.assert_sound()
        assert browser.rows("Generations")[0][3] == HOSTILE
        browser.find("[action=compare] button")[0].click()
        browser.wait_for("count different things")
        assert len(browser.find(".flame")) == 2 and "cooled" not in browser.text() and browser.text("h1").startswith("No measurable difference")
        assert len({frame.location["y"] for frame in browser.find(".flame")[0].find_elements(By.TAG_NAME, "button")}) > 2

        for address, words in [("generation?generation=9", "no generation"), ("nothing", "no such page"), ("source?file=../../etc/passwd", "cannot be shown"),
                               ("compare?a=1", "needs two generations"), ("log?stage=999", "no log"), ("?q=nothing", "No generation matches")]:
            assert words in browser.open(site + address).text(), address
        browser.assert_sound()

    browser.open((tmp_path / "generation.html").as_uri()).assert_sound()
    assert (browser.text("h2"), browser.rows("Outputs"), browser.rows("Programs"), browser.rows("Hottest decisions")) == served


def test_a_job_is_followed_to_its_error_and_a_bisection_to_its_cause(project, daemon, browser):
    daemon.start("--listen", 0)
    browser.open(daemon.url.replace("//", f"//me:{daemon.token}@")).wait_for("There is no generation yet")
    browser.assert_sound()
    browser.follow("Trends", then="Nothing has been measured yet")
    browser.follow("Jobs", then="There is no job yet")

    lose_an_inline(project)
    steps = "; ".join(f"until [ -e ../{step} ]; do sleep 0.05; done; echo step {step}" for step in ("one", "two"))
    job = project.train(f"seq 40000; {steps}; echo '{HOSTILE}'; exit 7", "--detach")["job"]
    browser.open(f"{daemon.url}/job?job={job}").wait_for("40000", "[aria-label=Progress]")
    project.root.with_name("one").touch()
    browser.wait_for("step one", "[aria-label=Progress]")
    browser.assert_sound()
    project.root.with_name("two").touch()
    browser.wait_for("exited with status 7", "[aria-label=Error]")
    assert "allow_failure" in browser.text("[aria-label=Error]") and HOSTILE in browser.text("[aria-label=Error] .log")
    browser.follow("generation 3", then="Stages")
    assert "allow_failure" in browser.text("[aria-label=Error]") and browser.rows("Stages")[-1][:2] == ["train", "failed"]
    browser.assert_sound()
    browser.follow("The whole log of train", then="Part 1 of 2")
    later = browser.text("pre").split("\n")
    browser.follow("Next", then="Part 2 of 2")
    assert [line for line in browser.text("pre").split("\n") + later if line.isdigit()] == [str(number) for number in range(1, 40001)]

    found = project.pgoloop("bisect", 1, 2, "--test", f"[ $({CALLS}) = 12 ]", "--output", project.root.with_name("fix"))
    browser.open(f"{daemon.url}/jobs?q=BISECT").assert_sound()
    assert len(browser.rows("Jobs")) == 1
    browser.follow(str(found["job"]), then="GOOD is generation 1")
    assert found["culprits"][0]["name"] in browser.text(".box") and "[patch]" in browser.text("pre") and len(browser.rows("Tries")) == min(found["tries"], 10)
    browser.assert_sound()

    project.sql("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30) INSERT INTO job (kind, directory, request, state, of_daemon, created_at) "
                "SELECT 'run', '/', '{}', 'cancelled', 0, '2020-01-01T00:00:00Z' FROM n")
    browser.open(f"{daemon.url}/jobs?q=cancelled+2020").follow("Next", then="26 to 30 of 30")

    cookie = "; ".join(f"{each['name']}={each['value']}" for each in browser.driver.get_cookies())
    assert cookie and daemon.token not in cookie
    assert daemon.call("POST", "/v1/samples?build_id=00", "x", Authorization="", Cookie=cookie)[0] == 401
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(urllib.request.Request(f"{daemon.url}/log?stage=1", headers={"Accept": "text/html"}))
