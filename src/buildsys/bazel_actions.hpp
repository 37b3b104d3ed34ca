// Reads 'bazel aquery --output=jsonproto'. It lists every action that could run, such as the PIC twin
// of each compile, so only those that the wanted files rest on are kept.
#pragma once

#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::buildsys {

struct BazelAction {
  std::string mnemonic;
  Strings argv;
  // From the execution root.
  Strings outputs;  // the main one first
  Strings inputs;   // of links only

  bool is_compile() const { return mnemonic == "CppCompile"; }
  bool is_backend() const { return mnemonic == "CcLtoBackendCompile"; }
  bool is_link() const { return mnemonic == "CppLink"; }
  // The rest of the last word that starts so.
  std::optional<std::string> value_of(std::string_view prefix) const;
};

// Inputs come before their users. Actions that build tools are left out.
std::vector<BazelAction> needed_actions(const std::string& aquery, const Strings& wanted_files);

// As if the shim had seen them run in `directory`. The actions that make no code give nothing.
std::optional<shim::CommandRecord> record_of(const BazelAction& action, const fs::path& directory);

}  // namespace pgoloop::buildsys
