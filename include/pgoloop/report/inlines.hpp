#pragma once

#include <vector>

#include "pgoloop/inlining/advice.hpp"
#include "pgoloop/model/inlines.hpp"
#include "pgoloop/support/document.hpp"
#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop::report {

using Decisions = std::vector<InlineDecision>;

// Why it was decided so.
std::string in_words(const InlineDecision& decision);
std::vector<Document> decisions_json(const Decisions& decisions);
std::string decisions_table(const Decisions& decisions);

// What became of the copies of one call.
enum class SiteOutcome { Refused, Inlined, Mixed };
inline const Strings& names_of(SiteOutcome) {
  static const Strings names = {"refused", "inlined", "mixed"};
  return names;
}

// One call site across both phases.
struct SiteStory {
  std::string site;
  std::string callee;
  std::string function;
  std::string location;
  std::uint64_t hotness = 0;
  SiteOutcome outcome = SiteOutcome::Refused;
  Strings sentences;

  void fields(auto& field) {
    field("site", site);
    field("callee", callee);
    field("function", function);
    field("location", location);
    field("hotness", hotness);
    field("outcome", outcome);
    field("story", sentences);
  }
};

// The hottest first. `decisions` are in the order that they were made.
std::vector<SiteStory> site_stories(const Decisions& decisions, std::size_t limit);
std::string stories_text(const std::vector<SiteStory>& stories);
std::string suggestions_text(const std::vector<inlining::Suggestion>& suggestions);
std::string preinliner_text(const PreinlinerReport& preinliner);

}  // namespace pgoloop::report
