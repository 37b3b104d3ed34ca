// ThinLTO renames a static function by a hash of its module, which a replayed decision may change. So replay
// lines have promotion_placeholder() for that suffix, and the link puts in what the compiles have left.
#pragma once

#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::shim {

// Does nothing unless the build replays inline decisions.
void note_promotion(const TreeLayout& tree, const CommandRecord& compile);

// A line is repeated for each object that was made from the source that it names.
std::string with_promotions(std::string_view lines, const TreeLayout& tree);

}  // namespace pgoloop::shim
