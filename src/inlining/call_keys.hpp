// Numbers that stand for names and calls, so that remarks can be matched with bitcode without comparing text.
#pragma once

#include <llvm/Support/xxhash.h>

#include <array>
#include <cstdint>

#include "pgoloop/toolchain/symbol_names.hpp"

namespace pgoloop::inlining {

using NameKey = std::uint64_t;

inline std::uint64_t key_of_text(llvm::StringRef text) {
  return llvm::xxh3_64bits(text);
}

inline NameKey key_of_name(std::string_view symbol) {
  return key_of_text(bare_name(symbol));
}

inline std::uint64_t combine(std::uint64_t first, int line, int column = 0, std::uint64_t last = 0) {
  const std::array<std::uint64_t, 4> parts = {first, static_cast<std::uint64_t>(line),
                                              static_cast<std::uint64_t>(column), last};
  return llvm::xxh3_64bits(llvm::StringRef(reinterpret_cast<const char*>(parts.data()), sizeof(parts)));
}

// A call as it is written, whichever function it has been copied into.
inline std::uint64_t key_of_call(NameKey callee, int line, int column) {
  return combine(callee, line, column);
}

// The frames that lead to one copy of a call, innermost first. It is a polynomial, so that two can be joined.
struct ChainKey {
  std::uint64_t sum = 0;
  std::uint64_t scale = 1;

  static ChainKey of_frame(NameKey function, int line_in_function, int column) {
    constexpr std::uint64_t odd_base = 0x9e3779b97f4a7c15;
    return {combine(function, line_in_function, column), odd_base};
  }
  ChainKey then(const ChainKey& outer) const { return {sum * outer.scale + outer.sum, scale * outer.scale}; }
};

}  // namespace pgoloop::inlining
