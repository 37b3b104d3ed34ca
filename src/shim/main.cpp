// The compiler that a wrapped build sees. It starts once per compile, so it is small and static.
#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdio>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/hash.hpp"
#include "pgoloop/support/stopwatch.hpp"
#include "replay.hpp"
#include "rewrite.hpp"

namespace pgoloop::shim {
namespace {

// Well under the least that Linux allows for arguments and environment together.
constexpr std::size_t max_argument_bytes = 100'000;
constexpr std::uintmax_t large_source_bytes = 2 << 20;

void append_to(const fs::path& log, const std::string& record) {
  write_all(open_file(log, O_WRONLY | O_APPEND).get(), record, log);
}

class Runner {
 public:
  Runner(const TreeLayout& tree, const ShimConfig& config, std::string call_id)
      : tree_(tree), config_(config), call_id_(std::move(call_id)) {}

  [[noreturn]] void become(const CommandRecord& record) const {
    append_to(tree_.commands(), encode(record));
    Strings argv = fitted(record.argv);
    ::execv(argv[0].c_str(), pointers(argv).data());
    throw os_error("run", argv[0]);
  }

  int run(Step step) const {
    CommandRecord& record = step.record;
    if (!record.remarks.empty()) add_replay_files(tree_, record);
    if (is_recorded_aside(record)) hand_remarks_over(record);
    Strings argv = fitted(record.argv);
    if (record.kind == CommandKind::Compile && !config_.ccache.empty()) put_ccache_first(step, argv);
    const Stopwatch clock;
    pid_t child = 0;
    errno = ::posix_spawn(&child, argv[0].c_str(), nullptr, nullptr, pointers(argv).data(), environ);
    int status = 0;
    if (errno != 0 || ::waitpid(child, &status, 0) < 0) throw os_error("run", argv[0]);
    record.seconds = clock.seconds();
    record.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (record.exit_status == 0) note_results(step);
    append_to(tree_.commands(), encode(record));
    return record.exit_status;
  }

  Level level_of(const std::vector<fs::path>& inputs) const {
    int highest = -1;
    for (const fs::path& input : inputs) {
      char digit = 0;
      if (::readlink(level_mark(input).c_str(), &digit, 1) == 1) highest = std::max(highest, digit - '0');
    }
    // An object built at -O0 stays so at any level, and should not hold its libraries back.
    if (highest > 0) return {highest, true};
    for (int level = 3; level >= 0; --level) {
      if (fs::is_symlink(level_mark(std::to_string(level)))) return {level};
    }
    return {};
  }

 private:
  static std::vector<char*> pointers(Strings& argv) {
    std::vector<char*> words;
    for (std::string& word : argv) words.push_back(word.data());
    words.push_back(nullptr);
    return words;
  }

  Strings fitted(const Strings& argv) const {
    std::size_t bytes = 0;
    for (const std::string& word : argv) bytes += word.size() + 1 + sizeof(char*);
    if (bytes <= max_argument_bytes) return argv;
    std::string text;
    for (std::size_t i = 1; i < argv.size(); ++i) {
      text += '"' + replace_all(replace_all(argv[i], "\\", "\\\\"), "\"", "\\\"") + "\"\n";
    }
    const fs::path file = tree_.scratch() / (call_id_ + ".rsp");
    write_file(file, text);
    return {argv[0], "@" + file.string()};
  }

  bool is_recorded_aside(const CommandRecord& record) const {
    if (!config_.record_large_files_aside || record.kind != CommandKind::Compile || record.remarks.empty())
      return false;
    return fs::is_regular_file(record.source) && fs::file_size(record.source) >= large_source_bytes;
  }

  void hand_remarks_over(CommandRecord& record) const {
    CommandRecord aside = record;
    append(aside.argv, {"-o", "/dev/null", "-MF", "/dev/null"});
    append_to(tree_.side_compiles(), encode(aside));
    std::erase(record.argv, "-fdiagnostics-show-hotness");
    // Cancelled behind the driver, so that it still adds the line tables that postlink's remarks need.
    append(record.argv, {"-Xclang", "-opt-record-file", "-Xclang", ""});
  }

  // ccache is disabled for the build, so that one in front of the shim cannot answer for it.
  void put_ccache_first(const Step& step, Strings& argv) const {
    argv.insert(argv.begin(), config_.ccache);
    ::unsetenv("CCACHE_DISABLE");
    Strings extra = split(own_extra_files_, ':');
    extra.insert(extra.end(), step.named_files.begin(), step.named_files.end());
    ::setenv("CCACHE_EXTRAFILES", join(extra, ":").c_str(), 1);
    for (const std::string& setting : config_.ccache_environment)
      ::putenv(const_cast<char*>(setting.c_str()));
  }

  fs::path level_mark(const std::string& name) const {
    return tree_.scratch() / (hash_bytes(name).hex + ".level");
  }

  void note_results(Step& step) const {
    CommandRecord& record = step.record;
    if (record.kind != CommandKind::Link && fs::is_regular_file(record.output)) {
      record.output_hash = hash_file(record.output).hex;
    }
    if (record.kind == CommandKind::Compile) {
      const std::string level = std::to_string(link_level(record.level));
      ::unlink(level_mark(record.output).c_str());
      std::error_code already_there;
      for (const std::string& name : {record.output, level})
        fs::create_symlink(level, level_mark(name), already_there);
    }
    // Ninja deletes a dependency file as soon as it has read it. Plain assembly gets none.
    std::string depfile = fs::exists(step.depfile) ? read_file(step.depfile) : "";
    for (const fs::path& file : step.named_files) depfile += "\nflags: " + replace_all(file, " ", "\\ ");
    append_to(tree_.reads(), encode_reads(record.directory, depfile));
    if (relative_inside(step.depfile, tree_.scratch())) ::unlink(step.depfile.c_str());
  }

  const TreeLayout& tree_;
  const ShimConfig& config_;
  std::string call_id_;
  std::string own_extra_files_ = environment_value("CCACHE_EXTRAFILES");
};

// The link in bin/ that was run, also through links that the build made to it.
fs::path invoked_link() {
  fs::path link = fs::absolute(reinterpret_cast<const char*>(::getauxval(AT_EXECFN)));
  while (!fs::exists(TreeLayout{link.parent_path() / ".."}.config())) {
    if (!fs::is_symlink(link)) throw failure("this program only works inside a build that pgoloop runs");
    link = link.parent_path() / fs::read_symlink(link);
  }
  return link;
}

int run_shim(const Strings& arguments) {
  const fs::path link = invoked_link();
  const TreeLayout tree{fs::canonical(link.parent_path()).parent_path()};
  const ShimConfig config = read_config(tree.config());
  // A wrapper script that calls "clang" must not come back here.
  ::setenv("PATH", replace_all(environment_value("PATH"), tree.bin().string() + ":", "").c_str(), 1);
  Strings driver = {config.clang};
  if (contains(link.filename().string(), "++")) driver.emplace_back("--driver-mode=g++");
  const std::string call_id = std::to_string(std::chrono::steady_clock::now().time_since_epoch().count()) +
                              "-" + std::to_string(::getpid());

  Rewriter rewriter(tree, config, fs::current_path(), driver, arguments, call_id);
  const Runner runner(tree, config, call_id);
  if (rewriter.is_check()) runner.become(rewriter.check());
  for (Step& step : rewriter.compiles()) {
    if (const int status = runner.run(std::move(step))) return status;
  }
  return rewriter.links() ? runner.run(rewriter.link(runner.level_of(rewriter.link_inputs()))) : 0;
}

}  // namespace
}  // namespace pgoloop::shim

int main(int argc, char** argv) {
  try {
    return pgoloop::shim::run_shim({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "pgoloop-shim: error: %s\n", error.what());
    return 1;
  }
}
