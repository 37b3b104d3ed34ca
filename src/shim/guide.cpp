#include "pgoloop/shim/guide.hpp"

#include <map>

#include "pgoloop/support/hash.hpp"
#include "pgoloop/support/records.hpp"

namespace pgoloop::shim {
namespace {

// Keys are hashes, so each lookup reads a small share of the guide.
fs::path file_for(const TreeLayout& tree, const std::string& key) {
  return tree.guide() / key.substr(0, 2);
}

}  // namespace

std::string key_of_link(const TreeLayout& tree, const fs::path& output) {
  return hash_bytes("link " + replace_all(output, tree.root.string(), "")).hex;
}

void write_guide(const TreeLayout& tree, const std::vector<Advice>& guide) {
  std::map<fs::path, std::string> files;
  for (const Advice& advice : guide) files[file_for(tree, advice.key)] += records::encode(advice);
  fs::create_directories(tree.guide());
  for (const auto& [file, text] : files) write_file(file, text);
}

std::optional<Advice> find_advice(const TreeLayout& tree, const Strings& keys) {
  std::optional<Advice> found;
  for (const std::string& key : keys) {
    if (found || !fs::exists(file_for(tree, key))) continue;
    records::for_each<Advice>(file_for(tree, key), [&](Advice advice) {
      if (advice.key == key) found = std::move(advice);
    });
  }
  return found;
}

}  // namespace pgoloop::shim
