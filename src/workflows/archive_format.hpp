// An archive is manifest.json and files that are named by their content. Archives of earlier releases
// must stay readable, so members may be added to the manifest, but not changed.
#pragma once

#include <array>

#include "pgoloop/store/generations.hpp"
#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop::workflows {

constexpr int archive_format = 1;
constexpr const char* manifest_name = "manifest.json";

struct Manifest {
  store::GenerationOrigin origin;
  Report report;
  std::optional<Hash> profile;
  std::optional<Hash> decisions;                    // a file with one on each line
  std::map<std::string, std::string> links;         // to the outputs that they lead to
  std::vector<std::array<std::string, 2>> sources;  // a path and its hash

  void fields(auto& field) {
    field.derived("format", archive_format);
    field("recipe", origin.recipe);
    field("revision", origin.source_revision);
    field("dirty", origin.source_dirty);
    field("toolchain", origin.toolchain);
    field("options", origin.options);
    field.if_set("plan", origin.plan);
    field("report", report);
    field.if_set("profile", profile);
    field.if_set("decisions", decisions);
    field("links", links);
    field("sources", sources);
  }
};

// With its line end.
std::string encode_decision(const InlineDecision& decision);
// Bad input if the line is no decision.
InlineDecision decode_decision(std::string_view line);

}  // namespace pgoloop::workflows
