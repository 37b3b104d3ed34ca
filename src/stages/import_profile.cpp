#include "pgoloop/stages/import_profile.hpp"

#include "pgoloop/store/profiles.hpp"

namespace pgoloop::stages {

StoredProfile keep_profile(Workplace& place, const profile::Profile& profile) {
  const profile::Summary summary = summarize(profile, 0);
  if (summary.total == 0) {
    throw refusal("the profile is empty: it has no counts",
                  "train on a workload that runs the programs in \"$PGOLOOP_BUILD\"");
  }
  const auto read_functions = [&](const FunctionVisitor& visit) { for_each_function(profile, visit); };
  StoredProfile stored = add_profile(place.store, profile.file, profile.kind, read_functions);
  place.keep(stored.hash);
  place.summarize(counted(summary.functions_reached, "function") + " with counts");
  return stored;
}

}  // namespace pgoloop::stages
