#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include "parts.hpp"
#include "pgoloop/workflows/sources.hpp"
#include "render.hpp"

namespace pgoloop::site {

Document source_excerpt(const Site& site, const store::Store& store, const store::Generation& generation,
                        const std::string& file, int line, int lines_around) {
  constexpr std::size_t max_line_bytes = 1000;
  if (!may_be_shown(file)) return Document::null();
  const auto text = workflows::text_as_built(generation, workflows::sources_of(store, generation),
                                             site.workspace.project, file);
  if (!text) return Document::null();
  std::vector<Document> lines;
  int number = 0;
  for (const llvm::StringRef each : llvm::split(llvm::StringRef(*text).rtrim(), '\n')) {
    if (std::abs(++number - line) > lines_around) continue;
    const std::string shown = replace_all(each.rtrim().take_front(max_line_bytes).str(), "\t", "    ");
    lines.push_back({{"number", number}, {"text", printable(shown)}, {"is_meant", number == line}});
  }
  return {{"lines", lines}, {"is_cut", std::cmp_less(lines.size(), number)}};
}

std::string source_page(const Site& site, const store::Store& store, const store::Generation& generation,
                        const std::string& file, int line) {
  constexpr int lines_around = 1000;
  const Document excerpt = source_excerpt(site, store, generation, file, line, lines_around);
  if (excerpt == Document::null()) {
    throw bad_input(
        fmt::format("{} cannot be shown as generation {} was built from it", printable(file),
                    number(generation.id)),
        "it must be code of the project's, and still be in the checkout or in that generation's commit");
  }
  return render(site, {"source",
                       printable(file),
                       {{"excerpt", excerpt},
                        {"is_whole_file", true},
                        {"generation", generation.id},
                        {"generation_link", Links(site).generation(generation.id)}}});
}

}  // namespace pgoloop::site
