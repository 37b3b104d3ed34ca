#pragma once

#include <functional>
#include <string>

#include "pgoloop/store/store.hpp"
#include "pgoloop/toolchain/profile_record.hpp"

namespace pgoloop::store {

struct StoredProfile {
  Hash hash;
  ProfileKind kind = ProfileKind::Ir;
};

// Stores the file and a row for each function that `read` gives, unless it is there already.
StoredProfile add_profile(Store& store, const fs::path& file, ProfileKind kind,
                          const std::function<void(const FunctionVisitor&)>& read);

}  // namespace pgoloop::store
