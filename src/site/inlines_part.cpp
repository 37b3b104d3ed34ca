#include <fmt/core.h>

#include <span>

#include "parts.hpp"
#include "pgoloop/report/inlines.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"
#include "pgoloop/workflows/inline_advice.hpp"
#include "pgoloop/workflows/naming.hpp"
#include "render.hpp"

namespace pgoloop::site {
namespace {

constexpr std::int64_t decisions_of_a_page = 25;
// All earlier pages are read too.
constexpr std::int64_t last_page = 400;
constexpr std::size_t max_stories = 25;

class InlinesPart {
 public:
  InlinesPart(const Site& site, const store::Store& store, const store::Generation& generation,
              const Query& query)
      : site_(site),
        store_(store),
        generation_(generation),
        query_(query),
        totals_(workflows::inlines_of(generation)) {
    const std::string words(trim(query.words));
    if (words.starts_with("in ")) {
      filter_.caller = words.substr(3);
    } else if (contains(words, ".") || contains(words, "/")) {
      filter_.file = words;
    } else if (!words.empty()) {
      filter_.callee = words;
    }
  }

  Document values() const {
    const workflows::InlineAdvice advice =
        query_.page == 1
            ? workflows::advice_on(store_, generation_, site_.workspace.project, filter_, max_rows)
            : workflows::InlineAdvice();
    Table stayed = table_of("Hot calls that stayed calls", advice.stayed_calls);
    if (stayed.size() == max_rows) stayed.is_cut();
    Document values = {{"generation", generation_.id},
                       {"decisions", grouped(totals_.decisions)},
                       {"inlined", grouped(totals_.inlined)},
                       {"holes", totals_.holes},
                       {"suggestions", suggestions(advice.suggestions)},
                       {"stories", stories()},
                       {"stayed", stayed},
                       {"preinliner", preinliner()}};
    values.add(hottest());
    return values;
  }

 private:
  Cell place_of(const std::string& file, int line) const {
    return place(file, line, Links(site_).source(generation_.id, file, line));
  }

  Table table_of(const std::string& name, std::span<const InlineDecision> decisions) const {
    Table table(name, {"Callee", "Caller", "At", "Hotness", "Outcome", "Why"});
    for (const InlineDecision& each : decisions) {
      const std::string callee = short_name(each.callee);
      table.add(
          {code(callee, Links(site_).to("inlines", {{"generation", std::to_string(number(generation_.id))},
                                                    {"q", callee}})),
           code(short_name(each.caller)), place_of(each.file, each.line),
           each.hotness ? count(*each.hotness) : Cell(),
           fmt::format("{} in {}", each.inlined ? "inlined" : "refused", name_of(each.phase)),
           report::in_words(each)});
    }
    return table;
  }

  Document hottest() const {
    const bool is_paged = site_.medium == Medium::Daemon;
    const std::int64_t first = (std::min(query_.page, last_page) - 1) * decisions_of_a_page;
    const std::int64_t end = is_paged ? first + decisions_of_a_page : max_rows;
    const auto found = workflows::gather(
        decisions(store_, totals_.record, filter_, store::DecisionOrder::HottestFirst, end + 1));
    const auto at = [&](std::int64_t index) { return found.begin() + std::min(index, std::ssize(found)); };
    Table table = table_of("Hottest decisions", {at(first), at(end)});
    const bool has_more = std::ssize(found) > end;
    Pager pager = pager_for(site_, "inlines", {{"generation", std::to_string(number(generation_.id))}},
                            query_, has_more && query_.page < last_page);
    if (table.size() > 0) pager.where = fmt::format("{} to {}", first + 1, first + table.size());
    if (is_paged) table.is_one_page();
    if (has_more && pager.next.empty()) table.is_cut();
    return {{"hottest", table}, {"pager", pager}};
  }

  std::vector<Document> suggestions(const std::vector<inlining::Suggestion>& all) const {
    std::vector<Document> list;
    for (const inlining::Suggestion& each : all) {
      list.push_back({{"callee", printable(short_name(each.callee))},
                      {"calls", counted(each.calls, "place")},
                      {"hotness", grouped(each.hotness)},
                      {"place", place_of(each.file, each.line)},
                      {"source", each.source},
                      {"fix", each.fix}});
    }
    return list;
  }

  std::string stories() const {
    if (!filter_.callee || query_.page > 1) return "";
    return report::stories_text(
        report::site_stories(workflows::gather(decisions(store_, totals_.record, filter_)), max_stories));
  }

  Document preinliner() const {
    if (!totals_.preinliner || !query_.words.empty()) return Document::null();
    Table table("The hottest contexts that were not inlined", {"Context", "Samples"});
    for (MissedContext context : totals_.preinliner->not_done) {
      for (std::string& name : context.functions) name = short_name(name);
      table.add({code(join(context.functions, " > ")), count(context.samples)});
    }
    return {{"asked", grouped(totals_.preinliner->asked)},
            {"done", grouped(totals_.preinliner->done)},
            {"missed", table}};
  }

  const Site& site_;
  const store::Store& store_;
  const store::Generation& generation_;
  const Query& query_;
  const InlineRecord& totals_;
  store::DecisionFilter filter_;
};

}  // namespace

Document inlines_part(const Site& site, const store::Store& store, const store::Generation& generation,
                      const Query& query) {
  return InlinesPart(site, store, generation, query).values();
}

std::string inlines_page(const Site& site, const store::Store& store, const store::Generation& generation,
                         const Query& query) {
  return render(site, {"inlines",
                       fmt::format("What generation {} inlined", number(generation.id)),
                       {{"inlines", inlines_part(site, store, generation, query)},
                        {"generation_link", Links(site).generation(generation.id)}}});
}

}  // namespace pgoloop::site
