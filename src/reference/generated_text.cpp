#include "generated_text.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

namespace pgoloop::reference {
namespace {

std::string volatile_pattern() {
  const std::string month = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*";
  const std::string weekday = "((Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? +)?";
  const Strings parts = {
      "(stages|STAGES)[/_.-][0-9]+",
      "[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?( [AP]M)?",
      "20[0-9]{2}[-/.][01][0-9][-/.][0-3][0-9]",
      "20[2-9][0-9][01][0-9][0-3][0-9]([T_.-]?[0-2][0-9][0-5][0-9]([0-5][0-9])?)?",
      weekday + month + " +[0-9]{1,2}",
      weekday + "[0-9]{1,2} " + month,
      // Seconds since 1970.
      "1[7-9][0-9]{8}",
  };
  return join(parts, "|");
}

}  // namespace

std::string without_volatile_parts(const std::string& text) {
  static const llvm::Regex expression(volatile_pattern());
  std::string result;
  llvm::StringRef rest = text;
  for (llvm::SmallVector<llvm::StringRef> found; expression.match(rest, &found);) {
    result.append(rest.begin(), found[0].begin()).append("*");
    rest = rest.substr(found[0].end() - rest.begin());
  }
  return result + rest.str();
}

std::optional<std::size_t> first_real_difference(const Strings& a, const Strings& b) {
  const auto are_alike = [](const std::string& one, const std::string& other) {
    return one == other || without_volatile_parts(one) == without_volatile_parts(other);
  };
  const auto [in_a, in_b] = std::ranges::mismatch(a, b, are_alike);
  if (in_a == a.end() && in_b == b.end()) return std::nullopt;
  return in_a - a.begin();
}

bool varies_alike(Strings reference, Strings again, Strings optimized) {
  if (!first_real_difference(reference, again) || !first_real_difference(again, optimized)) return false;
  for (Strings* lines : {&reference, &again, &optimized}) std::ranges::sort(*lines);
  Strings steady;
  std::ranges::set_intersection(reference, again, std::back_inserter(steady));
  std::erase_if(steady, [](const std::string& line) { return line != without_volatile_parts(line); });
  return std::ranges::includes(optimized, steady) &&
         (optimized.size() == reference.size() || optimized.size() == again.size());
}

}  // namespace pgoloop::reference
