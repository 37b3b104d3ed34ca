// The pieces of a page. All text goes through escape().
#pragma once

#include "sections.hpp"

namespace pgoloop::report {

std::string escape(const std::string& text);
// With a search box if it is long.
std::string html_table(const Table& table, const std::string& name);
std::string html_page(const std::string& title, const std::string& body);

std::string speed_chart(const Comparison& comparison);
std::string size_chart(const SizeChanges& size);
std::string trend_charts(const Comparison& comparison);
std::string flame_graph(const Flame& root);

}  // namespace pgoloop::report
