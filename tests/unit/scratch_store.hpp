// A store and a project in a temporary folder.
#pragma once

#include "pgoloop/store/generations.hpp"
#include "pgoloop/store/jobs.hpp"

namespace pgoloop {

inline const fs::path shipped_recipe_directory = fs::path(SOURCE_ROOT) / "recipes";

struct ScratchStore {
  TemporaryDirectory folder;
  fs::path project = folder.path() / "project";
  store::Store store{folder.path() / "store", store::Purpose::Create};

  ScratchStore() { fs::create_directory(project); }

  void write(const fs::path& name, std::string_view text) const {
    fs::create_directories((project / name).parent_path());
    write_file(project / name, text);
  }

  // A generation that has no stages.
  GenerationId add_generation(const store::GenerationOrigin& origin = {}, bool succeeds = true) {
    const store::RunningJob job = start_job(store, "run", project);
    const GenerationId id = begin_generation(store, job.id, origin);
    if (succeeds) mark_succeeded(store, id, hash_bytes(std::to_string(number(id))), store::Standing::Latest);
    finish_job(store, job.id, id, succeeds ? std::nullopt : std::optional(failure("it broke")));
    return id;
  }
};

}  // namespace pgoloop
