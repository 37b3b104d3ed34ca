// The parts that several pages share. Each gives the values for its template in pages/parts/.
#pragma once

#include "links.hpp"
#include "pgoloop/model/bisection.hpp"
#include "table.hpp"

namespace pgoloop::site {

// A list in a page is cut at this length.
constexpr std::size_t max_rows = 1000;

// Null if the stage has printed nothing.
Document log_end(const store::Store& store, StageId stage, const std::string& name, const Links& links);
// `running` is the last one's progress, if it has not ended.
Table stage_table(const std::vector<store::StageUse>& stages, const Links& links,
                  const std::optional<std::string>& running, store::GenerationStatus ending);

Document coverage_part(const Site& site, const store::Store& store, const store::Generation& generation);
Document inlines_part(const Site& site, const store::Store& store, const store::Generation& generation,
                      const Query& query);
Document bisection_part(const Bisection& bisection, const store::JobRecord& job, const Links& links);

// Null unless it is code of the project's that can be had as it was built.
Document source_excerpt(const Site& site, const store::Store& store, const store::Generation& generation,
                        const std::string& file, int line, int lines_around);

}  // namespace pgoloop::site
