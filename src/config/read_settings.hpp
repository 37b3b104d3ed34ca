// Fills fields from a TOML document, by the table of settings.
#pragma once

#include "pgoloop/config/settings.hpp"
#include "table.hpp"

namespace pgoloop::config {

// Refuses unknown keys in the tables that `settings` name. The caller finishes `top` itself.
void read_settings(Table& top, const std::vector<Setting>& settings);
// Replaces `workloads` if the document has any [[train]].
void read_workloads(Table& top, std::vector<collect::Workload>& workloads);

}  // namespace pgoloop::config
