#pragma once

#include <string>
#include <vector>

#include "pgoloop/config/settings.hpp"

namespace pgoloop::config {

enum class StageKind { Instrument, CsInstrument, Train, Probe, Sample, Profgen, Merge, Preinline, Optimize };

std::string stage_name(StageKind kind);

struct Recipe {
  std::string name;
  std::string source;  // as it was asked for: a name or a path
  std::string description;
  std::vector<StageKind> stages;
  Settings settings;

  bool trains() const;
};

// A shipped recipe's name, or the path of a .toml file. `asked_at` prefixes a complaint about it.
Recipe load_recipe(const std::string& name_or_file, const fs::path& project,
                   const fs::path& shipped_directory, const std::string& asked_at);
Strings shipped_recipes(const fs::path& shipped_directory);

}  // namespace pgoloop::config
