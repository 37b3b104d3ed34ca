#include "pgoloop/toolchain/toolchain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop {
namespace {

constexpr const char* choose_hint = "name one with --clang, or with clang = \"...\" under [toolchain]";

std::vector<fs::path> entries_starting(const fs::path& directory, std::string_view prefix) {
  std::vector<fs::path> found;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, missing)) {
    if (entry.path().filename().string().starts_with(prefix)) found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

bool is_ccache(const fs::path& program) {
  std::error_code missing;
  return fs::canonical(program, missing).filename() == "ccache";
}

// ccache's links are passed over: pgoloop puts ccache behind its shim itself.
std::optional<fs::path> find_compiler(const std::string& name) {
  auto found = find_program(name);
  if (!found || !is_ccache(*found)) return found;
  for (const std::string& directory : split(environment_value("PATH"), ':')) {
    const auto other = find_program((directory / found->filename()).string());
    if (other && !is_ccache(*other)) return other;
  }
  return std::nullopt;
}

std::vector<fs::path> profile_runtimes(const Toolchain& toolchain) {
  std::vector<fs::path> found;
  for (const fs::path& target : entries_starting(toolchain.resource_directory / "lib", "")) {
    for (const fs::path& library : entries_starting(target, "libclang_rt.profile")) found.push_back(library);
  }
  return found;
}

std::string size_and_time(const fs::path& file) {
  std::error_code missing;
  return fmt::format("{} {} {}\n", file.string(), fs::file_size(file, missing),
                     fs::last_write_time(file, missing).time_since_epoch().count());
}

Hash identify(const Toolchain& toolchain, const std::string& banner) {
  std::vector<fs::path> parts = profile_runtimes(toolchain);
  parts.push_back(toolchain.clang);
  for (const char* tool : {"clang", "ld.lld", "llvm-profdata", "llvm-profgen", "llvm-ar"}) {
    parts.push_back(toolchain.tools_directory / tool);
  }
  for (const char* prefix : {"libLLVM.so", "libLLVM-", "libclang-cpp.so"}) {
    const auto libraries = entries_starting(toolchain.tools_directory.parent_path() / "lib", prefix);
    parts.insert(parts.end(), libraries.begin(), libraries.end());
  }
  for (const std::string& line : split(banner, '\n')) {
    if (line.starts_with("Configuration file: ")) parts.emplace_back(line.substr(line.find(':') + 2));
  }
  std::string description = banner;
  for (const fs::path& part : parts) description += size_and_time(part);
  return hash_bytes(description);
}

std::optional<Toolchain> probe(const fs::path& clang) {
  // With -### the version comes first, which saves a second start of clang.
  const std::string answer = capture({clang, "-###", "-print-resource-dir"}).output;
  const std::string banner = answer.substr(0, trim(answer).rfind('\n') + 1);
  const std::string_view marker = "clang version ";
  const std::size_t at = banner.find(marker);
  if (at == std::string::npos) return std::nullopt;
  Toolchain toolchain{.clang = clang};
  const std::size_t start = at + marker.size();
  toolchain.version = banner.substr(start, banner.find_first_of(" \n", start) - start);
  toolchain.major = static_cast<int>(std::strtol(toolchain.version.c_str(), nullptr, 10));
  toolchain.resource_directory = fs::weakly_canonical(trim(answer.substr(banner.size())));
  // PREFIX/lib/clang/VERSION, which also sees through wrapper scripts.
  toolchain.tools_directory = toolchain.resource_directory.parent_path().parent_path().parent_path() / "bin";
  if (!fs::exists(toolchain.tools_directory / "clang")) {
    toolchain.tools_directory = fs::canonical(clang).parent_path();
  }
  toolchain.identity = identify(toolchain, banner);
  return toolchain;
}

std::optional<Toolchain> from_environment() {
  for (const std::string& word : split(environment_value("CC"), ' ')) {
    if (word.ends_with("ccache")) continue;
    const auto compiler = find_compiler(word);
    return compiler ? probe(*compiler) : std::nullopt;
  }
  return std::nullopt;
}

bool has_its_tools(const Toolchain& toolchain) {
  return toolchain.find_tool("ld.lld") && toolchain.find_tool("llvm-profdata");
}

// The newest that has its tools, or else the newest, so that an error can say what that lacks.
std::optional<Toolchain> best_on_path() {
  std::set<std::pair<int, std::string>, std::greater<>> numbered;
  for (const std::string& directory : split(environment_value("PATH"), ':')) {
    for (const fs::path& program : entries_starting(directory, "clang-")) {
      const std::string name = program.filename().string();
      char* rest = nullptr;
      const auto major = static_cast<int>(std::strtol(name.c_str() + name.find('-') + 1, &rest, 10));
      if (major > 0 && *rest == '\0' && find_compiler(name)) numbered.emplace(major, name);
    }
  }
  std::optional<Toolchain> best;
  const auto consider = [&](const fs::path& clang) {
    const std::optional<Toolchain> other = probe(clang);
    const auto rank = [](const Toolchain& each) { return std::pair(has_its_tools(each), each.major); };
    if (other && (!best || rank(*other) > rank(*best))) best = other;
  };
  for (const auto& [major, name] : numbered) {
    if (!best || !has_its_tools(*best)) consider(*find_compiler(name));
  }
  const auto plain = find_compiler("clang");
  // Asking a clang costs a start of it, and a plain one is often a link to a numbered one.
  const auto is_plain = [&](const auto& entry) {
    return fs::equivalent(*find_compiler(entry.second), *plain);
  };
  if (plain && !(best && std::ranges::any_of(numbered, is_plain))) consider(*plain);
  return best;
}

Toolchain choose_toolchain(const std::optional<std::string>& requested) {
  if (requested) {
    const auto compiler = find_compiler(*requested);
    if (!compiler) throw bad_input(fmt::format("cannot find the compiler '{}'", *requested), choose_hint);
    if (auto toolchain = probe(*compiler)) return *toolchain;
    throw bad_input(fmt::format("{} is not a clang", compiler->string()), choose_hint);
  }
  if (auto toolchain = from_environment()) return *toolchain;
  if (auto toolchain = best_on_path()) return *toolchain;
  throw bad_input("there is no clang on PATH",
                  "install one (Debian: apt-get install clang-22 lld-22 llvm-22 libclang-rt-22-dev)");
}

std::mutex newest_mutex;
std::optional<Toolchain> newest_found;

}  // namespace

std::optional<fs::path> Toolchain::find_tool(std::string_view name) const {
  return find_program((tools_directory / name).string());
}

fs::path Toolchain::tool(std::string_view name) const {
  if (auto found = find_tool(name)) return *found;
  throw bad_input(
      fmt::format("clang {} has no {} beside it in {}", version, name, tools_directory.string()),
      fmt::format("install it (Debian: apt-get install {}-{}), or choose another clang with --clang",
                  name == "ld.lld" ? "lld" : "llvm", major));
}

Hash identity_of_file(const fs::path& file) {
  return hash_bytes(size_and_time(file));
}

Hash Toolchain::identity_of(std::string_view tool_name) const {
  return identity_of_file(tools_directory / tool_name);
}

void Toolchain::require_profile_runtime() const {
  if (!profile_runtimes(*this).empty()) return;
  throw bad_input(fmt::format("clang {} lacks the profiling runtime (libclang_rt.profile)", version),
                  fmt::format("install compiler-rt (Debian: apt-get install libclang-rt-{}-dev)", major));
}

fs::path Toolchain::profile_runtime() const {
  const Captured planned = capture({clang, "-###", "-fprofile-generate", "-x", "c", "/dev/null"});
  for (const std::string& word : split(planned.output, '"')) {
    if (fs::path(word).filename().string().starts_with("libclang_rt.profile")) return word;
  }
  throw failure(fmt::format("clang {} names no profiling runtime", version), "run 'pgoloop doctor'");
}

bool Toolchain::runtime_expands_build_id() const {
  return std::ranges::any_of(profile_runtimes(*this), [](const fs::path& library) {
    return library.extension() == ".a" && contains(read_file(library), "Unable to get binary ID");
  });
}

Toolchain find_toolchain(const std::optional<std::string>& requested) {
  Toolchain toolchain = choose_toolchain(requested);
  const std::scoped_lock lock(newest_mutex);
  if (!newest_found || toolchain.major > newest_found->major) newest_found = toolchain;
  return toolchain;
}

Toolchain newest_toolchain() {
  std::unique_lock lock(newest_mutex);
  if (newest_found) return *newest_found;
  lock.unlock();
  return find_toolchain(std::nullopt);
}

}  // namespace pgoloop
