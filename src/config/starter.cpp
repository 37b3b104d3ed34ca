#include <fmt/core.h>

#include <sstream>

#include "pgoloop/config/config.hpp"
#include "table.hpp"

namespace pgoloop::config {
namespace {

std::string workload_tables(const Strings& train) {
  if (train.empty()) return "# [[train]]\n# command = '\"$PGOLOOP_BUILD/app\" data/typical.txt'\n";
  std::ostringstream text;
  for (const std::string& command : train) {
    text << (&command == train.data() ? "" : "\n") << "[[train]]\n"
         << toml::table{{"command", command}} << "\n";
  }
  return text.str();
}

}  // namespace

std::string starter_file(const std::optional<std::string>& system, const Strings& train) {
  return fmt::format(
      R"(# pgoloop's settings for this project. Each commented line shows an example.

# A shipped recipe ('pgoloop doctor' lists them), or the path of your own.
recipe = "instr"

[toolchain]
# clang = "clang-22"             # default: $CC if it is a clang, else the newest one found

[build]
{}
# source = "subfolder"           # where the top build file is
# targets = ["app"]              # default: the build's own default target
# args = ["-DWITH_FOO=ON"]       # for the configure step

# What to train on: shell commands that run in this directory and find the build in
# $PGOLOOP_BUILD. Repeat the table for more workloads.
{}# inputs = ["data/typical.txt"]  # a change to one of these trains again
# programs = ["app"]             # these must run, and others are not counted
# weight = 1
# timeout = "10m"

# What 'compare', 'check' and 'tune' measure; best on other input than training's.
[bench]
# command = '"$PGOLOOP_BUILD/app" data/other.txt'

[instrument]
# continuous = true              # keep the counts of programs that are killed or call _exit
# atomic = true                  # exact counts from threads

[llvm]
# options = ["-inline-threshold=300"]   # each reaches both ThinLTO phases
)",
      system ? fmt::format("system = \"{}\"", *system)
             : R"(# command = "./build.sh"         # no build file was found; use $CC and $CXX in it)",
      workload_tables(train));
}

}  // namespace pgoloop::config
