#include "links.hpp"

#include <httplib.h>

#include "pgoloop/source/source_tree.hpp"
#include "pgoloop/support/patterns.hpp"

namespace pgoloop::site {

bool may_be_shown(const std::string& file) {
  return source::is_code(file) ||
         matches_any({"*.[yl]", "*.yy", "*.ll", "*.def", "*.inl", "*.ipp", "*.tcc"}, file);
}

std::string Links::to(const std::string& page, const Parameters& parameters) const {
  if (!is_online_) return "";
  Strings parts;
  for (const auto& [name, value] : parameters) {
    if (!value.empty()) parts.push_back(name + "=" + httplib::detail::encode_query_param(value));
  }
  return parts.empty() ? page : page + "?" + join(parts, "&");
}

std::string Links::about(const std::string& page, GenerationId generation) const {
  return to(page, {{"generation", std::to_string(number(generation))}});
}

std::string Links::job(JobId id) const {
  return to("job", {{"job", std::to_string(number(id))}});
}

std::string Links::log(StageId stage) const {
  return to("log", {{"stage", std::to_string(number(stage))}});
}

std::string Links::comparison(const std::string& a, GenerationId b) const {
  return to("compare", {{"a", a}, {"b", std::to_string(number(b))}});
}

std::string Links::source(GenerationId generation, const std::string& file, int line) const {
  if (!is_online_ || !may_be_shown(file) || file.starts_with('/') || file.starts_with("..")) return "";
  return to("source", {{"generation", std::to_string(number(generation))},
                       {"file", file},
                       {"line", std::to_string(line)}}) +
         "#line";
}

Pager pager_for(const Site& site, const std::string& page, Links::Parameters parameters, const Query& query,
                bool has_more) {
  parameters.emplace_back("q", query.words);
  const auto link_to = [&](std::int64_t number) {
    Links::Parameters all = parameters;
    all.emplace_back("page", std::to_string(number));
    return Links(site).to(page, all);
  };
  return {.words = query.words,
          .previous = query.page > 1 ? link_to(query.page - 1) : "",
          .next = has_more ? link_to(query.page + 1) : ""};
}

}  // namespace pgoloop::site
