#include "pgoloop/config/settings.hpp"

#include <algorithm>
#include <csignal>

#include "pgoloop/buildsys/build_system.hpp"
#include "pgoloop/profile/profile.hpp"

namespace pgoloop::config {
namespace {

constexpr double billion = 1e9;

Choice one_of(std::string& value, const Strings& words) {
  return {words, [&value] { return value; }, [&value](const std::string& word) { value = word; }};
}

template <typename Enum>
Choice one_of(Enum& value) {
  return {names_of(value), [&value] { return name_of(value); },
          [&value](const std::string& word) { value = named<Enum>(word, "choice"); }};
}

Choice one_of_signals(int& signal) {
  static const Strings names = {"SIGHUP", "SIGINT", "SIGKILL", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2"};
  static const std::vector<int> numbers = {SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
  Strings words = names;
  for (const std::string& name : names) words.push_back(name.substr(3));
  const auto get = [&signal] { return names.at(std::ranges::find(numbers, signal) - numbers.begin()); };
  const auto set = [&signal](const std::string& word) {
    signal = numbers.at(index_of(word.starts_with("SIG") ? word : "SIG" + word, names, "signal"));
  };
  return {words, get, set};
}

void add(std::vector<Setting>& settings, const std::vector<Setting>& more) {
  settings.insert(settings.end(), more.begin(), more.end());
}

std::vector<Setting> settings_of(collect::SamplingSettings& sampling) {
  return {
      {"sampling.collector", one_of(sampling.collector, {"auto", "software", "hardware"}),
       "What takes the samples. `hardware` is perf with the CPU's branch records, `software` is pgoloop's "
       "own sampler, and `auto` takes the first of those two that works."},
      {"sampling.rate", Number{&sampling.rate, 1, 100'000}, "The software collector's bursts per CPU second.",
       "5,000, and up to 30,000 for a short workload"},
      {"sampling.depth", Number{&sampling.depth, 2, 1024},
       "The branches in each burst of the software collector."},
      {"sampling.event", &sampling.event, "The hardware collector's event, as for `perf record -e`.",
       "the first known one that works"},
      {"sampling.period", Number{&sampling.period, 1000, billion},
       "The events between two samples of the hardware collector, as for `perf record -c`.",
       "200,003, and down to about 20,000 for a short workload"},
      {"sampling.min_density", Number{&sampling.min_density, 0, billion},
       "A workload runs again, and a scheduled refresh waits, until the samples are this dense. 0 accepts "
       "any samples."},
      {.key = "sampling.max_runs",
       .target = Number{&sampling.max_runs, 1, 10'000},
       .meaning = "A workload runs at most this often.",
       .turns_off = &sampling.scale_limits},
      {.key = "sampling.max_time",
       .target = Duration{&sampling.max_seconds},
       .meaning = "No further run of a workload starts after this long.",
       .turns_off = &sampling.scale_limits},
      {"sampling.scale_limits", &sampling.scale_limits,
       "Allow `max_runs` and `max_time` for each 250 kB of the sampled programs' code, up to 20 times. "
       "Setting either limit turns this off."},
      {"sampling.rounds", Number{&sampling.rounds, 1, 8},
       "How often to build and sample. A later round samples a build that has the profile so far. `csspgo` "
       "has 2."},
      {"sampling.probes", &sampling.probes,
       "Count by pseudo probe, not by source line. `autofdo` turns it off."},
      {"sampling.keep_branches", &sampling.keep_branches,
       "In a build for training, make no branch into a conditional move, so that samples show which way it "
       "goes."},
      {"sampling.max_contexts", Number{&sampling.max_contexts, 0, billion},
       "How many calling contexts of a binary are kept apart. With 0, llvm-profgen gets the samples as they "
       "are."},
      {"sampling.nest", &sampling.nest,
       "Store each callee's counts inside its caller's. `csspgo-flat` turns it off."},
      {"sampling.duplicate_contexts", &sampling.duplicate_contexts,
       "Copy nested counts into each function's own record too, so that it is not cold for callers that "
       "training missed. `csspgo` turns it on."},
      {"sampling.keep_frame_pointers", &sampling.keep_frame_pointers,
       "Keep frame pointers in the final build, so that its call stacks can be sampled in production."},
      {"sampling.profgen_options", &sampling.profgen_options, "Options for every llvm-profgen command."},
  };
}

}  // namespace

std::vector<Setting> settings_of(buildsys::BuildSettings& build) {
  return {
      {"build.system", one_of(build.system, buildsys::system_names()), "The project's build system.",
       "the first of these whose build file is found"},
      {"build.source", &build.source, "The subfolder that has the top build file.",
       "the project's own folder"},
      {"build.preset", &build.preset,
       "A CMake configure preset. Its compiler and build directory are replaced."},
      {"build.prepare", &build.prepare,
       "A shell command that runs first, at the top of a copy of the project."},
      {"build.command", &build.command,
       "A shell command that builds the project, in place of a build system. It gets `$CC`, `$CXX` and "
       "`$PGOLOOP_JOBS`."},
      {"build.targets", &build.targets, "What to build.", "the build's default target"},
      {"build.args", &build.args,
       "Arguments for the configure step: `cmake`, `meson setup` or `./configure`. Make and Bazel get them "
       "on their command line."},
      {"build.build_args", &build.build_args,
       "Arguments for the build step: `cmake --build`, `meson compile`, `make` or `bazel build`."},
      {"build.startup_args", &build.startup_args, "Bazel's startup options."},
      {"build.outputs", &build.outputs, "Patterns for the executables and libraries that matter.",
       "all that were linked"},
      {"build.ignore", &build.ignore,
       "Patterns for files and folders that are no part of the build. They are not copied, and changing them "
       "rebuilds nothing."},
      {"build.no_lto", &build.no_lto, "Patterns for source files and folders that are compiled without LTO."},
      {"build.no_profile", &build.no_profile,
       "Patterns for source files and folders that get neither counters nor the profile."},
      {"build.own_linker", &build.own_linker,
       "Patterns for outputs that the project's own linker makes in place of lld. Their objects get the "
       "profile, but no LTO."},
      {"build.fat_libraries", &build.fat_libraries,
       "Patterns for static libraries whose objects get machine code beside their bitcode, so that they can "
       "be installed."},
      {"build.file_macro", one_of(build.file_macro),
       "What `__FILE__` is. An absolute path lets a test find its data, but makes the binary depend on where "
       "the project is."},
  };
}

std::vector<Setting> settings_of(collect::Workload& workload) {
  return {
      {"train.name", &workload.name, "The workload's name in stage names and messages.", "its position"},
      {"train.command", &workload.command, "The shell command to train on. It must be given."},
      {"train.inputs", &workload.inputs,
       "Files, folders or patterns that it reads. A change to one trains again."},
      {"train.weight", Number{&workload.weight, profile::min_weight, profile::max_weight},
       "Multiplies its counts. If any weight is a fraction, all are scaled up to whole numbers."},
      {"train.timeout", Duration{&workload.timeout},
       "The time for `command`, and as much for `setup` and for `warmup`. All their processes are then "
       "ended."},
      {"train.allow_failure", &workload.allow_failure, "Use its counts even if it fails or times out."},
      {"train.user", &workload.user,
       "The account that its commands run under. pgoloop must run as that, or as root.", "pgoloop's own"},
      {"train.install", &workload.install,
       "Install the build into `$PGOLOOP_INSTALL` first, and put its programs and libraries first on the "
       "search paths."},
      {"train.programs", &workload.programs,
       "Patterns for the outputs that matter. Each must run, and other programs are left out.",
       "all outputs"},
      {"train.setup", &workload.setup, "A command that runs first, and whose work is not counted."},
      {"train.warmup", &workload.warmup,
       "A command that runs just before `command`. Its work is not counted, nor is the server's for it."},
      {"train.server", &workload.server,
       "A command that is started before `command` and stopped after it. It may put itself in the "
       "background."},
      {"train.ready", &workload.ready,
       "A command that succeeds once the server is ready. It is tried until it does."},
      {"train.ready_timeout", Duration{&workload.ready_timeout}, "How long the server has to get ready."},
      {"train.stop", &workload.stop, "A command that stops the server.", "send `stop_signal`"},
      {"train.stop_timeout", Duration{&workload.stop_timeout},
       "How long the server has to stop before it is killed."},
      {"train.stop_signal", one_of_signals(workload.stop_signal),
       "The signal that all the server's processes get if there is no `stop`."},
  };
}

std::vector<Setting> settings_of(Plan& plan) {
  std::vector<Setting> settings = {
      {"record_inlines", &plan.record_inlines, "Keep each inline decision of the optimized build."},
      {"lto", one_of(plan.lto),
       "What object files hold: bitcode for ThinLTO, bitcode and machine code, or machine code alone."},
      {"strip", &plan.strip,
       "Strip the outputs, with `NAME.debug` beside each. `install` puts those under "
       "`usr/lib/debug/.build-id`."},
      {"untrained", one_of(plan.untrained), "What the code that training did not reach is optimized for."},
      {"toolchain.clang", &plan.clang,
       "The compiler. lld, llvm-ar and llvm-profdata come from its own installation, never from `PATH`.",
       "`$CC` if it is a clang, else the newest on `PATH` that has its lld and llvm-profdata"},
  };
  add(settings, settings_of(plan.build));
  add(settings,
      {
          {"llvm.options", LlvmOptions{&plan.llvm},
           "Options of LLVM itself, as after `-mllvm`. Each reaches both ThinLTO phases. A later one "
           "replaces one of the same name."},
          {"instrument.continuous", &plan.counters.continuous,
           "Keep the counters in a mapped file, so that they survive SIGTERM, SIGKILL and `_exit`. The "
           "targets of indirect calls are then neither counted nor used, and processes that run at once need "
           "`atomic` to be exact."},
          {"instrument.atomic", &plan.counters.atomic,
           "Count exactly in threads, at some cost in training time."},
          {"instrument.value_counters", Number{&plan.counters.value_counters, 1, 255},
           "How many targets of an indirect call there is room to count, on average for each call site."},
          {"inlining.cost_benefit", &plan.inlining.cost_benefit,
           "Decide hot call sites by the cycles saved against the size added. With a sample profile it "
           "affects only postlink's CGSCC inliner.",
           "on for instrumented profiles, off for sampled ones"},
          {"inlining.savings_multiplier", Number{&plan.inlining.savings_multiplier, 1, 1e6},
           "A higher value makes cost-benefit analysis accept more.", "LLVM's 8"},
          {"inlining.loader", &plan.inlining.loader,
           "Let the sample loader inline. Without it, the samples of inlined copies go back to the functions "
           "themselves, and the CGSCC inliner still inlines on those."},
          {"inlining.static_thresholds", &plan.inlining.static_thresholds,
           "Have the CGSCC inliner decide as it would without a profile. No count is then hot or cold to "
           "other passes either."},
          {"patch.replay", &plan.patch.replay,
           "A replay file whose lines hold in every optimized build. The heuristics decide all other calls."},
          {"patch.profile", &plan.patch.profile, "A profile to take the counts of `functions` from."},
          {"patch.functions", &plan.patch.functions,
           "The functions that get their counts from there, as the profile names them. `(thresholds)` stands "
           "for the lines of hot and cold."},
          {"layout.function_order", one_of(plan.layout.function_order, {"cdsort", "hfsort", "none"}),
           "How the linker orders functions by the profile's call graph.", "lld's own choice"},
          {"layout.split_functions", &plan.layout.split_functions,
           "Move the cold blocks of hot functions to `.text.split`. With pseudo probes, LLVM 22 can fail to "
           "link that."},
          {"bolt.enabled", &plan.bolt.enabled, "Lay the optimized binaries out again with llvm-bolt."},
          {"bolt.profile", one_of(plan.bolt.profile),
           "Where BOLT's counts come from: its own counters, which need a normal exit, or the sampling "
           "collector."},
          {"bolt.options", &plan.bolt.options,
           "Options for llvm-bolt. One with the name of pgoloop's own layout or splitting option replaces "
           "that."},
          {"runtime.allocator", one_of(plan.runtime.allocator),
           "The library that programs take `malloc` and `new` from."},
          {"runtime.static_cxx", &plan.runtime.static_cxx, "Link the C++ runtime into programs."},
          {"runtime.direct_binding", &plan.runtime.direct_binding,
           "Have a shared library call its own functions directly, so that no other file can replace them."},
          {"runtime.huge_pages", &plan.runtime.huge_pages,
           "Align the code of programs to 2 MB pages. With BOLT, a program moves its hot code to them when "
           "it starts."},
          {"audit.allow", MismatchNames{&plan.allowed_mismatches},
           "The names of differences between prelink and postlink that are deliberate."},
          {"verify.enabled", &plan.verify.enabled,
           "Make the reference build, and hold the optimized build to it. `verify = false` above the first "
           "table is short for turning it off."},
          {"verify.command", &plan.verify.command,
           "A shell command that runs the project's tests on `$PGOLOOP_BUILD`. It runs in the project's "
           "folder."},
          {"verify.timeout", Duration{&plan.verify.timeout}, "The tests are ended after this long."},
          {"verify.allow", &plan.verify.allow,
           "Patterns for the files, symbols, libraries and sections that may differ from the reference."},
      });
  add(settings, settings_of(plan.sampling));
  return settings;
}

std::vector<Setting> settings_of(compare::BenchSettings& bench) {
  std::vector<Setting> settings = {
      {"bench.command", &bench.workload.command,
       "The shell command that `compare`, `check` and `tune` measure. It runs as a workload does."},
      {"bench.metric", one_of(bench.metric, compare::metric_names),
       "What is measured: wall time, CPU time, instructions executed, or a figure that the command prints.",
       "`printed` if there are `figures`, else `time`"},
      {"bench.pattern", &bench.pattern,
       "For `printed`: a POSIX extended expression. The figure is its first group, in its last match.",
       "the first of `figures`, else the last number"},
      {"bench.higher_is_better", &bench.higher_is_better, "For `printed`: the figure is a rate, not a cost."},
      {"bench.figures", &bench.figures,
       "Printed figures that are each compared. A table has a `name`, a `pattern` and perhaps "
       "`higher_is_better`."},
      {"bench.budget", Duration{&bench.budget_seconds}, "The time for the whole measurement."},
      {"bench.timeout", Duration{&bench.workload.timeout}, "The time for one run."},
      {"bench.warmup", CommandOrCount{&bench.workload.warmup, &bench.warmup_runs},
       "A command that runs before each timed one, as in `[[train]]`. A number means `warmup_runs`."},
      {"bench.warmup_runs", Number{&bench.warmup_runs, 0, 1000},
       "How many first runs of each build do not count."},
      {"bench.precision", Number{&bench.precision, 0, 1},
       "Stop when the ratio is known this closely, or to within half the difference."},
      {"bench.programs", &bench.workload.programs,
       "Patterns for the outputs that are compared. Both sides get the same copy of any other, such as a "
       "load generator.",
       "all outputs"},
  };
  for (Setting setting : settings_of(bench.workload)) {
    setting.key = "bench." + setting.name();
    setting.meaning = "As in `[[train]]`.";
    if (setting.key == "bench.name" || setting.key == "bench.weight") {
      setting.meaning = "It has no effect, and is taken so that a `[[train]]` table can be copied.";
      setting.when_unset = {};
    }
    if (std::ranges::count(settings, setting.key, &Setting::key) == 0) settings.push_back(setting);
  }
  return settings;
}

std::vector<Setting> settings_of(Config& config) {
  std::vector<Setting> settings = settings_of(config.plan);
  add(settings,
      {
          {"build.env", &config.host.env,
           "Variables for the build. They may be secret, so only their hash is stored."},
          {"build.install", &config.host.install,
           "A shell command in place of the project's install step. It gets `$DESTDIR` and "
           "`$PGOLOOP_BUILD`."},
          {"build.install_writes", &config.host.install_writes,
           "Existing folders or files that the install step may write to, besides `$DESTDIR`, `$TMPDIR` and "
           "its build tree."},
          {"build.jobs", Number{&config.host.jobs, 1, 4096}, "How many compiles run at once.",
           "one for each core"},
          {"build.max_memory", Size{.value = &config.host.max_memory_bytes, .may_be_zero = false},
           "No more runs of llvm-profgen start at once than are likely to fit in this.", "`\"4GB\"`"},
          {"build.ccache", &config.host.ccache,
           "Parse through ccache, not pgoloop's own cache, in the builds that record no inline decisions.",
           "on if `record_inlines` or `[cache]` is off, and `CC`, `CXX`, `PATH`, `args` or a CMake launcher "
           "variable mentions ccache"},

          {"cache.enabled", &config.host.cache.enabled,
           "Reuse parsed sources, objects and links from earlier builds."},
          {"cache.directory", &config.host.cache.directory,
           "A folder for the cache, which several stores and checkouts can share.",
           "`$PGOLOOP_CACHE`, else `cache/` in the store"},
          {"cache.max_size", Size{.value = &config.host.cache.max_bytes, .may_be_zero = false},
           "After each build, what was used longest ago is removed until the cache is this small.",
           "`\"10GB\"`"},
          {"cache.remote", &config.host.cache.remote.url,
           "The URL of an HTTP server that shares the cache among machines. Its token is in "
           "`$PGOLOOP_CACHE_TOKEN`.",
           "`$PGOLOOP_CACHE_REMOTE`"},
          {"cache.read_only", &config.host.cache.remote.read_only, "Upload nothing to that server."},

          {"cluster.engine", one_of(config.host.cluster.engine), "Where the heavy work runs."},
          {"cluster.nodes", Number{&config.host.cluster.nodes, 1, 1000}, "How many nodes to ask for."},
          {"cluster.cpus", Number{&config.host.cluster.cpus, 1, 4096},
           "How many CPUs to ask for on each node.", "whole nodes"},
          {"cluster.options", &config.host.cluster.options,
           "More options for `salloc`, such as a partition or a time limit."},
          {"cluster.timeout", Duration{&config.host.cluster.timeout_seconds},
           "A node that is silent for this long is left out, and its work is done again."},
      });
  add(settings, settings_of(config.bench));
  add(settings,
      {
          {"check.max_stale", Number{&config.check.max_stale, 0, 1},
           "The share of a given profile that may no longer match the code. `run` holds to it too."},
          {"check.baseline", &config.check.baseline, "The generation that `check` compares with.",
           "the label to promote, else `previous`"},
          {"check.max_slowdown", Number{&config.check.max_slowdown, 0, 0.99},
           "Fail if it is measurably slower than the baseline, and by more than this share."},
          {"check.max_size_growth", Number{&config.check.max_size_growth, 0, 0.99},
           "Fail if its code has grown by more than this share."},
          {"check.min_overlap", Number{&config.check.min_overlap, 0, 1},
           "Fail if its profile has less than this share in common with the baseline's."},
          {"check.max_untrained", Number{&config.check.max_untrained, 0, 1},
           "Fail if more than this share of the work in `against` is in code that its training missed."},
          {"check.against", &config.check.against,
           "For `max_untrained`: a file of samples, a profile, a generation, or `uploads`."},
          {"check.min_density", Number{&config.check.min_density, 0, 1e12},
           "Fail if its sample profile is less dense."},

          {"daemon.jobs", Number{&config.daemon.jobs, 1, 256}, "How many jobs run at once."},
          {"daemon.listen", &config.daemon.listen,
           "Also serve over TCP, at `\"PORT\"` on loopback or at `\"HOST:PORT\"`. Port 0 takes a free one."},
          {"daemon.token_file", &config.daemon.token_file,
           "A file with the token for TCP clients: one line of at least 16 characters.",
           "one is made in the store"},
          {"daemon.max_upload", Size{&config.daemon.max_upload_bytes}, "The largest upload of samples."},
          {"daemon.max_unpacked", Size{&config.daemon.max_unpacked_bytes},
           "The largest upload once it is decompressed."},
          {"daemon.log_size", Size{.value = &config.daemon.log_bytes, .may_be_zero = false},
           "The size of `daemon/daemon.log`, and of each of its 3 older files."},
          {"daemon.refresh_every", Duration{&config.daemon.refresh_seconds},
           "Run `--from-uploads` at most this often, if there are new uploads."},
          {"daemon.refresh_label", &config.daemon.refresh_label,
           "The label that the result of such a run gets."},
          {"uploads.half_life", Duration{&config.upload_half_life_seconds},
           "An uploaded sample's weight halves each time that it is this much older than the newest."},

          {"retention.keep", Number{&config.retention.keep, 0, billion},
           "How many successful generations to keep. Unless it is 0, newer failed ones stay too, so that a "
           "run can resume them."},
          {"retention.older_than", Duration{&config.retention.keep_younger_than_seconds},
           "Remove only generations that are older than this."},
          {"retention.max_size", Size{&config.retention.max_bytes},
           "Go on to remove the oldest until the store is about this size, but never the latest."},
          {"retention.sampled_within", Duration{&config.retention.sampled_within_seconds},
           "How long an upload protects the generation of its binary, and how long an unused upload or "
           "registration is kept."},
      });
  return settings;
}

std::string Setting::table() const {
  const std::size_t dot = key.find('.');
  return dot == std::string::npos ? "" : key.substr(0, dot);
}

std::string Setting::name() const {
  return key.substr(key.find('.') + 1);
}

bool Setting::is_for_recipes() const {
  static const Strings about_one_project = {"toolchain", "build",  "train",   "bench",     "cache",
                                            "cluster",   "daemon", "uploads", "retention", "patch"};
  return std::ranges::count(about_one_project, table()) == 0;
}

}  // namespace pgoloop::config
