// Fills in the Mustache templates of pages/, which escape all text. Null and "" are false there.
#pragma once

#include "pgoloop/site/pages.hpp"

namespace pgoloop::site {

struct Page {
  std::string name;  // of its template
  std::string title;
  Document content;
  bool is_live = false;  // the browser asks for it again, and replaces the parts that are marked so
};

std::string render(const Site& site, const Page& page);

}  // namespace pgoloop::site
