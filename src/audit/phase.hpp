// What one compile or one link was told, with every spelling reduced to one.
#pragma once

#include <map>
#include <optional>

#include "expansion.hpp"
#include "pgoloop/audit/audit.hpp"
#include "pgoloop/support/hash.hpp"

namespace pgoloop::audit {

struct Setting {
  std::string meaning;  // equal for equal effects; for a file, the hash of its content
  std::string shown;
  std::string origin;
};

struct Phase {
  bool lto = false;
  bool distributed = false;
  bool probes = false;
  bool cs_generate = false;
  int level = 0;
  std::string level_origin;
  std::optional<Setting> profile;
  bool profile_is_sampled = false;
  std::optional<ProfileKind> profile_kind;
  // Only those that both phases must share.
  std::map<std::string, Setting> options;
};

class PhaseReader {
 public:
  PhaseReader(Expander& expander, KindOfProfile kind_of)
      : expander_(expander), kind_of_(std::move(kind_of)) {}

  Phase compile(const shim::CommandRecord& command);
  Phase link(const shim::CommandRecord& command, const Strings& linker_arguments);

 private:
  void set_profile(Phase& phase, const shim::CommandRecord& command, const std::string& path, bool sampled);
  void add_options(Phase& phase, const shim::CommandRecord& command, const Strings& words);
  Setting file_setting(const shim::CommandRecord& command, const std::string& path);

  Expander& expander_;
  KindOfProfile kind_of_;
  std::map<std::string, Hash> hashes_;  // by version_of()
  std::map<std::string, std::optional<ProfileKind>> kinds_;
};

// Changes when the file does: a build may write its profile or an archive more than once.
std::string version_of(const fs::path& file);

bool is_loader_option(std::string_view name);
bool is_inliner_option(std::string_view name);

}  // namespace pgoloop::audit
