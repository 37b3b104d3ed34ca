"""Runs the benchmarks and prints the tables of docs/performance.md. Exits 1 if a target is missed."""

import argparse
from collections.abc import Callable

import bazel
import bisection
import contexts
import decisions
import live
import loop
import machines
import packages
import packaging_zstd
import pages
import recipes
import robustness
import scale
import servers
import service
import tuned
import untrained
import verdicts
from programs import LARGE_PROGRAMS, PROGRAMS, Program, prepare
from tool import Table


def large(names: list[str] | None) -> Program:
    return next(program for program in PROGRAMS + LARGE_PROGRAMS if program.name in (names or ["postgresql"]))


def main() -> None:
    sections: dict[str, Callable[[], None]] = {
        "cost": lambda: loop.cost(programs),
        "scale": lambda: scale.measure(all_sizes),
        "packages": lambda: packages.hold_to_reference([p for p in packages.PACKAGES if not options.program or p.name in options.program]),
        "servers": lambda: servers.measure(options.program),
        "untrained": lambda: untrained.measure(programs),
        "result": lambda: loop.result(programs),
        "shim": loop.shim,
        "sampling": lambda: recipes.sampled_gain(programs),
        "sampler": lambda: recipes.sampler_cost(programs),
        "live": live.measure,
        "memory": lambda: recipes.memory(programs[-1]),
        "replay": lambda: decisions.replay([p for p in programs if p.name in ("zstd", "re2")]),
        "decisions": decisions.scale,
        "planted": bisection.planted_cases,
        "bisect": lambda: bisection.among_decisions([p for p in PROGRAMS + LARGE_PROGRAMS if p.name in (options.program or ("re2", "cppcheck", "postgresql"))]),
        "pages": lambda: pages.measure(large(options.program)),
        "faults": service.faults,
        "store": robustness.store_faults,
        "fuzz": robustness.fuzz,
        "load": service.load,
        "idle": service.among_idle_clients,
        "history": service.history,
        "bazel": bazel.against_cmake,
        "bazel-versions": bazel.newer_versions,
        "remote": lambda: machines.second_checkout(large(options.program)),
        "cluster": lambda: machines.on_cluster(large(options.program)),
        "verdicts": verdicts.on_this_machine,
        "comparison": decisions.comparison,
        "install": packaging_zstd.installed,
        "tune": lambda: tuned.against_script(all_sizes, options.budget),
        "left-out": lambda: tuned.steps_left_out([p for p in all_sizes if p.name != "postgresql"]),
        "cpython": lambda: tuned.against_cpython_s_own(options.budget),
        "profgen": lambda: contexts.measure(all_sizes),
        "audit": lambda: recipes.audits(programs, options.recipe),
    }
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--section", action="append", choices=sections, help="only this one; repeatable")
    names = [p.name for p in PROGRAMS + LARGE_PROGRAMS] + [p.name for p in packages.PACKAGES] + [servers.REDIS.name]
    parser.add_argument("--program", action="append", choices=names, help="only this one; repeatable")
    parser.add_argument("--recipe", action="append", help="audit only this one; repeatable")
    parser.add_argument("--budget", type=float, default=10, help="minutes for tuning a small program; a large one gets the time of 14 builds")
    options = parser.parse_args()
    all_sizes = [p for p in PROGRAMS + LARGE_PROGRAMS if not options.program or p.name in options.program]
    programs = [p for p in all_sizes if p in PROGRAMS]

    prepare()
    for name in options.section or sections:
        sections[name]()
    if Table.misses:
        raise SystemExit("\n".join(["\nMissed:", *Table.misses]))


if __name__ == "__main__":
    main()
