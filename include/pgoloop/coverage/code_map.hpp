// The functions and lines of an optimized build, read from the objects that its compiles left. Their bitcode
// has each instruction's source line and, after an instrumented profile, how often it ran. That is how the
// lines get counts, since such a profile has only numbered counters.
#pragma once

#include <map>
#include <set>

#include "pgoloop/profile/profile.hpp"
#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::coverage {

// How often each line ran, by its distance from the function's first. Edits elsewhere leave that as it is.
using LineCounts = std::map<int, double>;

// Static functions, and each program's main(), may share a name.
struct FunctionKey {
  std::string name;  // a common_name()
  std::string file;  // empty if it is not known, and without folders if only that much is

  auto operator<=>(const FunctionKey&) const = default;
};

struct CodeFunction {
  std::string name;  // a bare symbol
  std::string file;
  int line = 0;
  bool ran = false;
  // False if it was inlined before it got counters, and so is only a part of its callers.
  bool stands_alone = false;
  LineCounts lines;
  std::set<std::size_t> compiles;  // whose objects have it
};

// Where a function's pseudo probes are.
struct ProbeLines {
  std::uint64_t checksum = 0;
  std::map<std::uint64_t, int> by_id;
};

struct CodeMap {
  std::map<FunctionKey, CodeFunction> functions;
  // These two are by symbol, which is unique for a static function in a build for samples.
  std::map<std::string, ProbeLines> probes;
  std::map<std::string, std::set<std::string>> files;
  // By the fingerprint of a link's output, and by its path.
  std::map<std::string, std::set<std::size_t>> compiles_by_link;

  // The functions of one name. Static ones in several files may share it.
  std::vector<const CodeFunction*> named(const std::string& name) const;
};

// Empty if the tree has no log of commands. `profile` is the one that the build got.
CodeMap read_code(const shim::TreeLayout& tree, const profile::Profile& profile);

// The same for an instrumented profile's name, a sampled one and a symbol.
std::string common_name(std::string_view name);

}  // namespace pgoloop::coverage
