// Follows objects, also through archives, from the compile that made them into each link.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::audit {

struct LinkInputs {
  std::set<std::size_t> compiles;  // as given to add_object()
  // Objects that no recorded compile made: a count for each object file or archive.
  std::map<fs::path, std::size_t> unknown;
};

class LinkTracer {
 public:
  // Without an index, the command's output is known but has no prelink: assembly, for one.
  void add_object(const shim::CommandRecord& command, std::optional<std::size_t> compile);

  LinkInputs trace(const Strings& linker_arguments, const fs::path& directory);

 private:
  struct Made {
    std::optional<std::size_t> compile;
    std::string hash;
  };

  // By another object that the build made and moved there.
  bool is_replaced(const fs::path& file, const std::string& hash) const;
  const LinkInputs& contents(const fs::path& file);
  void identify(std::string_view bytes, const fs::path& file, LinkInputs& inputs) const;

  std::map<std::string, std::optional<std::size_t>> by_hash_;
  std::map<fs::path, Made> by_path_;
  std::map<std::string, LinkInputs> contents_;  // by version_of()
};

}  // namespace pgoloop::audit
