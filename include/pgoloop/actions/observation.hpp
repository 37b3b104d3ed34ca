// Runs one command under the observer library, and gives what it did.
#pragma once

#include <map>

#include "pgoloop/actions/events.hpp"
#include "pgoloop/support/files.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::actions {

struct Access {
  Seen seen = Seen::Read;
  int thread = 0;
  std::string path;  // as the command spelled it
  FileVersion version;
  float thread_seconds = 0;
};

struct Printed {
  std::string output;
  std::string errors;
};

struct Observation {
  int exit_status = 0;  // as a shell gives it
  Printed printed;
  std::vector<Access> accesses;  // in order; none if the command is linked statically
  double seconds = 0;
};

struct Command {
  Strings argv;
  std::map<std::string, std::string> variables;  // in addition to ours
};

Observation observe(const Command& command, const fs::path& observer);

// For the same program on another machine.
std::string encode(const Observation& run);
Observation decode_observation(std::string_view bytes);

// Ours, as NAME=VALUE, with these in place of any of the same names.
Strings environment_with(const std::map<std::string, std::string>& variables);

// These two leave the command our own output streams, and so the terminal.
int run_unobserved(Strings argv);
[[noreturn]] void become(Strings argv);

}  // namespace pgoloop::actions
