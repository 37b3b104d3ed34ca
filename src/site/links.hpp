// Every link is relative, and every page is at the top, so that a proxy can put the site under any path.
#pragma once

#include "pgoloop/site/pages.hpp"

namespace pgoloop::site {

// Only code is. A build reads other files too, which may be secret.
bool may_be_shown(const std::string& file);

// In a file, each is empty.
class Links {
 public:
  explicit Links(const Site& site) : is_online_(site.medium == Medium::Daemon) {}

  using Parameters = std::vector<std::pair<std::string, std::string>>;
  // Empty values are left out.
  std::string to(const std::string& page, const Parameters& parameters) const;

  std::string about(const std::string& page, GenerationId generation) const;
  std::string generation(GenerationId id) const { return about("generation", id); }
  std::string job(JobId id) const;
  std::string log(StageId stage) const;
  std::string comparison(const std::string& a, GenerationId b) const;
  // Also empty for a file that is not the project's.
  std::string source(GenerationId generation, const std::string& file, int line) const;

 private:
  bool is_online_;
};

// The links to the neighbours of one page of a list.
struct Pager {
  std::string words;  // that were searched for
  std::string where;  // "51 to 100 of 230"
  std::string previous;
  std::string next;

  void fields(auto& field) {
    field("words", words);
    field("where", where);
    field("previous", previous);
    field("next", next);
  }
};

Pager pager_for(const Site& site, const std::string& page, Links::Parameters parameters, const Query& query,
                bool has_more);

}  // namespace pgoloop::site
