#pragma once

#include <optional>

#include "pgoloop/support/text.hpp"

namespace pgoloop::cluster {

enum class EngineKind { Local, Slurm };

inline const Strings& names_of(EngineKind) {
  static const Strings names = {"local", "slurm"};
  return names;
}

struct ClusterSettings {
  EngineKind engine = EngineKind::Local;
  int nodes = 1;
  std::optional<int> cpus;  // of each node; unset: all
  Strings options;
  double timeout_seconds = 60;
};

}  // namespace pgoloop::cluster
