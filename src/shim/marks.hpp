// What one call of the shim leaves in scratch/ for later ones: the objects that this build has made.
#pragma once

#include "rewrite.hpp"

namespace pgoloop::shim {

class Marks {
 public:
  explicit Marks(const TreeLayout& tree) : tree_(tree) {}

  // For a command that has succeeded.
  void add_output(const CommandRecord& record) const;

  // The level for a link of these files.
  Level level_of(const std::vector<fs::path>& inputs) const;
  // Lists the objects in those of the files that this build made, and adds the listings to the link.
  void list_objects(const std::vector<fs::path>& files, const std::string& name, CommandRecord& link) const;
  // Whether any object in its listings was made with pgoloop's flags.
  bool takes_changed_objects(const CommandRecord& link) const;

 private:
  fs::path level_mark(const std::string& name) const;
  fs::path changed_mark(const std::string& object_hash) const;

  const TreeLayout& tree_;
};

}  // namespace pgoloop::shim
