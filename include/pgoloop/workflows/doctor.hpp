#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pgoloop/model/workspace.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::workflows {

enum class Health { Ok, Optional, Broken };
inline const Strings& names_of(Health) {
  static const Strings names = {"ok", "missing", "broken"};
  return names;
}

struct Diagnosis {
  std::string name;
  Health health = Health::Ok;
  std::string detail;
  std::string fix;

  void fields(auto& field) {
    field("name", name);
    field("status", health);
    field("detail", detail);
    field("hint", fix);
  }
};

// Tries things for real, in a temporary directory.
std::vector<Diagnosis> diagnose(const Workspace& workspace, const std::optional<std::string>& clang);

}  // namespace pgoloop::workflows
