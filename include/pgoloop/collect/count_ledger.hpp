// Keeps counts from being lost in silence when a process changes its user, its directory or its environment.
// Instrumented binaries carry the other half, src/collect/count_guard.cpp.
#pragma once

#include "pgoloop/support/files.hpp"
#include "pgoloop/toolchain/option_set.hpp"
#include "pgoloop/toolchain/toolchain.hpp"

namespace pgoloop::collect {

// It serves all descendants of this process, so there can be only one at a time.
class CountLedger {
 public:
  // An empty `raw_directory` stands for shared_folder().
  CountLedger(const Toolchain& toolchain, const fs::path& raw_directory, const CounterSettings& settings);
  CountLedger(const CountLedger&) = delete;
  CountLedger& operator=(const CountLedger&) = delete;
  ~CountLedger();

  // Every user can write there. A raw file's name starts with "s" for a server and "c" for a command, if that
  // is known.
  const fs::path& shared_folder() const { return folder_; }
  // Forgets the processes so far, which must all have ended, and removes their files.
  void clear() const;
  // The programs that were started, by the server or by the command, and wrote no counts there.
  Strings silent_programs() const;
  // Which processes could not write their counts at all, and why. LLVM's own complaints are in `log`.
  std::optional<std::string> losses(const fs::path& log) const;
  // On the processes that did not try to, which may have been meant.
  Strings notes() const;

 private:
  fs::path folder_;
};

}  // namespace pgoloop::collect
