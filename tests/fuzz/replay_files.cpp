#include "input.hpp"
#include "pgoloop/inlining/replay.hpp"

void pgoloop::fuzz(std::string_view input) {
  const std::vector<inlining::ReplayLine> lines = inlining::read_replay_file(as_file(input));
  for (const inlining::ReplayLine& line : lines) require(!line.chain.empty() && !format_line(line).empty());
  inlining::Replay(lines, {}, std::nullopt).render();
}
