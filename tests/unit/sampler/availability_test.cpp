#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <iostream>

#include "pgoloop/sampler/record.hpp"

namespace pgoloop::sampler {
namespace {

// As a container's profile does.
[[noreturn]] void print_reason_without(unsigned call) {
  std::array<sock_filter, 4> filter = {
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program = {filter.size(), filter.data()};
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
  std::cerr << unavailable_reason().value_or("available");
  ::_exit(0);
}

TEST(Availability, NoReasonWhereTracingWorks) {
  EXPECT_EQ(unavailable_reason(), std::nullopt);
}

TEST(Availability, NamesTheForbiddenCall) {
  EXPECT_EXIT(print_reason_without(SYS_ptrace), testing::ExitedWithCode(0), "ptrace is refused.*SYS_PTRACE");
  EXPECT_EXIT(print_reason_without(SYS_process_vm_readv), testing::ExitedWithCode(0),
              "process_vm_readv is refused");
}

}  // namespace
}  // namespace pgoloop::sampler
