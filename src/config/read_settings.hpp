#pragma once

#include "pgoloop/config/settings.hpp"
#include "table.hpp"

namespace pgoloop::config {

// The keys that recipes and pgoloop.toml share.
void read_settings(Table& top, Settings& settings);
void read_sampling(Table table, collect::SamplingSettings& sampling);

}  // namespace pgoloop::config
