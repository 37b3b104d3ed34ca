// How an optimized build differs from the reference, as it is stored and printed (docs/verify.md).
#pragma once

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::reference {

enum class DifferenceKind { File, Header, Flags, Library, Symbol, Section };
const Strings& names_of(DifferenceKind);

// The others are about an executable or a library, and are the same in any two plain builds.
inline bool is_about_files(DifferenceKind kind) {
  return kind == DifferenceKind::File || kind == DifferenceKind::Header || kind == DifferenceKind::Flags;
}

struct Difference {
  DifferenceKind kind = DifferenceKind::File;
  std::string name;  // that allows it
  fs::path file;     // from the build directory
  std::string finding;
  std::string cause;
  std::string fix;
  bool allowed = false;

  void fields(auto& field) {
    field("kind", kind);
    field("name", name);
    field("file", file);
    field("finding", finding);
    field("cause", cause);
    field("fix", fix);
    field("allowed", allowed);
  }
};

enum class VerifyStatus { Passed, Failed, Skipped };
const Strings& names_of(VerifyStatus);

enum class TestResult { Passed, FailedOnOptimized, FailedOnBoth, FailedWithoutReference };
const Strings& names_of(TestResult);

struct Verification {
  VerifyStatus status = VerifyStatus::Passed;
  std::size_t files = 0;
  std::size_t outputs = 0;
  std::vector<Difference> differences;
  std::optional<TestResult> tests;

  // Marks the differences that the patterns name, by their own name or their file's, and sets the status.
  void allow(const Strings& patterns);
  std::string summary() const;
  Strings notes() const;
  std::optional<Error> refusal() const;

  void fields(auto& field) {
    field("status", status);
    field("files", files);
    field("outputs", outputs);
    field("differences", differences);
    field("tests", tests);
  }
};

}  // namespace pgoloop::reference
