// Follows objects, also through archives, from the compile that made them into each link.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::audit {

struct LinkInputs {
  std::set<std::size_t> compiles;  // indexes of commands
  // Objects that no recorded compile made: a count for each object file or archive.
  std::map<fs::path, std::size_t> unknown;
};

class LinkTracer {
 public:
  explicit LinkTracer(const std::vector<shim::CommandRecord>& commands);

  LinkInputs trace(std::size_t link, const Strings& linker_arguments);

 private:
  const LinkInputs& contents(const fs::path& file);
  void add_object(std::string_view bytes, const fs::path& file, LinkInputs& inputs) const;

  const std::vector<shim::CommandRecord>& commands_;
  std::map<std::string, std::size_t> by_hash_;
  std::map<fs::path, std::set<std::size_t>> by_path_;
  std::map<fs::path, LinkInputs> contents_;
};

}  // namespace pgoloop::audit
