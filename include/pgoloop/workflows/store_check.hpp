// Reads all that a store keeps, and holds each file to its hash.
#pragma once

#include "pgoloop/model/ids.hpp"
#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::workflows {

struct DamagedFile {
  fs::path path;  // from the store
  std::string fault;
  std::vector<GenerationId> generations;
  std::size_t uploads = 0;

  void fields(auto& field) {
    field("path", path);
    field("fault", fault);
    field("generations", generations);
    field("uploads", uploads);
  }
};

struct StoreCheck {
  std::size_t files = 0;
  std::vector<DamagedFile> damage;
  // Those whose profile or outputs are among it. The others still run and export.
  std::vector<GenerationId> lost;
  std::optional<fs::path> set_aside_in;

  void fields(auto& field) {
    field("files", files);
    field("damage", damage);
    field("lost", lost);
    field("set_aside_in", set_aside_in);
  }
};

enum class IfDamaged { Report, SetAside };

// Setting aside deletes nothing: files move to damaged/ in the store, and are not reported again.
StoreCheck check_store(const fs::path& root, IfDamaged if_damaged, const std::function<void()>& on_wait);

}  // namespace pgoloop::workflows
