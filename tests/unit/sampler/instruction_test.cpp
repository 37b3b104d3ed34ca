// Every opcode of every encoding, with random operands and state, against one real step of the CPU.
#include <Zydis/Zydis.h>
#include <elf.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <bit>
#include <random>
#include <set>

#include "proc_files.hpp"
#include "stopped_child.hpp"

namespace pgoloop::sampler::x86 {
namespace {

using Bytes = std::vector<std::uint8_t>;

// Below 4 GiB, so that 32-bit addressing reaches it.
constexpr Address code_address = 0x1000'0000;
constexpr Address data_address = code_address + 4096;
constexpr std::size_t data_size = 4096;
constexpr Address middle = data_address + data_size / 2;

struct Prediction {
  Cut cut;
  IntegerRegisters registers;
  Bytes data;
};

auto gprs_of(ThreadRegisters& t) {
  return std::array{&t.rax, &t.rcx, &t.rdx, &t.rbx, &t.rsp, &t.rbp, &t.rsi, &t.rdi,
                    &t.r8,  &t.r9,  &t.r10, &t.r11, &t.r12, &t.r13, &t.r14, &t.r15};
}

Locations differences(const IntegerRegisters& a, const IntegerRegisters& b) {
  Locations found = flag_locations((a.flags ^ b.flags) & status_flags);
  for (unsigned reg = 0; reg < 16; ++reg) found |= a.gpr[reg] != b.gpr[reg] ? gpr_location(reg) : 0;
  return found;
}

class Instructions : public testing::Test {
 protected:
  static std::uint8_t* map_shared() {
    stay_on_this_processor();
    return static_cast<std::uint8_t*>(::mmap(reinterpret_cast<void*>(code_address), 4096 + data_size,
                                             PROT_READ | PROT_WRITE | PROT_EXEC,
                                             MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
  }
  ~Instructions() override { ::munmap(shared_, 4096 + data_size); }

  std::uint8_t byte() { return random_(); }
  bool one_in(unsigned count) { return random_() % count == 0; }

  // Flags and carries go wrong at the edges, which uniform numbers never meet.
  std::uint64_t value() {
    switch (random_() % 6) {
      case 0:
        return random_() % 70;
      case 1:
        return -(random_() % 4);
      case 2:
        return (std::uint64_t{1} << (8 * (1 + random_() % 8) - 1)) - random_() % 2;
      case 3:
        return std::bit_cast<std::uint64_t>(static_cast<double>(random_() % 2000) / 7 - 100);
      default:
        return random_();
    }
  }

  void fill(std::span<std::uint8_t> bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += 8) {
      const std::uint64_t word = value();
      std::memcpy(&bytes[at], &word, 8);
    }
  }

  // Has the child load its vector and x87 registers, so that the test needs no XSAVE layout of its own.
  void run_in_child(const Bytes& code) {
    std::ranges::copy(code, shared_).out[0] = 0xcc;
    ThreadRegisters registers = base_;
    registers.rip = code_address;
    registers.rax = data_address;
    write_registers(child_.pid(), registers);
    ASSERT_EQ(child_.run(), SIGTRAP);
  }

  void randomize_vectors(std::optional<std::uint8_t> small_indices) {
    fill(data());
    // Indices that fit both widths, for gathers.
    for (std::size_t at = 0; small_indices && at < 64; at += 8) {
      const std::int64_t index = static_cast<std::int64_t>(random_() % 64) - 32;
      std::memcpy(&data()[64 * *small_indices + at], &index, 8);
    }
    const std::uint32_t mxcsr = default_mxcsr | (random_() & 0xe040);
    std::memcpy(&data()[2048], &mxcsr, 4);
    Bytes code = {0x0f, 0xae, 0x90, 0, 8, 0, 0, 0xdb, 0xe3};  // ldmxcsr [rax + 2048]; fninit
    for (std::uint8_t i = 0; i < 4; ++i)
      code.insert(code.end(), {0xdd, 0x40, static_cast<std::uint8_t>(8 * i)});  // fld
    const bool wide = __builtin_cpu_supports("avx512bw");
    for (unsigned reg = 0; reg < (wide ? 32U : 16U); ++reg) {
      const unsigned not_r = (reg & 8) != 0 ? 0 : 0x80;
      std::vector<unsigned> load = {reg < 8 ? 0x40U : 0x44U, 0x0f, 0x10};
      if (__builtin_cpu_supports("avx")) load = {0xc5, not_r | 0x7c, 0x10};
      if (wide) load = {0x62, not_r | (reg < 16 ? 0x71 : 0x61), 0x7c, 0x48, 0x10};
      load.insert(load.end(), {0x80 | (reg & 7) << 3, reg * 64 % 256, reg * 64 / 256, 0, 0});
      if (wide && reg < 8)
        load.insert(load.end(), {0xc4, 0xe1, 0xf8, 0x90, 0x40 | reg << 3, 8 * reg});  // kmovq
      code.insert(code.end(), load.begin(), load.end());
    }
    run_in_child(code);
  }

  // Mostly valid addresses, from Zydis's view of the operands and not from the code under test.
  ThreadRegisters random_registers(Bytes& bytes) {
    ZydisDisassembledInstruction decoded;
    ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, code_address, bytes.data(), bytes.size(), &decoded);
    text_ = decoded.text;
    ThreadRegisters t = base_;
    const std::array gprs = gprs_of(t);
    const auto gpr = [&](ZydisRegister name) {
      return gprs.at(ZydisRegisterGetId(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name)));
    };
    for (auto* reg : gprs) *reg = value();
    const bool is_string = decoded.info.meta.category == ZYDIS_CATEGORY_STRINGOP;
    if (is_string) t.rcx = random_() % 100;
    t.eflags =
        (base_.eflags & ~status_flags) | (random_() & status_flags) | (is_string && one_in(2) ? 0x400 : 0);
    t.rip = code_address;
    t.fs_base = 64;
    t.gs_base = 128;
    for (const ZydisDecodedOperand& operand : std::span(decoded.operands, decoded.info.operand_count)) {
      if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN) continue;
      const Address target = middle + (is_string || one_in(4) ? random_() % 200 : 64 * (random_() % 4));
      std::uint64_t rest = target;
      if (operand.mem.index != ZYDIS_REGISTER_NONE && operand.mem.type == ZYDIS_MEMOP_TYPE_MEM) {
        rest -= (*gpr(operand.mem.index) = random_() % 16 - 8) * operand.mem.scale;
      }
      const bool relative = operand.mem.base == ZYDIS_REGISTER_RIP || operand.mem.base == ZYDIS_REGISTER_EIP;
      if (relative) rest -= code_address + decoded.info.length;
      if (!relative && operand.mem.base != ZYDIS_REGISTER_NONE) {
        *gpr(operand.mem.base) = rest - operand.mem.disp.value;
      } else if (decoded.info.raw.disp.size == 32) {
        std::memcpy(&bytes[decoded.info.raw.disp.offset], &rest, 4);
      }
    }
    return t;
  }

  // Steps until the instruction is done, since a REP stops after each element.
  int step_child(const Instruction& instruction) const {
    int signal = child_.step();
    while (signal == SIGTRAP && instruction.repeats && child_.registers().rip == code_address)
      signal = child_.step();
    return signal;
  }

  void compare_vectors() {
    VectorRegisters real;
    ASSERT_TRUE(read_vector_registers(child_.pid(), real));
    const VectorRegisters& ours = host_.state().vector;
    ASSERT_EQ(ours.vector, real.vector);
    ASSERT_EQ(ours.mask, real.mask);
    ASSERT_EQ(ours.mxcsr, real.mxcsr);
    // Control, status and tag words, then the registers in use; between them lie code addresses.
    ASSERT_TRUE(std::equal(real.x87.begin(), real.x87.begin() + 5, ours.x87.begin()));
    const unsigned top = real.x87[3] >> 3 & 7;
    for (unsigned i = 0; i < 8; ++i) {
      if ((real.x87[4] >> (top + i) % 8 & 1) == 0) continue;
      ASSERT_EQ(std::memcmp(&real.x87[32 + 16 * i], &ours.x87[32 + 16 * i], 10), 0) << "st" << i;
    }
  }

  ThreadRegisters with_unused_scrambled(ThreadRegisters registers, const DataFlow& flow) {
    for (unsigned reg = 0; reg < 16; ++reg) {
      if (reg != Rsp && (flow.inputs & gpr_location(reg)) == 0) *gprs_of(registers)[reg] = value();
    }
    registers.eflags ^= random_() & status_flags & ~(flow.inputs >> 16);
    return registers;
  }

  Prediction predict(const Instruction& instruction, const ThreadRegisters& from) {
    memory_.reset(std::bind_front(read_process, child_.pid()), [](Address) { return true; });
    machine_.start(child_.pid(), from);
    Prediction prediction = {machine_.execute(instruction), machine_.registers(), Bytes(data_size)};
    EXPECT_TRUE(memory_.read(data_address, prediction.data.data(), data_size));
    return prediction;
  }

  void check(Bytes bytes) {
    while (bytes.size() < max_instruction_length) bytes.push_back(one_in(2) ? byte() % 16 : byte());
    if (host_.is_nearly_full()) host_.clear();
    // A hypervisor that emulates CPUID may let the step run on.
    if (const Instruction first = decode(bytes, host_); first.op >= Op::SystemCall || first.name() == "cpuid")
      return;
    const ThreadRegisters before = random_registers(bytes);
    const Instruction instruction = decode(bytes, host_);
    bytes.resize(instruction.length);
    SCOPED_TRACE(fmt::format("{} ({:02x})", text_, fmt::join(bytes, " ")));
    randomize_vectors(instruction.op == Op::Gather ? std::optional(instruction.index) : std::nullopt);
    VectorRegisters vectors_before;
    read_vector_registers(child_.pid(), vectors_before);
    host_.state().vector = instruction.needs_vectors ? VectorRegisters() : vectors_before;
    fill(data());
    std::ranges::copy(bytes, shared_);
    write_registers(child_.pid(), before);

    const Prediction scrambled = predict(instruction, with_unused_scrambled(before, instruction.flow));
    const auto [cut, ours, our_data] = predict(instruction, before);
    const int signal = step_child(instruction);
    // Refusing is safe. What the CPU alone refuses is a misaligned operand or a wild jump: a crash.
    if (signal == SIGTRAP) runnable_.emplace(instruction.name());
    if (cut != Cut::None || signal == SIGSEGV || signal == SIGBUS) return;
    ASSERT_EQ(signal, SIGTRAP);

    const IntegerRegisters real = integer_registers(child_.registers());
    ASSERT_EQ(ours.pc, real.pc);
    ASSERT_EQ(differences(ours, real) & ~machine_.unknown(), 0U);
    // What is marked as unknown, and what is unmarked again, follows from the data flow.
    const DataFlow& flow = instruction.flow;
    ASSERT_EQ(differences(integer_registers(before), real) & ~flow.outputs & ~gpr_location(Rsp), 0U);
    ASSERT_EQ(differences(scrambled.registers, real) & flow.replaced & ~machine_.unknown(), 0U);
    ASSERT_EQ(differences(scrambled.registers, real) & flow.inputs & ~machine_.unknown(), 0U);
    ASSERT_EQ(scrambled.registers.pc, real.pc);
    ASSERT_EQ(scrambled.data, our_data);
    ASSERT_EQ(ours.backwards, real.backwards);
    ASSERT_TRUE(std::ranges::equal(our_data, data()));
    compare_vectors();
    compared_.emplace(instruction.name());
    ++cases_;
  }

  // Gives each opcode every value of ModRM's middle field, which often extends it.
  void check_opcodes(unsigned rounds, const std::function<Bytes()>& head) {
    for (unsigned opcode = 0; opcode < 256; ++opcode) {
      for (unsigned round = 0; round < 8 * rounds && !HasFailure(); ++round) {
        Bytes bytes = head();
        bytes.push_back(opcode);
        bytes.push_back((one_in(3) ? 0xc0 : byte() & 0xc0) | (round % 8) << 3 | (one_in(4) ? 4 : byte() & 7));
        check(bytes);
      }
    }
  }

  Bytes legacy_head(std::uint8_t mandatory, const Bytes& escape) {
    constexpr std::array<std::uint8_t, 6> optional = {0x64, 0x65, 0x67, 0xf0, 0x3e, 0x48};
    Bytes bytes;
    if (one_in(4)) bytes.push_back(optional[random_() % optional.size()]);
    if (mandatory != 0) bytes.push_back(mandatory);
    if (!one_in(3)) bytes.push_back(0x40 | (byte() & 15));
    bytes.insert(bytes.end(), escape.begin(), escape.end());
    return bytes;
  }

  // The field for a second source must be all ones where there is none.
  std::uint8_t vex_tail(unsigned prefix) { return (byte() & 0xfc) | (one_in(2) ? 0x78 : 0) | prefix; }

  void expect_all_compared(std::initializer_list<const char*> among_them) {
    for (const std::string& name : runnable_) EXPECT_TRUE(compared_.contains(name)) << name;
    for (const char* name : among_them) EXPECT_TRUE(compared_.contains(name)) << name;
    fmt::print("compared {} cases of {} mnemonics\n", cases_, compared_.size());
  }

  std::span<std::uint8_t> data() { return {shared_ + 4096, data_size}; }

  std::uint8_t* shared_ = map_shared();
  StoppedChild child_{[] { ::raise(SIGSTOP); }};
  ThreadRegisters base_ = [this] {
    ThreadRegisters registers = child_.registers();
    registers.orig_rax = -1;
    return registers;
  }();
  std::mt19937_64 random_{20 + static_cast<unsigned>(GTEST_FLAG_GET(random_seed))};
  HostCpu host_;
  MemoryView memory_;
  Machine machine_{host_, memory_};
  std::string text_;
  std::set<std::string> runnable_;
  std::set<std::string> compared_;
  std::size_t cases_ = 0;
};

TEST_F(Instructions, IntegerSseAndX87MatchTheCpu) {
  for (const Bytes& escape : {Bytes{}, Bytes{0x0f}, Bytes{0x0f, 0x38}, Bytes{0x0f, 0x3a}}) {
    for (const std::uint8_t mandatory : {0x00, 0x66, 0xf2, 0xf3}) {
      check_opcodes(mandatory == 0 ? 8 : 4, [&] { return legacy_head(mandatory, escape); });
    }
  }
  // x87 opcodes extend into all of the second byte.
  for (unsigned code = 0; code < 8 * 64 * 2; ++code) {
    check({static_cast<std::uint8_t>(0xd8 + code % 8), static_cast<std::uint8_t>(0xc0 + code / 8 % 64)});
  }
  expect_all_compared({"add",       "ror",       "idiv", "cmpxchg", "lea",    "push",  "pop",
                       "leave",     "call",      "ret",  "jle",     "jrcxz",  "movsb", "stosq",
                       "pcmpistri", "cvttsd2si", "fmul", "fucomip", "popcnt", "std"});
}

TEST_F(Instructions, AvxAndBmiMatchTheCpu) {
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this processor has no AVX2";
  for (unsigned form = 0; form < 3 * 4; ++form) {
    check_opcodes(8, [&] {
      return Bytes{0xc4, static_cast<std::uint8_t>((byte() & 0xe0) | (1 + form / 4)), vex_tail(form % 4)};
    });
    if (form < 4) check_opcodes(1, [&] { return Bytes{0xc5, vex_tail(form)}; });
  }
  expect_all_compared({"vpcmpeqb", "vpmovmskb", "vfmadd231sd", "vpgatherdd", "vzeroupper", "shlx", "mulx"});
}

TEST_F(Instructions, Avx512MatchesTheCpu) {
  if (!__builtin_cpu_supports("avx512bw")) GTEST_SKIP() << "this processor has no AVX-512";
  for (unsigned form = 0; form < 3 * 4; ++form) {
    check_opcodes(4, [&] {
      return Bytes{0x62, static_cast<std::uint8_t>((byte() & 0xf0) | (1 + form / 4)),
                   static_cast<std::uint8_t>(vex_tail(form % 4) | 4),
                   static_cast<std::uint8_t>(one_in(2) ? byte() : (byte() & 0x67) | 8)};
    });
  }
  expect_all_compared({"vmovdqu64", "vpcmpub", "vpternlogd"});
}

TEST_F(Instructions, WhatCouldReachOutsideTheStubIsRefused) {
  const std::vector<Bytes> refused = {
      {0x48, 0x0f, 0xab, 0x08},  // bts [rax], rcx
      {0x0f, 0xae, 0x00},        // fxsave [rax]
      {0x66, 0x0f, 0xf7, 0xc1},  // maskmovdqu, which stores at rdi
      {0x8e, 0xe0},              // mov fs, eax
      {0xcd, 0x80},              // int 0x80
      {0x9d},                    // popf

      {0x0f},
  };
  for (const Bytes& bytes : refused) {
    EXPECT_EQ(decode(bytes, host_).op, Op::Unsupported) << fmt::format("{:02x}", fmt::join(bytes, " "));
  }
}

}  // namespace
}  // namespace pgoloop::sampler::x86
