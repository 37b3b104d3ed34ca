#pragma once

#include "pgoloop/collect/time_shares.hpp"
#include "pgoloop/toolchain/binary.hpp"

namespace pgoloop::collect {

// What the code at each address of one file is for.
class CodeKinds {
 public:
  CodeKinds(const std::string& file_name, bool is_output, std::vector<FunctionSymbol> functions);

  CodeKind at(std::uint64_t address) const;

 private:
  CodeKind usual_;
  std::vector<FunctionSymbol> functions_;  // by address
};

}  // namespace pgoloop::collect
