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

struct Ledger {
  char pattern[32];  // of a raw file's name
  std::uint32_t is_continuous;
  // The processes that could not write their counts, and what is known of the last one.
  std::uint32_t lost;
  std::int32_t error;
  char program[64];
};

}  // namespace pgoloop::collect
