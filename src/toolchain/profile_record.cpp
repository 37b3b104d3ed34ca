#include "pgoloop/toolchain/profile_record.hpp"

#include "pgoloop/support/text.hpp"

namespace pgoloop {
namespace {

const Strings kind_names = {"frontend", "instr", "cs-instr", "line", "probe"};

}  // namespace

std::string kind_name(ProfileKind kind) {
  return kind_names.at(static_cast<std::size_t>(kind));
}

ProfileKind parse_profile_kind(std::string_view name) {
  return static_cast<ProfileKind>(index_of(name, kind_names, "profile kind"));
}

}  // namespace pgoloop
