#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/hash.hpp"

namespace pgoloop {

// One clang and the tools of the same LLVM installation. PATH is never asked for those tools:
// another version's llvm-profdata writes profiles that this clang cannot read.
struct Toolchain {
  fs::path clang;
  fs::path tools_directory;
  fs::path resource_directory;
  std::string version;
  int major = 0;
  // Changes whenever the compiler, its libraries, its tools or its configuration files do.
  Hash identity;

  std::optional<fs::path> find_tool(std::string_view name) const;
  // Throws, naming the package to install.
  fs::path tool(std::string_view name) const;
  // For the tools that `identity` leaves out, so that a new one redoes only the stages that use it.
  Hash identity_of(std::string_view tool_name) const;
  void require_profile_runtime() const;
  // The library that clang adds to an instrumented link.
  fs::path profile_runtime() const;
  // Whether LLVM_PROFILE_FILE may have %b in it.
  bool runtime_expands_build_id() const;
};

// Changes when the file is replaced. It is made of its size and time, since LLVM's files are large.
Hash identity_of_file(const fs::path& file);

// `requested` if given, else $CC if it is a clang, else the newest clang on PATH that has lld and
// llvm-profdata.
Toolchain find_toolchain(const std::optional<std::string>& requested);
// Of those that this process has found, or else the default. It is for files that our own LLVM cannot read.
Toolchain newest_toolchain();

}  // namespace pgoloop
