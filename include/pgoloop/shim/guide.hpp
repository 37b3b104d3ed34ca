// A guide tells the shim which commands of a build get which flags. It is made from the reference build.
//
// A command is found by the first of its keys that the guide has. The keys go from exact to loose, since a
// build may put the time into a flag, or give a file a random name.
#pragma once

#include <optional>

#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::shim {

struct Advice {
  std::string key;
  Treatment treatment = Treatment::Full;
  std::string why;
  bool is_fat = false;  // its object has machine code beside the bitcode

  // Other links write the same path, and may be probes.
  bool only_with_changed_objects = false;
  // What the project's own linker made of a link, and lld would not.
  Strings needed_libraries;
  bool executable_stack = false;

  void fields(const auto& visit) {
    visit("key", key);
    visit("treatment", treatment);
    visit("why", why);
    visit("is_fat", is_fat);
    visit("only_with_changed_objects", only_with_changed_objects);
    visit("needed", needed_libraries);
    visit("executable_stack", executable_stack);
  }
};

std::string key_of_link(const TreeLayout& tree, const fs::path& output);

void write_guide(const TreeLayout& tree, const std::vector<Advice>& guide);
std::optional<Advice> find_advice(const TreeLayout& tree, const Strings& keys);

}  // namespace pgoloop::shim
