// From a plan to the option set of one build.
#pragma once

#include "pgoloop/model/plan.hpp"
#include "pgoloop/store/store.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop::stages {

// What every build of a plan starts from, with the profile that exists by then.
OptionSet base_options(const Plan& plan, const std::optional<ProfileUse>& profile,
                       const Toolchain& toolchain);

// Samples cannot show which way a conditional move went. The final build would then take the branch that it
// replaced for an even one, and replace it too, however well the processor predicts it.
void keep_branches(OptionSet& options);

// No cache, and no stage's key, looks into a file that an LLVM option names. So each such file is put
// in the store, and the option then names it by its content.
void store_named_files(OptionSet& options, store::Store& store, const fs::path& project);

// A sentence for each setting that cannot take effect with this kind of profile.
Strings settings_without_effect(const Plan& plan, std::optional<ProfileKind> profile);

}  // namespace pgoloop::stages
