// Predicted bursts against the path that single-stepping the same program then takes.
#include <Zydis/Zydis.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "look_ahead.hpp"
#include "pgoloop/support/process.hpp"
#include "proc_files.hpp"
#include "stopped_child.hpp"

namespace pgoloop::sampler {
namespace {

constexpr unsigned depth = 64;
constexpr unsigned bursts = 50;
// The look-ahead leaves out up to a quarter of the depth, and may go a few branches further.
constexpr std::size_t horizon = depth + depth / 4 + 8;

struct Build {
  std::string source;
  std::string flags;
};

// Steps through `count` taken branches, or up to a system call.
std::vector<Branch> real_path(const StoppedChild& child, AddressSpace& space, std::size_t count) {
  const auto in_trace = [&space](Address address) {
    return address + space.code_at(address).value().to_trace;
  };
  std::vector<Branch> path;
  for (Address pc = child.registers().rip; path.size() < count;) {
    std::array<std::uint8_t, 15> bytes = {};
    read_process(child.pid(), pc, bytes.data(), bytes.size());
    ZydisDisassembledInstruction decoded;
    ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, pc, bytes.data(), bytes.size(), &decoded);
    if (decoded.info.mnemonic == ZYDIS_MNEMONIC_SYSCALL || child.step() != SIGTRAP) break;
    const Address from = std::exchange(pc, child.registers().rip);
    const bool falls_through =
        decoded.info.meta.category == ZYDIS_CATEGORY_COND_BR && pc == from + decoded.info.length;
    if (decoded.info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE && !falls_through) {
      path.push_back({in_trace(from), in_trace(pc)});
    }
  }
  return path;
}

class Paths : public testing::TestWithParam<Build> {};

TEST_P(Paths, MatchSingleStepping) {
  const auto& [source, flags] = GetParam();
  if (contains(flags, "x86-64-v3") && !__builtin_cpu_supports("avx2")) GTEST_SKIP() << "no AVX2 here";
  if (contains(flags, "x86-64-v4") && !__builtin_cpu_supports("avx512bw")) GTEST_SKIP() << "no AVX-512 here";
  const TemporaryDirectory directory;
  const fs::path program = directory.path() / "program";
  const std::string driver = source.ends_with(".c") ? "clang" : "clang++";
  Strings compile = {find_program(driver + "-22").value_or(driver), fs::path(FIXTURES) / source, "-o",
                     program, "-lm"};
  append(compile, split(flags, ' '));
  const Captured compiled = capture(compile);
  ASSERT_TRUE(compiled.exit.ok()) << compiled.output;

  cpu_set_t processors;
  ::sched_getaffinity(0, sizeof processors, &processors);
  stay_on_this_processor();
  const StoppedChild child([&program] { ::execl(program.c_str(), "program", nullptr); });
  ASSERT_EQ(child.run(), SIGSTOP);  // the program says that it has warmed up
  Binaries binaries;
  AddressSpace space(binaries);
  LookAhead look_ahead(depth, 1);
  unsigned complete = 0;
  unsigned predictable = 0;
  for (unsigned i = 0; i < bursts && !HasFailure(); ++i) {
    ASSERT_EQ(child.run_for(100 + 13 * i), SIGSTOP);
    const Burst& burst = look_ahead.predict(child.pid(), child.registers(), space);
    std::vector<Branch> predicted = burst.branches;
    std::erase_if(predicted,
                  [](const Branch& branch) { return branch.from == outside || branch.to == outside; });
    const std::vector<Branch> real = real_path(child, space, horizon);
    EXPECT_EQ(std::ranges::search(real, predicted).size(), predicted.size()) << "burst " << i;
    predictable += burst.cut != Cut::SystemCall && burst.cut != Cut::ClockRead ? 1 : 0;
    complete += burst.cut == Cut::None && predicted.size() == depth ? 1 : 0;
  }
  ::sched_setaffinity(0, sizeof processors, &processors);
  EXPECT_GE(predictable, bursts / 2);
  EXPECT_GE(complete, predictable * 9 / 10);
}

INSTANTIATE_TEST_SUITE_P(
    Builds, Paths,
    testing::Values(Build{"mixed.c", "-O0"},
                    Build{"mixed.c", "-O1 -no-pie -fcf-protection -fstack-protector-all"},
                    Build{"mixed.c", "-O2 -march=x86-64-v2"}, Build{"mixed.c", "-Oz -static"},
                    Build{"mixed.c", "-O3 -march=x86-64-v3 -ffast-math"},
                    Build{"mixed.c", "-O3 -march=x86-64-v4"}, Build{"objects.cpp", "-O0"},
                    Build{"objects.cpp", "-O2"}, Build{"objects.cpp", "-O3 -march=x86-64-v3"}),
    [](const testing::TestParamInfo<Build>& test) {
      std::string name = test.param.source + test.param.flags;
      std::ranges::replace_if(name, [](char letter) { return std::isalnum(letter) == 0; }, '_');
      return name;
    });

}  // namespace
}  // namespace pgoloop::sampler
