// Which compiles of a build reached which of its links.
#pragma once

#include <map>
#include <set>

#include "pgoloop/shim/objects.hpp"

namespace pgoloop::reference {

// Positions in LinkGraph::commands().
using Commands = std::set<std::size_t>;

class LinkGraph {
 public:
  struct Link {
    Commands compiles;
    // Those whose objects it took itself, and not through a partial link.
    Commands direct;
  };
  using Listing = std::function<std::vector<shim::ObjectId>(const shim::CommandRecord& link)>;

  // `commands` are in the order that they ended, and may have failed.
  LinkGraph(std::vector<shim::CommandRecord> commands, const Listing& objects_of);
  explicit LinkGraph(const shim::TreeLayout& tree);

  const std::vector<shim::CommandRecord>& commands() const { return commands_; }
  // Those that succeeded, by position.
  const std::map<std::size_t, Link>& links() const { return links_; }
  // Compiles whose object another tool changed before a link took it.
  const Commands& rewritten() const { return rewritten_; }
  // The compiles in each archive that a link took, by its file name.
  const std::map<std::string, Commands>& archives() const { return archives_; }

  Commands compiles_in(const shim::ObjectId& object) const;
  // The links that made a file, which the build may since have moved or stripped.
  Commands links_of(const fs::path& file, const std::string& fingerprint) const;

 private:
  void add_link(std::size_t position, const std::vector<shim::ObjectId>& objects);
  Commands makers_of(const shim::ObjectId& object) const;
  Commands makers_of(const fs::path& file, const std::string& fingerprint) const;
  Commands with_path_preferred(const Commands& candidates, const fs::path& file) const;

  std::vector<shim::CommandRecord> commands_;
  std::map<std::size_t, Link> links_;
  Commands rewritten_;
  std::map<std::string, Commands> archives_;
  std::map<std::string, Commands> by_hash_;
  std::map<std::string, Commands> by_fingerprint_;
  std::map<fs::path, std::size_t> last_by_path_;
};

}  // namespace pgoloop::reference
