#pragma once

#include <functional>
#include <string>

#include "pgoloop/model/build.hpp"
#include "pgoloop/store/store.hpp"

namespace pgoloop::store {

// Stores the file and a row for each function that `read` gives, unless it is there already.
StoredProfile add_profile(Store& store, const fs::path& file, ProfileKind kind,
                          const std::function<void(const FunctionVisitor&)>& read);

}  // namespace pgoloop::store
