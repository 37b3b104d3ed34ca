#include "pgoloop/report/inlines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/json.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::report {
namespace {

// As the view inline_decisions spells it.
std::string site_of(const InlineDecision& d) {
  return fmt::format("{}:{}:{}:{}>{}", d.file, bare_name(d.site.function), d.site.line, d.site.column,
                     bare_name(d.callee));
}

std::string location_of(const InlineDecision& d) {
  return fmt::format("{}:{}:{}", d.file, d.line, d.site.column);
}

std::string in_words(const InlineDecision& d) {
  static const std::map<std::string, std::string> phrases = {
      {"preinliner", "the preinliner asked for it"},
      {"always-inline", "it is always_inline"},
      {"replay", "it was replayed"},
      {"noinline", "it is noinline, or not optimized"},
      {"recursive", "it is recursive"},
      {"interposable", "another library could replace it"},
      {"no-definition", "its body was not at hand"},
      {"not-repeated", "it was inlined when sampled, but is not worth it now"}};
  if (d.reason == "cost")
    return fmt::format("cost {} against threshold {}", d.cost.value_or(0), d.threshold.value_or(0));
  return phrases.contains(d.reason) ? phrases.at(d.reason) : d.detail;
}

std::string sentence_for(const InlineDecision& d) {
  static const Strings inliners = {"the sample loader", "the CGSCC inliner", "the early inliner"};
  return fmt::format("In {}, {} {} {}: {}.", name_of(d.phase),
                     inliners.at(static_cast<std::size_t>(d.inliner)),
                     d.inlined ? "inlined it into" : "left it a call in", short_name(d.caller), in_words(d));
}

Json story_of(const std::vector<const InlineDecision*>& steps) {
  Strings sentences;
  std::set<std::string> told;
  std::map<std::string, bool> last_word;
  std::uint64_t hotness = 0;
  for (const InlineDecision* step : steps) {
    if (told.insert(sentence_for(*step)).second) sentences.push_back(sentence_for(*step));
    last_word[bare_name(step->caller)] = step->inlined;
    hotness = std::max(hotness, step->hotness.value_or(0));
  }
  const auto inlined = std::ranges::count_if(last_word, [](const auto& copy) { return copy.second; });
  const InlineDecision& first = *steps.front();
  return {{"site", site_of(first)},
          {"callee", demangled(first.callee)},
          {"function", short_name(first.site.function)},
          {"location", location_of(first)},
          {"hotness", hotness},
          {"outcome", inlined == 0                       ? "refused"
                      : inlined == std::ssize(last_word) ? "inlined"
                                                         : "mixed"},
          {"story", sentences}};
}

}  // namespace

Json decisions_json(const Decisions& decisions) {
  Json list = Json::array();
  for (const InlineDecision& d : decisions) {
    Strings chain;
    for (const Frame& frame : d.chain)
      chain.push_back(fmt::format("{}:{}:{}", bare_name(frame.function), frame.line, frame.column));
    list.push_back({{"phase", name_of(d.phase)},
                    {"inliner", name_of(d.inliner)},
                    {"outcome", d.inlined ? "inlined" : "refused"},
                    {"caller", bare_name(d.caller)},
                    {"callee", bare_name(d.callee)},
                    {"caller_name", demangled(d.caller)},
                    {"callee_name", demangled(d.callee)},
                    {"site", site_of(d)},
                    {"chain", chain},
                    {"file", d.file},
                    {"line", d.line},
                    {"column", d.site.column},
                    {"unit", d.unit},
                    {"cost", or_null(d.cost)},
                    {"threshold", or_null(d.threshold)},
                    {"hotness", or_null(d.hotness)},
                    {"reason", d.reason},
                    {"detail", d.detail}});
  }
  return list;
}

std::string decisions_table(const Decisions& decisions) {
  std::vector<Strings> rows = {{"HOTNESS", "OUTCOME", "BY", "CALLEE", "CALLER", "AT", "WHY"}};
  for (const InlineDecision& d : decisions) {
    rows.push_back({d.hotness ? std::to_string(*d.hotness) : "-", d.inlined ? "inlined" : "refused",
                    name_of(d.phase) + " " + name_of(d.inliner), short_name(d.callee), short_name(d.caller),
                    fmt::format("{}:{}", fs::path(d.file).filename().string(), d.line), in_words(d)});
  }
  return format_table(rows, "  ");
}

Json site_stories(const Decisions& decisions, std::size_t limit) {
  std::map<std::string, std::vector<const InlineDecision*>> by_site;
  for (const InlineDecision& decision : decisions) by_site[site_of(decision)].push_back(&decision);
  std::multimap<std::uint64_t, Json, std::greater<>> by_hotness;
  for (const auto& [site, steps] : by_site) {
    const Json story = story_of(steps);
    by_hotness.emplace(story.at("hotness"), story);
  }
  Json stories = Json::array();
  for (const auto& [hotness, story] : by_hotness) {
    if (stories.size() < limit) stories.push_back(story);
  }
  return stories;
}

std::string preinliner_text(const Json& preinliner) {
  if (preinliner.is_null()) return {};
  std::vector<Strings> rows;
  for (const Json& context : preinliner.at("not_done")) {
    Strings names = context.at("functions");
    for (std::string& name : names) name = short_name(name);
    rows.push_back({counted(context.at("samples"), "sample"), join(names, " > ")});
  }
  return fmt::format("The preinliner asked for {}, and the sample loader inlined {}.{}\n{}",
                     counted(preinliner.at("asked"), "context"), preinliner.at("done").get<std::size_t>(),
                     rows.empty() ? "" : " The hottest of the rest:", format_table(rows, "  "));
}

std::string stories_text(const Json& stories) {
  static const std::map<std::string, std::string> endings = {
      {"inlined", "was inlined"}, {"refused", "stayed a call"}, {"mixed", "was inlined in some copies"}};
  std::string text;
  for (const Json& story : stories) {
    const auto field = [&](const char* name) { return printable(story.at(name).get<std::string>()); };
    const std::uint64_t hotness = story.at("hotness");
    text +=
        fmt::format("{}, called in {} at {}{}, {}.\n", field("callee"), field("function"), field("location"),
                    hotness > 0 ? fmt::format(" (hotness {})", hotness) : "", endings.at(field("outcome")));
    for (const Json& sentence : story.at("story"))
      text += "  " + printable(sentence.get<std::string>()) + "\n";
  }
  return text;
}

}  // namespace pgoloop::report
