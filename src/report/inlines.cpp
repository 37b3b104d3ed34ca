#include "pgoloop/report/inlines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "pgoloop/support/files.hpp"
#include "pgoloop/support/sorting.hpp"
#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::report {
namespace {

std::string location_of(const InlineDecision& d) {
  return fmt::format("{}:{}:{}", d.file, d.line, d.site.column);
}

// Empty for a reason that has figures or LLVM's own words.
std::string phrase_for(const std::string& reason) {
  static const std::map<std::string, std::string> phrases = {
      {"preinliner", "the preinliner asked for it"},
      {"always-inline", "it is always_inline"},
      {"replay", "it was replayed"},
      {"noinline", "it is noinline, or not optimized"},
      {"recursive", "it is recursive"},
      {"interposable", "another library could replace it"},
      {"no-definition", "its body was not at hand"},
      {"not-imported", "ThinLTO did not import it from its file"},
      {"no-lto", "its file is compiled without LTO"},
      {"other-binary", "it is in another binary"},
      {"not-repeated", "it was inlined when sampled, but is not worth it now"}};
  return phrases.contains(reason) ? phrases.at(reason) : "";
}

std::string sentence_for(const InlineDecision& d) {
  static const Strings inliners = {"the sample loader", "the CGSCC inliner", "the early inliner"};
  return fmt::format("In {}, {} {} {}: {}.", name_of(d.phase),
                     inliners.at(static_cast<std::size_t>(d.inliner)),
                     d.inlined ? "inlined it into" : "left it a call in", short_name(d.caller), in_words(d));
}

SiteStory story_of(const std::vector<const InlineDecision*>& steps) {
  const InlineDecision& first = *steps.front();
  SiteStory story{.site = site_of(first),
                  .callee = demangled(first.callee),
                  .function = short_name(first.site.function),
                  .location = location_of(first)};
  std::set<std::string> told;
  std::map<std::string, bool> ended_inlined_in;
  for (const InlineDecision* step : steps) {
    if (told.insert(sentence_for(*step)).second) story.sentences.push_back(sentence_for(*step));
    ended_inlined_in[bare_name(step->caller)] = step->inlined;
    story.hotness = std::max(story.hotness, step->hotness.value_or(0));
  }
  const auto inlined = std::ranges::count_if(ended_inlined_in, [](const auto& copy) { return copy.second; });
  if (inlined > 0)
    story.outcome = inlined == std::ssize(ended_inlined_in) ? SiteOutcome::Inlined : SiteOutcome::Mixed;
  return story;
}

}  // namespace

std::string in_words(const InlineDecision& d) {
  if (d.reason == "cost")
    return fmt::format("cost {} against threshold {}", d.cost.value_or(0), d.threshold.value_or(0));
  const std::string phrase = phrase_for(d.reason);
  if (d.reason == "not-imported")
    return fmt::format("{} ({})", phrase, counted(d.cost.value_or(0), "instruction"));
  return phrase.empty() ? d.detail : phrase;
}

std::vector<Document> decisions_json(const Decisions& decisions) {
  std::vector<Document> list;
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
                    {"cost", d.cost},
                    {"threshold", d.threshold},
                    {"hotness", d.hotness},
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

std::vector<SiteStory> site_stories(const Decisions& decisions, std::size_t limit) {
  std::map<std::string, std::vector<const InlineDecision*>> by_site;
  for (const InlineDecision& decision : decisions) by_site[site_of(decision)].push_back(&decision);
  std::vector<SiteStory> stories;
  for (const auto& [site, steps] : by_site) stories.push_back(story_of(steps));
  stable_sort_by(stories, std::greater<>(), &SiteStory::hotness);
  stories.resize(std::min(stories.size(), limit));
  return stories;
}

std::string stories_text(const std::vector<SiteStory>& stories) {
  static const std::map<SiteOutcome, std::string> endings = {
      {SiteOutcome::Inlined, "was inlined"},
      {SiteOutcome::Refused, "stayed a call"},
      {SiteOutcome::Mixed, "was inlined in some copies"}};
  std::string text;
  for (const SiteStory& story : stories) {
    const std::string hotness = story.hotness > 0 ? fmt::format(" (hotness {})", story.hotness) : "";
    text += fmt::format("{}, called in {} at {}{}, {}.\n", printable(story.callee), printable(story.function),
                        printable(story.location), hotness, endings.at(story.outcome));
    for (const std::string& sentence : story.sentences) text += "  " + printable(sentence) + "\n";
  }
  return text;
}

std::string suggestions_text(const std::vector<inlining::Suggestion>& suggestions) {
  std::string text = suggestions.empty() ? "" : "Most worth trying:\n";
  int number = 0;
  for (const inlining::Suggestion& each : suggestions) {
    const std::string phrase = phrase_for(each.reason);
    text += fmt::format("  {}. {} stays a call in {} (hotness {}): {}.\n", ++number,
                        printable(short_name(each.callee)), counted(each.calls, "place"), each.hotness,
                        phrase.empty() ? "LLVM finds it too large" : phrase);
    text += fmt::format("     {}:{}{}\n", printable(each.file), each.line,
                        each.source ? ": " + printable(*each.source) : "");
    text += fmt::format("     To inline it, {}.\n", printable(each.fix));
  }
  return text;
}

std::string preinliner_text(const PreinlinerReport& preinliner) {
  std::vector<Strings> rows;
  for (MissedContext context : preinliner.not_done) {
    for (std::string& name : context.functions) name = short_name(name);
    rows.push_back({counted(context.samples, "sample"), join(context.functions, " > ")});
  }
  return fmt::format("The preinliner asked for {}, and the sample loader inlined {}.{}\n{}",
                     counted(preinliner.asked, "context"), preinliner.done,
                     rows.empty() ? "" : " The hottest of the rest:", format_table(rows, "  "));
}

}  // namespace pgoloop::report
