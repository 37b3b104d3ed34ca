#pragma once

#include "pgoloop/toolchain/option_set.hpp"

namespace pgoloop {

// Nothing here is a path of this machine, so that other checkouts hit the same cache entries.
struct BazelPlaces {
  std::string package;  // "//pgo", where the profile is
  std::string name;
  // Where Bazel's actions see the profile. This is its place with the toolchain that Bazel 7 detects
  // for a WORKSPACE.
  std::string staged_in = "bazel-out/k8-opt/bin/external/local_config_cc/fdo/cc-compiler-k8";
  // The workspace asks for more than line tables, which a --copt of ours would take away.
  bool has_debug_info = false;
};

Strings bazel_flags(const OptionSet& options, const BazelPlaces& places);
// Bazel tells a profile's kind by its extension.
std::string bazel_profile_name(const std::string& name, ProfileKind kind);
// The BUILD file beside it. `module_text` is the workspace's MODULE.bazel, if it has one.
std::string bazel_package_text(const std::string& name, std::optional<ProfileKind> kind,
                               const std::string& module_text);
// These are left out, since the sandbox would discard what they write.
bool is_recording_flag(const std::string& flag);

}  // namespace pgoloop
