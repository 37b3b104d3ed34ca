#include "pgoloop/profile/flatten.hpp"

#include "profdata.hpp"

namespace pgoloop::profile {

Profile without_contexts(const Toolchain& toolchain, const Profile& profile, const fs::path& output) {
  run_profdata(toolchain, {"merge", "--sample", "--extbinary", "--convert-sample-profile-layout=flat",
                           profile.file, "-o", output});
  return identify(output);
}

Profile without_unreached(const Toolchain& toolchain, const Profile& profile, const fs::path& output) {
  run_profdata(toolchain, {"merge", "--sparse", profile.file, "-o", output});
  return identify(output);
}

}  // namespace pgoloop::profile
