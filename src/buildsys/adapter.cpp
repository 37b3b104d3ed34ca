#include "adapter.hpp"

#include <fmt/core.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include <llvm/Support/Threading.h>
#include "pgoloop/support/error.hpp"

namespace pgoloop::buildsys {
namespace {

// In the order of detection: a Makefile beside another system's files is often a wrapper or a product.
const std::vector<Adapter> adapters = {
    {"cmake", {"CMakeLists.txt"}, "cmake", false, cmake_steps},
    {"meson", {"meson.build"}, "meson", false, meson_steps},
    {"autotools", {"configure", "configure.ac"}, "make", true, autotools_steps},
    {"make", {"GNUmakefile", "makefile", "Makefile"}, "make", true, make_steps},
    {"bazel", {"WORKSPACE", "WORKSPACE.bazel", "REPO.bazel", "MODULE.bazel"}, "bazel", false, nullptr},
    {"command", {}, "sh", true, command_steps},
};

bool has_marker(const Adapter& adapter, const fs::path& directory) {
  return std::ranges::any_of(adapter.marker_files,
                             [&](const std::string& name) { return fs::is_regular_file(directory / name); });
}

}  // namespace

Strings system_names() {
  Strings names;
  for (const Adapter& adapter : adapters) names.push_back(adapter.name);
  return names;
}

const Adapter& adapter_for(const std::string& system) {
  const auto found = std::ranges::find(adapters, system, &Adapter::name);
  if (found != adapters.end()) return *found;
  throw bad_input(fmt::format("unknown build system '{}'", system), suggest(system, system_names()));
}

std::optional<std::string> detect_system(const fs::path& directory) {
  for (const Adapter& adapter : adapters) {
    if (has_marker(adapter, directory)) return adapter.name;
  }
  return std::nullopt;
}

BuildSettings resolve(BuildSettings settings, const fs::path& project) {
  const fs::path source = (project / settings.source).lexically_normal();
  if (!relative_inside(source, project) || !fs::is_directory(source)) {
    throw bad_input(
        fmt::format("[build] source: '{}' is not a folder in the project", settings.source.string()),
        "name a subfolder, and run pgoloop at the top of the project");
  }
  settings.source = source.lexically_relative(project);
  if (settings.system.empty()) {
    settings.system = settings.command.empty() ? detect_system(source).value_or("") : "command";
  }
  if (settings.system.empty()) {
    throw bad_input(
        fmt::format("found no CMakeLists.txt, meson.build, configure, Makefile or Bazel workspace in {}",
                    source.string()),
        "run pgoloop in the project (or use -C), or set source or command under [build] in pgoloop.toml");
  }
  const Adapter& adapter = adapter_for(settings.system);
  const bool free_form = adapter.marker_files.empty();
  if (free_form == settings.command.empty()) {
    throw bad_input("[build] command and system = \"command\" go together", "set both, or only command");
  }
  if (free_form && !(settings.targets.empty() && settings.args.empty() && settings.build_args.empty())) {
    throw bad_input("[build] targets, args and build_args do nothing for a free-form command",
                    "write them into the command");
  }
  const bool names_own_makefile = adapter.name == "make" && (any_contains(settings.args, "-f") ||
                                                             any_contains(settings.build_args, "-f"));
  if (!free_form && settings.prepare.empty() && !names_own_makefile && !has_marker(adapter, source)) {
    throw bad_input(fmt::format("there is no {} in {}", adapter.marker_files.back(), source.string()),
                    "check system and source under [build] in pgoloop.toml");
  }
  if (!settings.preset.empty() && adapter.name != "cmake")
    throw bad_input("[build] preset does nothing for " + adapter.name, "remove it");
  const bool is_bazel = adapter.name == "bazel";
  if (is_bazel ? !settings.prepare.empty() : !settings.startup_args.empty()) {
    throw bad_input(
        fmt::format("[build] {} does nothing for {}", is_bazel ? "prepare" : "startup_args", adapter.name),
        "remove it");
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(source)) {
    // Links into the user's own Bazel outputs.
    if (entry.is_symlink() && entry.path().filename().string().starts_with("bazel-"))
      settings.ignore.push_back(entry.path().filename());
  }
  if (!find_program(adapter.program) && !(is_bazel && find_program("bazelisk"))) {
    throw bad_input(fmt::format("this project needs {}, which is not on PATH", adapter.program),
                    "install it");
  }
  return settings;
}

int job_count(const BuildSettings& settings) {
  return settings.jobs.value_or(static_cast<int>(llvm::hardware_concurrency().compute_thread_count()));
}

std::string variable_for_build(const BuildSettings& settings, const char* name) {
  const auto found = settings.env.find(name);
  return found != settings.env.end() ? found->second : environment_value(name);
}

bool builds_in_copy(const BuildSettings& resolved) {
  return adapter_for(resolved.system).in_tree || !resolved.prepare.empty();
}

bool any_contains(const Strings& words, std::string_view part) {
  return std::ranges::any_of(words, [&](const std::string& word) { return contains(word, part); });
}

Strings matches(const std::string& pattern, const std::string& text) {
  const llvm::Regex expression(pattern, llvm::Regex::Newline);
  Strings found;
  llvm::SmallVector<llvm::StringRef> groups;
  for (llvm::StringRef rest = text; expression.match(rest, &groups);) {
    found.push_back(groups[1].str());
    rest = rest.substr(groups[0].end() - rest.begin());
  }
  return found;
}

}  // namespace pgoloop::buildsys
