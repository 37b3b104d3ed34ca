#include "promotion.hpp"

#include <fcntl.h>

#include <map>
#include <set>

#include "bitcode.hpp"

namespace pgoloop::shim {
namespace {

fs::path file_of(const std::string& placeholder, const TreeLayout& tree) {
  return tree.replay() / ("suffixes" + placeholder);
}

class Expander {
 public:
  explicit Expander(const TreeLayout& tree) : tree_(tree) {}

  std::string expand(const std::string& line) {
    const std::size_t start = line.find(placeholder_start);
    if (start == std::string::npos) return line + '\n';
    const std::size_t end = line.find_first_not_of("0123456789", start + placeholder_start.size());
    const std::string placeholder = line.substr(start, end - start);
    std::string lines;
    for (const std::string& suffix : suffixes_for(placeholder))
      lines += expand(replace_all(line, placeholder, suffix));
    return lines;
  }

 private:
  const std::set<std::string>& suffixes_for(const std::string& placeholder) {
    const auto [known, is_new] = suffixes_.try_emplace(placeholder);
    const fs::path file = file_of(placeholder, tree_);
    if (is_new && fs::exists(file)) {
      for (const std::string& suffix : split(read_file(file), '\n')) known->second.insert(suffix);
    }
    return known->second;
  }

  const TreeLayout& tree_;
  std::map<std::string, std::set<std::string>> suffixes_;
};

}  // namespace

void note_promotion(const TreeLayout& tree, const CommandRecord& compile) {
  if (!fs::exists(tree.replay()) || !fs::is_regular_file(compile.output)) return;
  const std::optional<BitcodeOutline> outline = outline_of(read_file(compile.output));
  if (!outline || outline->promotion_number.value_or(0) == 0) return;
  const fs::path file = file_of(promotion_placeholder(unit_of(tree, compile)), tree);
  write_all(open_file(file, O_WRONLY | O_CREAT | O_APPEND).get(),
            ".llvm." + std::to_string(*outline->promotion_number) + '\n', file);
}

std::string with_promotions(std::string_view lines, const TreeLayout& tree) {
  Expander expander(tree);
  std::string expanded;
  for (const std::string& line : split(lines, '\n')) expanded += expander.expand(line);
  return expanded;
}

}  // namespace pgoloop::shim
