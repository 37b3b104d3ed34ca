#pragma once

#include "pgoloop/store/jobs.hpp"
#include "pgoloop/support/document.hpp"

namespace pgoloop::report {

Document error_json(const Error& error);
Document job_json(const store::JobRecord& job);
std::vector<Document> events_json(const std::vector<store::StoredEvent>& events);
// With a row of headings.
std::vector<Strings> job_rows(const std::vector<store::JobRecord>& jobs);

}  // namespace pgoloop::report
