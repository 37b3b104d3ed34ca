#pragma once

#include "pgoloop/store/jobs.hpp"

namespace pgoloop::report {

Json job_json(const store::JobRecord& job);
Json events_json(const std::vector<store::StoredEvent>& events);
// With a row of headings.
std::vector<Strings> job_rows(const std::vector<store::JobRecord>& jobs);

}  // namespace pgoloop::report
