#pragma once

#include "pgoloop/config/config.hpp"
#include "pgoloop/config/settings.hpp"
#include "table.hpp"

namespace pgoloop::config {

// The keys that recipes and pgoloop.toml share.
void read_settings(Table& top, Settings& settings);
void read_sampling(Table table, collect::SamplingSettings& sampling);

// [daemon], [uploads] and [retention].
void read_service(Table& top, Config& config);

}  // namespace pgoloop::config
