// What GNU ld took for a link of the reference, worked out again from the files that it was given.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "pgoloop/shim/objects.hpp"

namespace pgoloop::reference {

// A large program's names would take hundreds of megabytes.
using SymbolHash = std::size_t;

inline SymbolHash hash_of_symbol(std::string_view name) {
  return std::hash<std::string_view>()(name);
}

struct ObjectSummary {
  std::vector<SymbolHash> defined;
  std::vector<SymbolHash> needed;
  // Those in which the order of the objects shows, such as the list of constructors.
  std::set<std::string> ordered_sections;
  shim::ObjectId id;  // only if it has such a section
};

// An object or an archive.
struct InputFile {
  fs::path path;
  bool is_archive = false;
  std::vector<ObjectSummary> members;
  std::unordered_map<SymbolHash, std::size_t> member_with;
};

struct Resolution {
  std::vector<const ObjectSummary*> objects;  // in the order that they were taken
  // GNU ld never goes back to an archive, and lld does. This is one from which lld would take a symbol that
  // GNU ld found elsewhere.
  std::optional<fs::path> passed_archive;
};

// `imported` are the symbols that the output takes from shared libraries.
Resolution resolve(const std::vector<const InputFile*>& inputs, const std::set<SymbolHash>& imported);

// Reads each file once.
class InputFiles {
 public:
  // It has no members if it is gone, or is no object or archive.
  const InputFile& at(const fs::path& file);
  std::vector<const InputFile*> of(const shim::CommandRecord& link);

 private:
  std::map<fs::path, InputFile> files_;
};

}  // namespace pgoloop::reference
