#pragma once

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::driver {

struct FragmentExport {
  std::string generation;
  std::string system;
  std::optional<std::string> name;  // default: the directory's
  fs::path directory;
};

struct ExportedFragment {
  std::vector<fs::path> files;
  std::string usage;
};

// A generation's profile and options, as files for a team to commit.
ExportedFragment export_fragment(const fs::path& project, const fs::path& store_root,
                                 const FragmentExport& request);

}  // namespace pgoloop::driver
