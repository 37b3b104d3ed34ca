#include "build_progress.hpp"

#include <fcntl.h>
#include <fmt/core.h>

namespace pgoloop::stages {
namespace {

// CMake and Meson list their compiles beforehand, though those of all targets and no links.
std::size_t planned_compiles(const shim::TreeLayout& tree) {
  const fs::path list = tree.build() / "compile_commands.json";
  std::size_t count = 0;
  if (!fs::exists(list)) return count;
  for_each_line(list, [&](std::string_view line) { count += trim(line).starts_with("\"file\":") ? 1 : 0; });
  return count;
}

}  // namespace

std::string progress_line(std::size_t done, std::size_t total, double seconds, double seconds_since_last) {
  if (done > total) return fmt::format("{} compiles and links so far", done);
  std::string line = fmt::format("{} of {} compiles and links", done, total);
  if (done < 2 || done == total) return line;
  const double left = seconds / static_cast<double>(done - 1) * static_cast<double>(total - done);
  // A ThinLTO link can take longer than all compiles together.
  if (seconds_since_last > left) return line;
  return fmt::format("{}, about {} left", line, format_seconds(left));
}

std::string BuildProgress::line() {
  if (!log_) log_ = Descriptor(::open(tree_.commands().c_str(), O_RDONLY | O_CLOEXEC));
  const auto count = [&](const shim::CommandRecord& command) {
    if (command.kind == shim::CommandKind::Check || command.exit_status != 0) return;
    ++done_;
    since_last_ = Stopwatch();
  };
  std::array<char, 1 << 16> block;
  for (ssize_t size = 0; (size = ::read(log_.get(), block.data(), block.size())) > 0;)
    reader_.add({block.data(), static_cast<std::size_t>(size)}, count);
  if (done_ == 0) return "";
  if (!since_first_) {
    since_first_.emplace();
    const std::size_t compiles = total_ == 0 ? planned_compiles(tree_) : 0;
    if (compiles > 0) total_ = compiles + 1;
  }
  return progress_line(done_, total_, since_first_->seconds(), since_last_.seconds());
}

}  // namespace pgoloop::stages
