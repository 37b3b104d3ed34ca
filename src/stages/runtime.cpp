#include "pgoloop/stages/runtime.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/reference/runtime_rules.hpp"

namespace pgoloop::stages {
namespace {

using reference::LinkedFile;

std::vector<LinkedFile> linked_files(const Build& build) {
  reference::LinkedFileReader reader;
  std::vector<LinkedFile> files;
  for (const Binary& binary : without_copies(build.binaries))
    files.push_back(reader.read(build.file_of(binary), binary.path, binary.kind));
  return files;
}

void refuse(const char* verdict, const std::optional<reference::RuntimeObjection>& objection) {
  if (!objection) return;
  throw refusal(
      fmt::format("{} under [runtime] {}: {}", objection->setting, verdict, printable(objection->reason)),
      "remove the setting; if that file is not shipped, leave it out of outputs under [build]");
}

void require_sound(const RuntimeSettings& settings, const std::vector<LinkedFile>& files) {
  refuse("is not safe", why_unsafe(settings, files));
  refuse("does not work here", why_idle(settings, files));
}

// Empty if no setting explains it.
std::string setting_behind(const RuntimeSettings& settings, const reference::Difference& difference) {
  using enum reference::DifferenceKind;
  if (difference.kind == Library && allocator_in(difference.name) == settings.allocator &&
      settings.allocator != Allocator::System)
    return "allocator";
  if (!settings.static_cxx) return "";
  // A program exports the C++ symbols that the shared runtime has too.
  const bool is_from_runtime =
      (difference.kind == Library && is_cxx_runtime(difference.name)) ||
      (difference.kind == Symbol && reference::belongs_to_cxx_runtime(difference.name)) ||
      (difference.kind == Section && difference.name == ".note.stapsdt");
  return is_from_runtime ? "static_cxx" : "";
}

}  // namespace

void check_runtime(const Plan& plan, const Toolchain& toolchain) {
  if (plan.runtime.allocator != Allocator::System) allocator_library(toolchain, plan.runtime.allocator);
  if (plan.runtime.huge_pages && plan.bolt.enabled && plan.sampling.keep_frame_pointers) {
    throw bad_input(
        "with BOLT, huge_pages moves the hot code out of its file, where samples from production would miss "
        "it",
        "turn off huge_pages under [runtime], or keep_frame_pointers under [sampling]");
  }
}

void add_runtime(OptionSet& options, const Plan& plan, const Toolchain& toolchain) {
  options.runtime = plan.runtime;
  if (plan.runtime.allocator != Allocator::System)
    options.allocator_library = allocator_library(toolchain, plan.runtime.allocator);
}

void require_safe_runtime(const RuntimeSettings& settings, const Build& build) {
  if (settings != RuntimeSettings()) refuse("is not safe", why_unsafe(settings, linked_files(build)));
}

void require_sound_runtime(const RuntimeSettings& settings, const Build& build) {
  if (settings != RuntimeSettings()) require_sound(settings, linked_files(build));
}

void require_sound_runtime(const RuntimeSettings& settings,
                           const std::vector<shim::CommandRecord>& commands) {
  if (settings == RuntimeSettings()) return;
  reference::LinkedFileReader reader;
  std::vector<LinkedFile> files;
  for (const shim::CommandRecord& command : commands) {
    const std::optional<BinaryInfo> binary =
        command.is_link() ? inspect_binary(command.output) : std::nullopt;
    if (binary) files.push_back(reader.read(command.output, display_path(command.output), binary->kind));
  }
  if (!files.empty()) require_sound(settings, files);
}

void explain_by_runtime(const RuntimeSettings& settings, const Build& build,
                        std::vector<reference::Difference>& differences) {
  for (reference::Difference& difference : differences) {
    const auto output = std::ranges::find(build.binaries, difference.file, &Binary::path);
    if (output == build.binaries.end() || output->kind != BinaryKind::Executable) continue;
    const std::string setting = setting_behind(settings, difference);
    if (setting.empty()) continue;
    difference.cause = setting + " under [runtime]";
    difference.fix = "remove that setting";
    difference.allowed = true;
  }
}

}  // namespace pgoloop::stages
