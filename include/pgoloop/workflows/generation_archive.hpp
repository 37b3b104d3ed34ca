// A generation as one file (docs/store.md), for another store to compare with and replay.
#pragma once

#include "pgoloop/workflows/run.hpp"

namespace pgoloop::workflows {

GenerationId export_generation(const fs::path& store_root, const std::string& name, const fs::path& archive);
RunResult import_generation(const Workspace& workspace, const fs::path& archive,
                            const std::optional<std::string>& label, const Observer& observer);

}  // namespace pgoloop::workflows
