#pragma once

#include "pgoloop/model/workspace.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::workflows {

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
ExportedFragment export_fragment(const Workspace& workspace, const FragmentExport& request);

}  // namespace pgoloop::workflows
