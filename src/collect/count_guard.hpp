// What pgoloop and the instrumented processes of a workload share.
//
// A process may have cleared its environment, so it finds the ledger's folder by the ids of its ancestors,
// of which pgoloop is one. It maps the ledger when it starts, and can then write to it whatever rights it
// gives up later.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace pgoloop::collect {

// With pgoloop's process id. It is not in $TMPDIR, which a process may not know.
constexpr const char* ledger_folder_format = "/tmp/pgoloop-counts-%d";
constexpr const char* ledger_file_name = "ledger";

// The processes of one program, in the server or in the command. Each instrumented library in a process
// counts as one more.
struct LedgerEntry {
  std::uint64_t name_hash;  // 0 while the entry is free
  char name[64];
  std::uint32_t started;
  std::uint32_t finished;
  std::uint32_t diverted;  // they had an LLVM_PROFILE_FILE of their own
  std::uint32_t failed;    // they could not write their counts
  std::int32_t error;      // why the last one could not
};

constexpr std::size_t max_ledger_entries = 1024;

struct Ledger {
  char raw_prefix[4096];  // LLVM_PROFILE_FILE has this, and then "server" or "command"
  char pattern[32];       // of a raw file's name
  std::uint32_t is_continuous;
  LedgerEntry entries[max_ledger_entries];
};

}  // namespace pgoloop::collect
