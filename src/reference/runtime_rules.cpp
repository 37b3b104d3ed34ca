#include "pgoloop/reference/runtime_rules.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "pgoloop/toolchain/libraries.hpp"

namespace pgoloop::reference {
namespace {

using Reason = std::optional<std::string>;

bool is_program(const LinkedFile& file) {
  return file.kind == BinaryKind::Executable;
}

bool is_static_program(const LinkedFile& file) {
  return is_program(file) && file.interface.needed_libraries.empty();
}

bool imports(const LinkedFile& file, const char* symbol) {
  return std::ranges::count(file.interface.imports, symbol) > 0;
}

bool loads(const LinkedFile& file, const LinkedFile& library) {
  return file.libraries.contains(library.interface.soname) ||
         file.libraries.contains(fs::path(library.name).filename());
}

std::string unversioned(const std::string& symbol) {
  return symbol.substr(0, symbol.find('@'));
}

bool is_c_library(const std::string& library) {
  return library.starts_with("libc.so") || library.starts_with("ld-linux");
}

bool exports_malloc(const fs::path& library) {
  const auto is_malloc = [](const auto& symbol) { return unversioned(symbol.first) == "malloc"; };
  return std::ranges::any_of(read_interface(library).symbols, is_malloc);
}

Reason against_allocator(Allocator allocator, const LinkedFile& file) {
  if (is_static_program(file)) return file.name + " is linked statically";
  if (!file.allocation_functions.empty()) {
    const std::string& function = *file.allocation_functions.rbegin();
    return fmt::format("{} has its own {}", file.name, function == "_Znwm" ? "operator new" : function);
  }
  for (const char* symbol :
       {"__libc_malloc", "__libc_calloc", "__libc_realloc", "__libc_free", "__malloc_hook"}) {
    if (imports(file, symbol))
      return fmt::format("{} reaches glibc's own allocator through {}", file.name, symbol);
  }
  for (const auto& [library, needs] : file.libraries) {
    const Allocator found = allocator_in(library);
    if (found != Allocator::System && found != allocator)
      return fmt::format("{} already uses {}", file.name, library);
    if (contains(library, "san.so") || library.starts_with("libclang_rt."))
      return fmt::format("{} uses {}, which has an allocator of its own", file.name, library);
  }
  for (const std::string& library : file.libraries_with_malloc) {
    if (allocator_in(library) != allocator)
      return fmt::format("{} already takes malloc from {}", file.name, library);
  }
  return std::nullopt;
}

// Also through each other, and whether or not the loader would find them where they were built.
std::vector<const LinkedFile*> with_own_libraries(const LinkedFile& program,
                                                  const std::vector<LinkedFile>& outputs) {
  std::vector<const LinkedFile*> loaded = {&program};
  for (std::size_t i = 0; i < loaded.size(); ++i) {
    for (const LinkedFile& output : outputs) {
      if (loads(*loaded[i], output) && std::ranges::count(loaded, &output) == 0) loaded.push_back(&output);
    }
  }
  return loaded;
}

std::set<const LinkedFile*> loaded_together_with(const LinkedFile& library,
                                                 const std::vector<LinkedFile>& outputs) {
  std::set<const LinkedFile*> companions;
  for (const LinkedFile& first : outputs) {
    const std::vector<const LinkedFile*> loaded = with_own_libraries(first, outputs);
    if (std::ranges::count(loaded, &library) > 0) companions.insert(loaded.begin(), loaded.end());
  }
  return companions;
}

// Two copies of the runtime in one process share no streams, locales or state of exceptions.
Reason against_static_cxx(const LinkedFile& program, const std::vector<LinkedFile>& outputs) {
  if (!is_program(program)) return std::nullopt;
  const auto brings_runtime = [&](const std::string& library) {
    return fmt::format("{} loads {}, which would bring a second C++ runtime", program.name, library);
  };
  for (const LinkedFile* file : with_own_libraries(program, outputs)) {
    if (file != &program && std::ranges::any_of(file->interface.needed_libraries, is_cxx_runtime))
      return brings_runtime(file->name);
    for (const auto& [library, needs] : file->libraries) {
      if (!is_cxx_runtime(library) && std::ranges::any_of(needs, is_cxx_runtime))
        return brings_runtime(library);
    }
    if (imports(*file, "dlopen")) return file->name + " calls dlopen, which could bring a second C++ runtime";
  }
  return std::nullopt;
}

Reason against_direct_binding(const LinkedFile& library, const std::vector<LinkedFile>& outputs) {
  if (is_program(library)) return std::nullopt;
  std::set<std::string> bound;
  for (const auto& [symbol, exported] : library.interface.symbols) {
    if (!exported.is_data && !exported.is_weak) bound.insert(unversioned(symbol));
  }
  if (bound.contains("malloc")) return library.name + " defines malloc, which a program may replace";
  // Libraries that no program loads together, such as plugins, often have the same entry points.
  const std::set<const LinkedFile*> companions = loaded_together_with(library, outputs);
  for (const LinkedFile& other : outputs) {
    if (&other == &library || !(is_program(other) || companions.contains(&other))) continue;
    for (const auto& [symbol, exported] : other.interface.symbols) {
      if (bound.contains(unversioned(symbol)))
        return fmt::format("{} and {} both define {}, so one replaces the other's", other.name, library.name,
                           symbol);
    }
    for (const std::string& symbol : other.interface.addressed_imports) {
      if (bound.contains(symbol))
        return fmt::format(
            "{} is not position-independent, so {} would have another address there than in {}", other.name,
            symbol, library.name);
    }
  }
  return std::nullopt;
}

Reason without_allocator(Allocator allocator, const LinkedFile& file) {
  for (const std::string& library : file.interface.needed_libraries) {
    const bool is_chosen = allocator_in(library) == allocator;
    if (is_chosen && !is_program(file))
      return file.name + " is a shared library, and this build cannot leave it out";
    if (is_chosen) return std::nullopt;
    if (is_program(file) && library.starts_with("libc.so"))
      return file.name + " takes malloc from the C library first";
  }
  return is_program(file) ? Reason(file.name + " was linked without it") : std::nullopt;
}

}  // namespace

const LinkedFileReader::Library& LinkedFileReader::library_at(const fs::path& path) {
  if (!libraries_.contains(path))
    libraries_[path] = {.needed = read_dynamic_section(path).needed, .exports_malloc = exports_malloc(path)};
  return libraries_.at(path);
}

LinkedFile LinkedFileReader::read(const fs::path& file, const std::string& name, BinaryKind kind) {
  LinkedFile linked{name, kind, read_interface(file)};
  const auto note = [&](const std::string& symbol) {
    if (symbol == "malloc" || symbol == "free" || symbol == "_Znwm")
      linked.allocation_functions.insert(symbol);
  };
  for (const FunctionSymbol& function : functions_in(file)) note(function.name);
  for (const auto& [symbol, exported] : linked.interface.symbols) note(unversioned(symbol));
  for (const std::string& library : linked.interface.needed_libraries) linked.libraries[library];
  for (const auto& [library, path] : all_libraries(file)) {
    const Library& found = library_at(path);
    linked.libraries[library] = found.needed;
    if (found.exports_malloc && !is_c_library(library)) linked.libraries_with_malloc.push_back(library);
  }
  return linked;
}

bool belongs_to_cxx_runtime(const std::string& symbol) {
  // Tables, thunks and local statics have a prefix before the name that they belong to.
  static const llvm::Regex in_its_namespaces(
      "^_Z(T[VTISC]|G[VR]|GTt|T[hv][n0-9_]+_)?Z?N?V?K?[RO]?(S[tabsiod]|[0-9]+__gnu_|10__cxxabiv1)");
  static const llvm::Regex allocates_or_names_builtin_type("^_Z(n[wa]|d[la]|T[IS](PK?)?(D|[a-z]))");
  return in_its_namespaces.match(symbol) || allocates_or_names_builtin_type.match(symbol);
}

std::optional<RuntimeObjection> why_unsafe(const RuntimeSettings& settings,
                                           const std::vector<LinkedFile>& outputs) {
  for (const LinkedFile& file : outputs) {
    if (settings.allocator != Allocator::System) {
      if (const Reason reason = against_allocator(settings.allocator, file)) return {{"allocator", *reason}};
    }
    if (settings.static_cxx) {
      if (const Reason reason = against_static_cxx(file, outputs)) return {{"static_cxx", *reason}};
    }
    if (settings.direct_binding) {
      if (const Reason reason = against_direct_binding(file, outputs)) return {{"direct_binding", *reason}};
    }
  }
  return std::nullopt;
}

std::optional<RuntimeObjection> why_idle(const RuntimeSettings& settings,
                                         const std::vector<LinkedFile>& outputs) {
  if (std::ranges::none_of(outputs, is_program)) {
    if (settings.allocator != Allocator::System) return {{"allocator", "no output is a program"}};
    if (settings.static_cxx) return {{"static_cxx", "no output is a program"}};
    if (settings.huge_pages) return {{"huge_pages", "no output is a program"}};
  }
  if (settings.direct_binding && std::ranges::all_of(outputs, is_program))
    return {{"direct_binding", "no output is a shared library"}};
  for (const LinkedFile& file : outputs) {
    if (settings.allocator != Allocator::System) {
      if (const Reason reason = without_allocator(settings.allocator, file)) return {{"allocator", *reason}};
    }
    if (settings.huge_pages && is_static_program(file))
      return {{"huge_pages", file.name + " is linked statically"}};
    if (settings.static_cxx && is_program(file) &&
        std::ranges::any_of(file.interface.needed_libraries, is_cxx_runtime))
      return {{"static_cxx", file.name + " still needs the shared C++ runtime, which its link names"}};
  }
  return std::nullopt;
}

}  // namespace pgoloop::reference
