#include "pgoloop/coverage/gaps.hpp"

#include <algorithm>

#include "pgoloop/support/sorting.hpp"

namespace pgoloop::coverage {
namespace {

// Counts and samples weigh a line differently, but by far less than this.
constexpr double cold_ratio = 0.001;

struct ColdPart {
  double count = 0;
  int hottest_line = 0;
};

// `cold_scale` turns a count there into the highest that is cold here.
ColdPart cold_part(const FunctionHeat& here, const FunctionHeat& there, double cold_scale) {
  const bool is_cold_as_a_whole = here.total() <= cold_scale * there.total();
  ColdPart part{.count = is_cold_as_a_whole ? there.unplaced : 0};
  double hottest = 0;
  for (const auto& [line, count] : there.lines) {
    const auto known = here.lines.find(line);
    const bool is_cold =
        known == here.lines.end() ? is_cold_as_a_whole : known->second + here.unplaced <= cold_scale * count;
    if (!is_cold) continue;
    part.count += count;
    if (count > hottest) part.hottest_line = line;
    hottest = std::max(hottest, count);
  }
  return part;
}

bool may_be_one_file(const fs::path& a, const fs::path& b) {
  if (a.empty() || b.empty()) return true;
  return a.has_parent_path() && b.has_parent_path() ? a == b : a.filename() == b.filename();
}

// What this build has for a function of the other work.
struct Counterpart {
  std::vector<const CodeFunction*> definitions;
  std::optional<FunctionHeat> heat;
};

Counterpart counterpart_of(FunctionKey key, const Heat& here, const CodeMap& code) {
  Counterpart found{.definitions = code.named(key.name)};
  const bool is_only_one = found.definitions.size() == 1;
  const auto is_elsewhere = [&](const CodeFunction* each) { return !may_be_one_file(each->file, key.file); };
  // It may have moved, or be from a header.
  if (!found.definitions.empty() && std::ranges::all_of(found.definitions, is_elsewhere)) key.file = "";
  std::erase_if(found.definitions, is_elsewhere);
  auto each = here.functions.lower_bound({key.name, ""});
  for (; each != here.functions.end() && each->first.name == key.name; ++each) {
    if (!is_only_one && !may_be_one_file(each->first.file, key.file)) continue;
    if (!found.heat) found.heat.emplace();
    found.heat->add(each->second);
  }
  return found;
}

}  // namespace

Gaps find_gaps(const Heat& here, const CodeMap& code, const Heat& there) {
  const double all = there.total();
  // A symbol's samples have those of all that was inlined into it, so its own count here says little.
  const double cold_scale = there.is_by_symbol ? 0 : cold_ratio * here.total() / all;
  Gaps result;
  for (const auto& [key, hot] : there.functions) {
    if (hot.total() == 0) continue;
    const auto [definitions, trained] = counterpart_of(key, here, code);
    if (!trained && definitions.empty() && !code.functions.empty()) {
      result.unknown += hot.total() / all;
      continue;
    }
    const FunctionHeat own = trained.value_or(FunctionHeat());
    const ColdPart cold = cold_part(own, hot, cold_scale);
    const auto was_missed = [](const CodeFunction* each) { return each->stands_alone && !each->ran; };
    if (definitions.size() > 1 && std::ranges::any_of(definitions, was_missed))
      result.ambiguous += (hot.total() - cold.count) / all;
    if (cold.count == 0) continue;
    Gap gap{.function = key.name, .share = cold.count / all, .entered = own.total() > 0};
    if (!definitions.empty()) {
      gap.file = definitions.front()->file;
      gap.line = definitions.front()->line > 0 ? definitions.front()->line + cold.hottest_line : 0;
    }
    result.untrained += gap.share;
    result.gaps.push_back(gap);
  }
  stable_sort_by(result.gaps, std::greater<>(), &Gap::share);
  return result;
}

}  // namespace pgoloop::coverage
