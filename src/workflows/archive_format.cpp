// There may be millions of decisions, so each is a JSON list and not an object with names:
//
//   ["prelink", "cgscc", true, "main.c", "main", "leaf", "main.c", 7, [["main", 2, 10, 0], ...], -15, 250,
//   900, "cost", ""]
//
// The first frame is the call site, and the others are its chain.
#include "archive_format.hpp"

#include <nlohmann/json.hpp>

#include "pgoloop/support/error.hpp"

namespace pgoloop::workflows {
namespace {

enum Column : std::size_t {
  Phase,
  InlinerName,
  Inlined,
  Unit,
  Caller,
  Callee,
  File,
  Line,
  Frames,
  Cost,
  Threshold,
  Hotness,
  Reason,
  Detail,
};

Json encode(const Frame& frame) {
  return Json::array({frame.function, frame.line, frame.column, frame.discriminator});
}

Frame decode_frame(const Json& frame) {
  return {.function = frame.at(0), .line = frame.at(1), .column = frame.at(2), .discriminator = frame.at(3)};
}

template <typename Number>
std::optional<Number> number_or_nothing(const Json& value) {
  if (value.is_null()) return std::nullopt;
  return value.get<Number>();
}

InlineDecision decode(const Json& row) {
  InlineDecision decision{.phase = named<LtoPhase>(row.at(Phase).get<std::string>(), "phase"),
                          .inliner = named<Inliner>(row.at(InlinerName).get<std::string>(), "inliner"),
                          .inlined = row.at(Inlined),
                          .unit = row.at(Unit),
                          .caller = row.at(Caller),
                          .callee = row.at(Callee),
                          .file = row.at(File),
                          .line = row.at(Line),
                          .site = decode_frame(row.at(Frames).at(0)),
                          .cost = number_or_nothing<std::int64_t>(row.at(Cost)),
                          .threshold = number_or_nothing<std::int64_t>(row.at(Threshold)),
                          .hotness = number_or_nothing<std::uint64_t>(row.at(Hotness)),
                          .reason = row.at(Reason),
                          .detail = row.at(Detail)};
  for (std::size_t i = 1; i < row.at(Frames).size(); ++i)
    decision.chain.push_back(decode_frame(row.at(Frames)[i]));
  return decision;
}

}  // namespace

std::string encode_decision(const InlineDecision& decision) {
  Json row = Json::array_t(Detail + 1);
  row[Phase] = name_of(decision.phase);
  row[InlinerName] = name_of(decision.inliner);
  row[Inlined] = decision.inlined;
  row[Unit] = decision.unit;
  row[Caller] = decision.caller;
  row[Callee] = decision.callee;
  row[File] = decision.file;
  row[Line] = decision.line;
  row[Frames].push_back(encode(decision.site));
  for (const Frame& frame : decision.chain) row[Frames].push_back(encode(frame));
  if (decision.cost) row[Cost] = *decision.cost;
  if (decision.threshold) row[Threshold] = *decision.threshold;
  if (decision.hotness) row[Hotness] = *decision.hotness;
  row[Reason] = decision.reason;
  row[Detail] = decision.detail;
  return row.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

InlineDecision decode_decision(std::string_view line) {
  try {
    return decode(Json::parse(line));
  } catch (const Json::exception& error) {
    throw bad_input(std::string("an inline decision is damaged: ") + error.what(), "export it again");
  }
}

}  // namespace pgoloop::workflows
