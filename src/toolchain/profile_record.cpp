#include "pgoloop/toolchain/profile_record.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop {
namespace {

const Strings kind_names = {"frontend", "instr", "cs-instr", "line", "probe"};

}  // namespace

std::string kind_name(ProfileKind kind) {
  return kind_names.at(static_cast<std::size_t>(kind));
}

ProfileKind parse_profile_kind(std::string_view name) {
  const auto found = std::ranges::find(kind_names, name);
  if (found == kind_names.end()) {
    throw bad_input(fmt::format("unknown profile kind '{}'", name), suggest(name, kind_names));
  }
  return static_cast<ProfileKind>(found - kind_names.begin());
}

}  // namespace pgoloop
