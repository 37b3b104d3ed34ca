#include <fmt/core.h>

#include "pgoloop/profile/trace.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/process.hpp"
#include "trace_parser.hpp"

namespace pgoloop::profile {
namespace {

// Leaves perf's standard output in `output`, apart from its warnings.
void run_perf(const Strings& arguments, const fs::path& perf_data, const fs::path& output) {
  // Without --force, perf refuses a file that another user recorded.
  const Captured result = capture(shell_command(
      fmt::format("exec perf {} --force -i {} >{}", shell_join(arguments),
                  shell_quote(fs::absolute(perf_data).string()), shell_quote(output.string()))));
  if (contains(result.output, "BRANCH_STACK") || contains(result.output, "branch stack")) {
    throw bad_input(display_path(perf_data) + " has no branch stacks",
                    "record with 'perf record -b', or with 'pgoloop record' where the CPU has none");
  }
  if (result.exit.ok() && !contains(result.output, "data size field is 0")) return;
  throw bad_input(
      fmt::format("perf cannot read {}: {}", display_path(perf_data),
                  printable(replace_all(std::string(trim(result.output.substr(0, 300))), "\n", " "))),
      "if it is truncated, copy or record it again");
}

}  // namespace

bool is_perf_data(const fs::path& file) {
  return read_head(file, 8) == "PERFILE2";
}

void convert_perf_data(const fs::path& perf_data, const fs::path& trace) {
  if (!find_program("perf")) {
    throw bad_input(fmt::format("reading {} needs perf, which is not on PATH", display_path(perf_data)),
                    "install it (Debian: linux-perf), or give the output of 'perf script' instead");
  }
  const TemporaryDirectory scratch(trace.parent_path());
  const fs::path text = scratch.path() / "text";
  CompressedWriter writer(trace);
  run_perf({"buildid-list"}, perf_data, text);
  for_each_line(text, [&](std::string_view line) {
    if (!line.starts_with(' ')) writer.write(fmt::format("{}{}\n", build_id_comment, line));
  });
  run_perf({"script", "--show-mmap-events", "--show-task-events", "--no-inline", "-F", "pid,ip,dso,brstack"},
           perf_data, text);
  for_each_block(text, [&](std::string_view block) { writer.write(block); });
  writer.finish();
}

}  // namespace pgoloop::profile
