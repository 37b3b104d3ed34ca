#include "pgoloop/compare/bench.hpp"

#include <fmt/core.h>
#include <linux/perf_event.h>
#include <llvm/Support/Regex.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <cmath>
#include <random>

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/file_lock.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "pgoloop/support/process.hpp"
#include "pgoloop/support/stopwatch.hpp"

namespace pgoloop::compare {
namespace {

constexpr const char* any_number = "(-?([0-9][0-9,]*(\\.[0-9]+)?|\\.[0-9]+)([eE][-+]?[0-9]+)?)";

double children_cpu_seconds() {
  rusage usage = {};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

// Counts in the programs that this process starts from now on. Closed if the CPU cannot.
Descriptor instruction_counter() {
  perf_event_attr event = {
      .type = PERF_TYPE_HARDWARE, .size = sizeof event, .config = PERF_COUNT_HW_INSTRUCTIONS};
  event.disabled = event.inherit = event.enable_on_exec = event.exclude_kernel = event.exclude_hv = 1;
  return Descriptor(
      static_cast<int>(::syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

// "1,234.5" is plain, but "1,5" may be a decimal comma.
std::optional<double> parse_figure(const std::string& text) {
  if (!llvm::Regex("^([0-9]*|[1-9][0-9]{0,2}(,[0-9]{3})+)(\\.[0-9]+)?([eE][-+]?[0-9]+)?,?$").match(text))
    return std::nullopt;
  const double figure = std::strtod(replace_all(text, ",", "").c_str(), nullptr);
  return figure > 0 && std::isfinite(figure) ? std::optional(figure) : std::nullopt;
}

class Meter {
 public:
  Meter(const BenchSettings& settings, const Contender& contender, const BenchPlace& place)
      : settings_(settings), contender_(contender), project_(place.project), build_(contender.build) {
    uses_valgrind_ = settings.metric == "instructions" && !instruction_counter();
    if (uses_valgrind_) strip_copies(place.toolchain);
  }

  double cost() const {
    write_file(log_, "");
    ProcessSpec spec{shell_command(settings_.command),
                     project_,
                     {{"PGOLOOP_BUILD", build_}, {"LLVM_PROFILE_FILE", "/dev/null"}},
                     log_};
    const TemporaryDirectory reports(scratch_.path());
    if (uses_valgrind_) {
      spec.argv.insert(spec.argv.begin(),
                       {"valgrind", "--tool=cachegrind", "--cache-sim=no", "--trace-children=yes", "--quiet",
                        "--cachegrind-out-file=" + (reports.path() / "%p").string()});
    }
    const Descriptor counter = settings_.metric == "instructions" ? instruction_counter() : Descriptor();
    const double cpu_before = children_cpu_seconds();
    const Stopwatch clock;
    const ProcessExit exit = run(spec, settings_.timeout_seconds);
    const double seconds = clock.seconds();
    if (!exit.ok()) {
      throw failure(fmt::format("the benchmark {} on {}: {}\n{}", exit.describe(), contender_.name,
                                settings_.command, log_excerpt(log_)),
                    "fix it; it finds the programs in \"$PGOLOOP_BUILD\"");
    }
    if (settings_.metric == "time") return seconds;
    if (settings_.metric == "cpu") return std::max(children_cpu_seconds() - cpu_before, 1e-6);
    if (settings_.metric == "printed") return settings_.higher_is_better ? 1 / printed() : printed();
    return uses_valgrind_ ? simulated(reports.path()) : counted_by(counter);
  }

 private:
  // Debian's valgrind gives up on DWARF 5.
  void strip_copies(const Toolchain& toolchain) {
    build_ = scratch_.path() / "build";
    mirror_tree(contender_.build, build_, contender_.binaries);
    for (const fs::path& binary : contender_.binaries)
      capture({toolchain.tool("llvm-strip"), "--strip-debug", build_ / binary});
  }

  static double counted_by(const Descriptor& counter) {
    std::uint64_t count = 0;
    if (::read(counter.get(), &count, sizeof count) != sizeof count || count == 0)
      throw failure("the CPU's instruction counter gave nothing", "use another metric");
    return static_cast<double>(count);
  }

  double simulated(const fs::path& reports) const {
    double count = 0;
    for (const fs::directory_entry& report : fs::directory_iterator(reports)) {
      const std::string tail = read_tail(report, 200);
      if (const std::size_t at = tail.rfind("summary:"); at != std::string::npos)
        count += std::strtod(&tail[at + 8], nullptr);
    }
    if (count == 0) throw failure("valgrind counted nothing\n" + log_excerpt(log_), "use another metric");
    return count;
  }

  double printed() const {
    const llvm::Regex pattern(settings_.pattern.empty() ? any_number : settings_.pattern);
    std::string last;
    for_each_line(log_, [&](std::string_view raw) {
      const std::string line = without_colours(raw);
      llvm::SmallVector<llvm::StringRef> groups;
      for (llvm::StringRef rest = line; pattern.match(rest, &groups) && !groups[0].empty();
           rest = rest.substr(groups[0].end() - rest.begin()))
        last = groups[1].trim();
    });
    if (const auto figure = parse_figure(last)) return *figure;
    throw failure(fmt::format("the benchmark printed {} on {}\n{}",
                              last.empty() ? "no figure"
                                           : "'" + printable(last) + "', which is no plain positive number,",
                              contender_.name, log_excerpt(log_)),
                  "have it print one such as 1234.5, and choose it with pattern under [bench]");
  }

  const BenchSettings& settings_;
  const Contender& contender_;
  fs::path project_;
  fs::path build_;
  bool uses_valgrind_ = false;
  TemporaryDirectory scratch_;
  fs::path log_ = scratch_.path() / "log";
};

}  // namespace

void check_bench(const BenchSettings& settings) {
  index_of(settings.metric, metric_names, "metric");
  if (settings.metric != "printed" && (!settings.pattern.empty() || settings.higher_is_better))
    throw bad_input("pattern and higher_is_better are for a figure that the benchmark prints",
                    "set metric = \"printed\" under [bench]");
  if (const llvm::Regex pattern(settings.pattern);
      !settings.pattern.empty() && (!pattern.isValid() || pattern.getNumMatches() == 0)) {
    throw bad_input(
        fmt::format("'{}' is no POSIX extended expression with a group", printable(settings.pattern)),
        "for example: 'requests/s: ([0-9.]+)'");
  }
  if (settings.metric == "instructions" && !instruction_counter() && !find_program("valgrind"))
    throw bad_input("this machine has no instruction counter, and valgrind is not on PATH",
                    "install valgrind, or use another metric");
}

Speed measure(const BenchSettings& settings, const Contender& a, const Contender& b,
              const BenchPlace& place) {
  const auto alone = lock_machine(LockMode::Exclusive, place.on_wait);
  const Meter meter_a(settings, a, place);
  const Meter meter_b(settings, b, place);
  const Stopwatch clock;
  const auto may_go_on = [&](const Speed& so_far) {
    return place.on_pair(so_far, clock.seconds()) &&
           (clock.seconds() < settings.budget_seconds || so_far.pairs < settings.min_pairs);
  };
  Speed speed = race([&](Side side) { return (side == Side::A ? meter_a : meter_b).cost(); },
                     {.warmup = settings.warmup,
                      .precision = settings.precision,
                      .seed = std::random_device()(),
                      .may_go_on = may_go_on});
  if (settings.higher_is_better) {
    speed.a_median = 1 / speed.a_median;
    speed.b_median = 1 / speed.b_median;
  }
  return speed;
}

}  // namespace pgoloop::compare
