// What an audit found, as it is stored and printed (docs/audit.md).
#pragma once

#include <optional>
#include <vector>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop {

// What one phase was told, and by which commands.
struct AuditedPhase {
  std::string value;
  std::string origin;
  std::size_t count = 0;
  Strings files;  // the first few of `count`

  void fields(auto& field) {
    field("value", value);
    field("origin", origin);
    field("count", count);
    field("files", files);
  }
};

struct AuditMismatch {
  std::string name;
  bool allowed = false;
  AuditedPhase prelink;
  AuditedPhase postlink;
  std::string explanation;
  std::string fix;

  void fields(auto& field) {
    field("name", name);
    field("allowed", allowed);
    field("prelink", prelink);
    field("postlink", postlink);
    field("explanation", explanation);
    field("fix", fix);
  }
};

struct UnprofiledInput {
  fs::path file;
  std::size_t objects = 0;
  bool compile_seen = false;

  void fields(auto& field) {
    field("file", file);
    field("objects", objects);
    field("compile_seen", compile_seen);
  }
};

enum class AuditStatus { Passed, Failed };
const Strings& names_of(AuditStatus);

struct Audit {
  AuditStatus status = AuditStatus::Passed;
  std::size_t compiles = 0;
  std::size_t links = 0;
  std::vector<AuditMismatch> mismatches;
  std::vector<UnprofiledInput> without_profile;
  std::optional<bool> profile_seen;  // only for a build that somebody else drives

  std::string summary() const;
  Strings notes() const;
  // For the mismatches that were not allowed.
  std::optional<Error> refusal() const;

  void fields(auto& field) {
    field("status", status);
    field("compiles", compiles);
    field("links", links);
    field("mismatches", mismatches);
    field("without_profile", without_profile);
    field.if_set("profile_seen", profile_seen);
  }
};

}  // namespace pgoloop
