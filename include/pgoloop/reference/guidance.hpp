// Learns from the reference build which commands of a later build get which of pgoloop's flags.
//
// Only what feeds the outputs is changed. So a probe, a side program or another target's object is left
// alone without any list of their names.
#pragma once

#include <deque>

#include "pgoloop/reference/interface.hpp"
#include "pgoloop/reference/link_graph.hpp"
#include "pgoloop/reference/link_inputs.hpp"
#include "pgoloop/shim/guide.hpp"
#include "pgoloop/toolchain/option_set.hpp"

namespace pgoloop::reference {

// An executable or shared library of the reference build that is to be optimized.
struct Product {
  fs::path file;
  std::string fingerprint;
  Interface interface;
  bool wants_own_linker = false;
};

struct Products {
  std::vector<Product> binaries;
  std::vector<shim::ObjectId> archived;  // the objects of the static libraries that the build left
  // By a setting, which the shim applies itself.
  std::function<bool(const shim::CommandRecord&)> is_left_out_of_lto = [](const shim::CommandRecord&) {
    return false;
  };
};

// Of a build with pgoloop's flags.
struct Failure {
  std::string text;
  std::optional<std::string> link_key;  // if a link failed
};

// The machine's faults, and those of a setting that the user chose.
bool is_beyond_mending(const std::string& text);

class Guidance {
 public:
  Guidance(LinkGraph graph, const Products& products, const OptionSet& options);

  std::vector<shim::Advice> guide() const;
  // Then -fno-lto is the project's setting, which pgoloop's replaces, and no file's own.
  bool all_turn_lto_off() const;

  // The first of a later build's links that failed, although it worked in the reference.
  std::optional<Failure> broken_link(const std::vector<shim::CommandRecord>& attempts) const;
  // Takes flags away from what the failure points to. If it is the same failure as last time, the last
  // remedy is replaced. False if there is nothing more to try.
  bool mend(const Failure& failure);
  void turn_lto_off();

 private:
  // For each command of the reference.
  using Choices = std::vector<shim::Advice>;

  void add_product(const Product& product, const OptionSet& options);
  void respect_link(std::size_t link, const OptionSet& options);
  void respect_linker(std::size_t link);
  void keep_overrides(const Products& products);
  Choices with_order_kept() const;
  void keep_own_linker(Choices& choices, std::size_t link, const std::string& why) const;
  std::deque<Choices> remedies_for(const Failure& failure) const;
  std::optional<std::size_t> link_with(const std::string& key) const;
  Commands named_in(const std::string& text, const Commands& scope) const;
  Commands changed_compiles() const;

  LinkGraph graph_;
  Choices choices_;
  std::function<bool(const shim::CommandRecord&)> is_left_out_of_lto_;
  bool has_lto_;
  InputFiles inputs_;
  std::map<std::size_t, std::set<SymbolHash>> imports_;
  // Of each link, the objects whose order shows.
  std::map<std::size_t, std::vector<const ObjectSummary*>> ordered_;
  std::string last_failure_;
  std::deque<Choices> untried_;
};

// Gives `advice` the lesser treatment, with its reason, unless it has no more than that already.
void reduce(shim::Advice& advice, shim::Treatment lesser, const std::string& why);

}  // namespace pgoloop::reference
