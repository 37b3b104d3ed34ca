#include <fmt/core.h>
#include <gtest/gtest.h>

#include <csignal>

#include "process_memory.hpp"
#include "user_clock.hpp"

namespace pgoloop::sampler {
namespace {

std::uint64_t set_of(std::initializer_list<int> signals) {
  std::uint64_t set = 0;
  for (const int signal : signals) set |= std::uint64_t{1} << (signal - 1);
  return set;
}

std::optional<int> choice(std::uint64_t blocked, std::uint64_t ignored, std::uint64_t caught,
                          int queue = 90'000) {
  return harmless_signal(
      fmt::format("Name:\ta/b\nSigQ:\t3/{}\nSigBlk:\t{:016x}\nSigIgn:\t{:016x}\nSigCgt:\t{:016x}\n", queue,
                  blocked, ignored, caught));
}

TEST(HarmlessSignal, IsTheLibrarysOwnOnlyIfThatWouldNotKill) {
  EXPECT_EQ(choice(0, 0, set_of({library_signal})), library_signal);
  EXPECT_EQ(choice(0, set_of({library_signal}), 0), library_signal);
  EXPECT_EQ(choice(0, 0, 0), SIGURG);
  EXPECT_EQ(choice(0, 0, set_of({library_signal}), 10), SIGURG);
}

TEST(HarmlessSignal, IsNoneThatTheProgramUses) {
  EXPECT_EQ(choice(set_of({SIGURG}), 0, 0), SIGWINCH);
  EXPECT_EQ(choice(set_of({SIGURG}), 0, set_of({SIGWINCH})), std::nullopt);
}

TEST(HarmlessSignal, IsNotTheLibrarysIfThatStaysBlocked) {
  const std::string status =
      "Name:\ta\nSigQ:\t3/90000\nSigBlk:\tfffffffffffbfeff\nSigIgn:\t0000000100000000\nSigCgt:\t0\n";
  EXPECT_EQ(harmless_signal(status, Blocking::Brief), library_signal);
  EXPECT_EQ(harmless_signal(status, Blocking::Lasting), std::nullopt);
}

TEST(PageFault, IsSafeOnlyWhereTheKernelAloneServesIt) {
  const auto is_safe = [](const std::string& path, std::uint64_t minor) {
    return is_safe_to_fault(
        {.device_minor = minor, .readable = true, .path = path},
        "20 1 0:5 / /dev/shm rw - tmpfs tmpfs rw\n21 1 0:52 / /mnt rw - fuse.sshfs host: rw\n");
  };
  EXPECT_TRUE(is_safe("", 0));
  EXPECT_TRUE(is_safe("/dev/shm/buffers", 5));
  EXPECT_FALSE(is_safe("/mnt/data", 52));
  EXPECT_FALSE(is_safe("/dev/nvidia0", 6));
  EXPECT_FALSE(is_safe_to_fault({}, ""));
}

}  // namespace
}  // namespace pgoloop::sampler
