// The numbers of the store's rows. Each is a type of its own, so that one cannot stand for another.
#pragma once

#include <cstdint>
#include <type_traits>

namespace pgoloop {

enum class JobId : std::int64_t {};
enum class StageId : std::int64_t {};
enum class GenerationId : std::int64_t {};

template <typename Id>
  requires std::is_enum_v<Id>
std::int64_t number(Id id) {
  return static_cast<std::int64_t>(id);
}

}  // namespace pgoloop
