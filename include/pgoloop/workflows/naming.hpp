// What a word on the command line stands for.
#pragma once

#include <variant>

#include "pgoloop/model/workspace.hpp"
#include "pgoloop/profile/profile.hpp"
#include "pgoloop/store/generations.hpp"

namespace pgoloop::workflows {

using FileOrGeneration = std::variant<fs::path, store::Generation>;

// A file of that name wins over a label. A name that is neither is bad input, unless it looks like a
// path: then whoever opens the file says what is wrong with it. `what` is the kind of file, for messages.
FileOrGeneration file_or_generation(const Workspace& workspace, const std::string& name,
                                    std::string_view what);

// A preinlined generation also keeps the flat profile that it was made from.
enum class ProfileForm { AsCompiled, Flat };

// Bad input if it has none, or its file is damaged.
profile::Profile profile_of(const Workspace& workspace, const store::Generation& generation,
                            ProfileForm form = ProfileForm::AsCompiled);
// A file is checked, and may be converted into `scratch`.
profile::Profile open_profile(const Workspace& workspace, const FileOrGeneration& source,
                              const Toolchain& toolchain, const fs::path& scratch,
                              ProfileForm form = ProfileForm::AsCompiled);

// The part of its profile that these outputs gave, merged in `scratch`. Nothing if they gave none.
std::optional<profile::Profile> profile_of_programs(const Workspace& workspace,
                                                    const FileOrGeneration& source, const Strings& patterns,
                                                    const Toolchain& toolchain, const fs::path& scratch);

// Bad input if it has no record of inline decisions.
const InlineRecord& inlines_of(const store::Generation& generation);

// The toolchain of the project's configuration, for commands that only handle profiles.
Toolchain project_toolchain(const fs::path& project);

}  // namespace pgoloop::workflows
