#include <fcntl.h>
#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include "parts.hpp"
#include "pgoloop/store/search.hpp"
#include "render.hpp"

namespace pgoloop::site {
namespace {

constexpr std::size_t bytes_of_an_end = 8 << 10;
constexpr std::uint64_t bytes_of_a_page = 128 << 10;
constexpr std::int64_t matches_of_a_page = 500;
constexpr std::size_t max_line_bytes = 2000;

std::string readable(std::string_view text) {
  Strings lines = split(replace_all(std::string(text), "\r", "\n"), '\n');
  for (std::string& line : lines) line = printable(replace_all(without_colours(line), "\t", "    "));
  return join(lines, "\n");
}

// The lines that start in the range. A longer line than the rest of the page is cut.
std::string lines_between(const fs::path& log, std::uint64_t from, std::uint64_t to) {
  const std::uint64_t start = from == 0 ? 0 : from - 1;
  std::string text(to - start + bytes_of_a_page, '\0');
  text.resize(std::max<ssize_t>(
      0, ::pread(open_file(log, O_RDONLY).get(), text.data(), text.size(), static_cast<off_t>(start))));
  text.resize(std::min(text.size(), text.find('\n', to - start - 1)));
  return readable(from == 0 ? text : llvm::StringRef(text).split('\n').second);
}

struct LogPart {
  std::string text;
  Pager pager;
};

LogPart page_from_end(const Site& site, const fs::path& log, const Links::Parameters& parameters,
                      const Query& query) {
  const std::uint64_t size = fs::file_size(log);
  const std::uint64_t pages = (size + bytes_of_a_page - 1) / bytes_of_a_page;
  LogPart part{.pager = pager_for(site, "log", parameters, query, std::cmp_less(query.page, pages))};
  if (std::cmp_greater(query.page, pages)) return part;
  const std::uint64_t end = size - (query.page - 1) * bytes_of_a_page;
  part.text = lines_between(log, end - std::min(end, bytes_of_a_page), end);
  if (pages > 1) part.pager.where = fmt::format("Part {} of {}, counted from the end", query.page, pages);
  return part;
}

LogPart matching_lines(const Site& site, const fs::path& log, const Links::Parameters& parameters,
                       const Query& query) {
  std::string text;
  std::int64_t line_number = 0;
  std::int64_t matches = 0;
  for_each_line(log, [&](std::string_view line) {
    ++line_number;
    if (!llvm::StringRef(line).contains_insensitive(query.words)) return;
    if (matches++ / matches_of_a_page + 1 == query.page)
      text += fmt::format("{}: {}\n", line_number, readable(line.substr(0, max_line_bytes)));
  });
  LogPart part{text, pager_for(site, "log", parameters, query, matches > query.page * matches_of_a_page)};
  part.pager.where = counted(matches, "matching line");
  return part;
}

}  // namespace

Document log_end(const store::Store& store, StageId stage, const std::string& name, const Links& links) {
  const std::string tail = read_tail(store.stage_log(stage), bytes_of_an_end);
  if (tail.empty()) return Document::null();
  const bool is_cut = tail.size() == bytes_of_an_end;
  return {{"stage", name},
          {"text", readable(is_cut ? tail.substr(tail.find('\n') + 1) : tail)},
          {"is_cut", is_cut},
          {"link", links.log(stage)}};
}

Table stage_table(const std::vector<store::StageUse>& stages, const Links& links,
                  const std::optional<std::string>& running, store::GenerationStatus ending) {
  Table table("Stages", {"Stage", "State", "Time", "Why it ran"});
  for (const store::StageUse& use : stages) {
    const bool is_last = &use == &stages.back();
    const Cell name(use.name, links.log(use.stage));
    if (is_last && running && !use.reused) {
      table.add({name, status("running"), "", *running});
    } else {
      std::string state = is_last && ending != store::GenerationStatus::Succeeded ? name_of(ending) : "done";
      if (use.reused) state = "reused";
      table.add({name, status(state), seconds(use.seconds), use.why.value_or("")});
    }
  }
  table.is_one_page();
  return table;
}

std::string log_page(const Site& site, const store::Store& store, StageId stage, const Query& query) {
  const fs::path log = store.stage_log(stage);
  if (!fs::exists(log))
    throw bad_input(fmt::format("there is no log of stage {}", number(stage)),
                    "'pgoloop gc' removes a log with its generation");
  const Links::Parameters parameters = {{"stage", std::to_string(number(stage))}};
  const LogPart part = (query.words.empty() ? page_from_end : matching_lines)(site, log, parameters, query);
  const std::optional<store::StageOwner> owner = owner_of(store, stage);
  const bool is_running = owner && owner->is_running;
  return render(
      site,
      {.name = "log",
       .title = owner ? fmt::format("The log of {} in generation {}", owner->name, number(owner->generation))
                      : "A log",
       .content = {{"stage", stage},
                   {"text", part.text},
                   {"pager", part.pager},
                   {"generation_link", owner ? Links(site).generation(owner->generation) : ""}},
       .is_live = is_running && query.page == 1});
}

}  // namespace pgoloop::site
