// What an action found at each path that it looked at, and whether it would find the same now.
#pragma once

#include <optional>

#include "pgoloop/actions/observation.hpp"

namespace pgoloop::actions {

enum class Found { Nothing, File, Folder, Content, Listing };

struct Input {
  Found found = Found::Nothing;
  std::string path;
  std::string hash;     // of the content, or of the names in the folder
  std::string version;  // while the file has this one, it need not be hashed again; may be empty

  void fields(const auto& visit) {
    visit("found", found);
    visit("path", path);
    visit("hash", hash);
    visit("version", version);
  }
};

// For a lookup, a read or a listing that has just ended. Nothing if what it saw cannot be known, as when
// the file was edited meanwhile.
std::optional<Input> input_from(const Access& access);

bool is_unchanged(const Input& input);

// Nothing if there is no such file.
std::optional<FileVersion> version_of(const fs::path& file);

}  // namespace pgoloop::actions
