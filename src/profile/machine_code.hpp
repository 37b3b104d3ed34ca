// Tells calls and returns from other branches, in the code of an x86-64 binary.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace pgoloop::profile {

struct BranchInstruction {
  enum class Kind : std::uint8_t { Other, Call, Return };

  Kind kind = Kind::Other;
  std::uint8_t length = 0;
};

class MachineCode {
 public:
  struct Segment {
    std::uint64_t address = 0;
    std::string_view bytes;
  };

  explicit MachineCode(std::vector<Segment> segments) : segments_(std::move(segments)) {}

  BranchInstruction at(std::uint64_t address);
  // Whether a call could end just before it.
  bool is_return_address(std::uint64_t address);

 private:
  std::vector<Segment> segments_;
  llvm::DenseMap<std::uint64_t, BranchInstruction> decoded_;
};

}  // namespace pgoloop::profile
