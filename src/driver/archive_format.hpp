// An archive is manifest.json and files that are named by their content. A decision is one line.
#pragma once

#include "pgoloop/support/json.hpp"
#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop::driver {

constexpr int archive_format = 1;
constexpr const char* manifest_name = "manifest.json";

inline std::string encode_decision(const InlineDecision& d) {
  Json frames =
      Json::array({Json::array({d.site.function, d.site.line, d.site.column, d.site.discriminator})});
  for (const Frame& frame : d.chain)
    frames.push_back(Json::array({frame.function, frame.line, frame.column, frame.discriminator}));
  return to_text(Json::array({name_of(d.phase), name_of(d.inliner), d.inlined, d.unit, d.caller, d.callee,
                              d.file, d.line, frames, or_null(d.cost), or_null(d.threshold),
                              or_null(d.hotness), d.reason, d.detail})) +
         "\n";
}

inline InlineDecision decode_decision(std::string_view line) {
  const Json row = parse_json(line);
  const auto number = [&](std::size_t at) {
    return row.at(at).is_null() ? std::nullopt : std::optional(row.at(at).get<std::int64_t>());
  };
  std::vector<Frame> frames;
  for (const Json& frame : row.at(8)) frames.push_back({frame.at(0), frame.at(1), frame.at(2), frame.at(3)});
  const Frame site = frames.at(0);
  return {static_cast<LtoPhase>(index_of(row.at(0).get<std::string>(), phase_names, "phase")),
          static_cast<Inliner>(index_of(row.at(1).get<std::string>(), inliner_names, "inliner")),
          row.at(2),
          row.at(3),
          row.at(4),
          row.at(5),
          row.at(6),
          row.at(7),
          site,
          {frames.begin() + 1, frames.end()},
          number(9),
          number(10),
          number(11),
          row.at(12),
          row.at(13)};
}

}  // namespace pgoloop::driver
