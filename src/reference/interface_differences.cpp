#include <fmt/core.h>

#include <algorithm>

#include "generated_text.hpp"
#include "pgoloop/reference/differences.hpp"
#include "pgoloop/shim/compiler_call.hpp"

namespace pgoloop::reference {
namespace {

// The compiler adds these itself, and a linker keeps one only if the code, as optimized, uses it.
bool is_compilers_own(const std::string& library) {
  return shim::starts_with_any(library, {"libgcc_s.", "ld-linux", "libmvec.", "libunwind.", "libc++abi."});
}

bool is_language_runtime(const std::string& library) {
  return shim::starts_with_any(library, {"libc.", "libm.", "libstdc++.", "libc++.", "libatomic."});
}

std::string bare(const std::string& versioned) {
  return versioned.substr(0, versioned.find('@'));
}

class InterfaceComparison {
 public:
  InterfaceComparison(const fs::path& output, const Interface& reference, const Interface& optimized,
                      const LinkFacts& links)
      : output_(output), reference_(reference), optimized_(optimized), links_(links) {}

  std::vector<Difference> differences() {
    compare_libraries();
    compare_run_paths();
    compare_symbols();
    compare_sections();
    return found_;
  }

 private:
  void add(DifferenceKind kind, const std::string& name, const std::string& finding) {
    found_.push_back(
        {kind, name, output_, printable(fmt::format("the optimized {} {}", output_.string(), finding))});
  }

  void compare_libraries() {
    if (reference_.soname != optimized_.soname) {
      add(DifferenceKind::Library, reference_.soname.empty() ? optimized_.soname : reference_.soname,
          fmt::format("has the soname '{}', and '{}' in the project's own build", optimized_.soname,
                      reference_.soname));
    }
    const auto needs = [](const Interface& binary, const std::string& library) {
      // One that has no soname is known by its path, which is in the build's own tree.
      return std::ranges::any_of(binary.needed_libraries, [&](const fs::path& needed) {
        return needed.filename() == fs::path(library).filename();
      });
    };
    for (const std::string& library : reference_.needed_libraries) {
      if (needs(optimized_, library) || is_compilers_own(library)) continue;
      if (links_.have_same_flags && is_language_runtime(library)) continue;
      add(DifferenceKind::Library, library,
          fmt::format("does not need {}, as it does in the project's own build", library));
    }
    for (const std::string& library : optimized_.needed_libraries) {
      if (needs(reference_, library) || is_compilers_own(library)) continue;
      if (links_.have_same_flags && is_language_runtime(library)) continue;
      add(DifferenceKind::Library, library,
          fmt::format("needs {}, which it does not in the project's own build", library));
    }
  }

  void compare_run_paths() {
    const auto folders_of = [](const Interface& binary) {
      std::set<std::string> folders;
      for (const std::string& folder : binary.run_path) folders.insert(without_volatile_parts(folder));
      return folders;
    };
    if (folders_of(reference_) == folders_of(optimized_)) return;
    add(DifferenceKind::Library, "RUNPATH",
        fmt::format("looks for libraries in '{}', and in '{}' in the project's own build",
                    join(optimized_.run_path, ":"), join(reference_.run_path, ":")));
  }

  void compare_symbols() {
    std::map<std::string, std::string> only_optimized;
    for (const auto& [name, symbol] : optimized_.symbols) {
      if (!reference_.symbols.contains(name)) only_optimized[bare(name)] = name;
    }
    for (const auto& [name, symbol] : reference_.symbols) {
      const auto found = optimized_.symbols.find(name);
      if (found != optimized_.symbols.end()) {
        if (!symbol.is_data || symbol.bytes == found->second.bytes) continue;
        add(DifferenceKind::Symbol, bare(name),
            fmt::format("exports {} with {} bytes, and with {} in the project's own build", name,
                        found->second.bytes, symbol.bytes));
      } else if (const auto other = only_optimized.extract(bare(name))) {
        add(DifferenceKind::Symbol, bare(name),
            fmt::format("exports {}, where the project's own build has the version {}", other.mapped(),
                        name));
      } else if (!symbol.is_weak || !links_.may_be_inlined_away(bare(name))) {
        add(DifferenceKind::Symbol, bare(name),
            fmt::format("does not export {}, as it does in the project's own build", name));
      }
    }
    for (const auto& [name, versioned] : only_optimized) {
      // A cold call of an inline function may be left where the project's own build inlined it.
      if (optimized_.symbols.at(versioned).is_weak && (links_.have_same_flags || name.starts_with("_Z")))
        continue;
      add(DifferenceKind::Symbol, name,
          fmt::format("exports {}, which it does not in the project's own build", versioned));
    }
  }

  void compare_sections() {
    for (const auto& [name, section] : reference_.sections) {
      const auto found = optimized_.sections.find(name);
      if (found == optimized_.sections.end()) {
        add(DifferenceKind::Section, name,
            fmt::format("lacks the section {}, which it has in the project's own build", name));
        continue;
      }
      // Padding varies with the order of the objects, and code with what is inlined.
      const NamedSection& other = found->second;
      const bool has_fewer_bytes = section.variables == 0 && other.bytes < section.bytes;
      const bool has_other_count =
          section.variables > 0 && section.variables != other.variables && other.bytes != section.bytes;
      if (section.is_data && (has_fewer_bytes || has_other_count)) {
        add(DifferenceKind::Section, name,
            fmt::format("has {} bytes in the section {}, and {} in the project's own build", other.bytes,
                        name, section.bytes));
      }
    }
    for (const auto& [name, section] : optimized_.sections) {
      if (!reference_.sections.contains(name))
        add(DifferenceKind::Section, name,
            fmt::format("has a section {}, which it lacks in the project's own build", name));
    }
  }

  const fs::path& output_;
  const Interface& reference_;
  const Interface& optimized_;
  const LinkFacts& links_;
  std::vector<Difference> found_;
};

}  // namespace

std::vector<Difference> interface_differences(const fs::path& output, const Interface& reference,
                                              const Interface& optimized, const LinkFacts& links) {
  return InterfaceComparison(output, reference, optimized, links).differences();
}

}  // namespace pgoloop::reference
