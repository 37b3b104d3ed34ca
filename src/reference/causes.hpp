// Says why an optimized build is likely to differ from the reference, from what the two ran.
#pragma once

#include "object_symbols.hpp"
#include "pgoloop/reference/differences.hpp"
#include "pgoloop/reference/link_graph.hpp"

namespace pgoloop::reference {

class Causes {
 public:
  explicit Causes(const Sides& sides);

  LinkFacts facts_of(const fs::path& output);
  // Fills in its cause and fix.
  void explain(Difference& difference);

 private:
  struct Side {
    BuiltTree built;
    LinkGraph graph;

    std::optional<std::size_t> link_of(const fs::path& output) const;
    std::set<std::string> link_flags(const fs::path& output) const;
  };
  // The reference's compiles for one output, by the symbols and sections in their objects.
  struct Definitions {
    std::map<std::string, std::size_t> compile_of;
    std::set<std::string> shared_copies;
  };

  const Definitions& definitions_in(const fs::path& output);
  std::string command_with_another_result() const;
  bool explain_by_link(Difference& difference) const;
  void explain_by_source(Difference& difference);

  Side reference_;
  Side optimized_;
  std::string other_result_;
  std::map<fs::path, Definitions> definitions_;
};

}  // namespace pgoloop::reference
