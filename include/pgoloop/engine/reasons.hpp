// Says why a stage has to run, by comparing its key with that of the nearest earlier run.
#pragma once

#include "pgoloop/engine/stage.hpp"

namespace pgoloop::engine {

constexpr const char* first_run = "it has not run before";

// For a key that no finished stage has.
std::string why_key_is_new(const store::Store& store, const std::string& stage_name, const Key& key);

// "a, b and 2 more changed".
std::string changed(const Strings& names);

}  // namespace pgoloop::engine
