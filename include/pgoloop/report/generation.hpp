#pragma once

#include <string>
#include <vector>

#include "pgoloop/store/generations.hpp"

namespace pgoloop::report {

std::string time_text(const std::string& timestamp);
std::string revision_text(const store::GenerationOrigin& origin);
Document generation_json(const store::Generation& generation, const fs::path& store_root);

// After a run: where the binaries are, what training reached, and what to do next.
std::string closing_summary(const store::Generation& generation, bool has_bench);
std::string generation_details(const store::Generation& generation, const fs::path& store_root);
// With a row of headings.
std::vector<Strings> generation_rows(const std::vector<store::Generation>& generations);

}  // namespace pgoloop::report
