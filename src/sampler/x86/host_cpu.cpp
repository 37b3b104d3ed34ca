#include "host_cpu.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <bit>
#include <csignal>
#include <cstring>
#include <initializer_list>
#include <new>

#include "pgoloop/support/error.hpp"

namespace pgoloop::sampler::x86 {
namespace {

// The arena: state, a stack for the fault handler, then code. All is in reach of RIP-relative operands.
constexpr std::size_t state_size = 8 << 10;
constexpr std::size_t signal_stack_size = 120 << 10;
constexpr std::size_t code_size = 16 << 20;
constexpr std::size_t arena_size = state_size + signal_stack_size + code_size;
// A stub takes at most 256 bytes, so this is room for the longest burst.
constexpr std::size_t code_reserve = 8 << 20;
constexpr std::size_t headroom = 32 << 10;
constexpr unsigned expected_stubs = 8192;
static_assert(sizeof(HostCpu::State) <= state_size);

constexpr std::array fault_signals = {SIGILL, SIGFPE, SIGSEGV};

// For the fault handler.
const std::uint8_t* running_code = nullptr;
const std::uint8_t* recovery = nullptr;

void on_fault(int signal, siginfo_t*, void* context) {
  greg_t& pc = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
  if (static_cast<std::size_t>(pc - reinterpret_cast<greg_t>(running_code)) < code_size) {
    pc = reinterpret_cast<greg_t>(recovery);
    return;
  }
  ::signal(signal, SIG_DFL);
  ::raise(signal);
}

enum class Move { Load, Store };

class Assembler {
 public:
  explicit Assembler(std::uint8_t*& next) : next_(next) {}

  void bytes(std::initializer_list<unsigned> values) {
    for (const unsigned value : values) *next_++ = static_cast<std::uint8_t>(value);
  }

  // An instruction whose ModRM byte has `reg` and points at `target`.
  void access(std::initializer_list<unsigned> opcode, unsigned reg, const void* target) {
    bytes(opcode);
    bytes({(reg & 7) << 3 | 5});
    next_ += 4;
    point(next_ - 4, target);
  }

  void copy(const StubRequest& request, const void* cell) {
    std::uint8_t* start = next_;
    next_ = std::copy(request.bytes.begin(), request.bytes.end(), next_);
    if (request.displacement_at != 0) point(start + request.displacement_at, cell);
  }

  void gpr(Move move, unsigned reg, const void* slot) {
    access({reg < 8 ? 0x48U : 0x4cU, move == Move::Load ? 0x8bU : 0x89U}, reg, slot);
  }

  void registers(Move move, const StubRequest& request, const HostCpu::State& state) {
    const unsigned store = move == Move::Store ? 1 : 0;
    for (std::uint32_t rest = request.gprs; rest != 0; rest &= rest - 1) {
      const unsigned reg = std::countr_zero(rest);
      gpr(move, reg, &state.integer.gpr[reg]);
    }
    for (std::uint32_t rest = request.masks; rest != 0; rest &= rest - 1) {
      const unsigned reg = std::countr_zero(rest);
      access({0xc4, 0xe1, 0xf8, 0x90 + store}, reg, &state.vector.mask[reg]);  // kmovq
    }
    for (std::uint32_t rest = request.vectors; rest != 0; rest &= rest - 1) {
      const unsigned reg = std::countr_zero(rest);
      const void* slot = &state.vector.vector[reg];
      const unsigned not_r = (reg & 8) != 0 ? 0 : 0x80;
      // movups in its three encodings
      if (!request.whole_vectors) {
        access({reg < 8 ? 0x40U : 0x44U, 0x0f, 0x10 + store}, reg, slot);
      } else if (__builtin_cpu_supports("avx512f")) {
        access({0x62, not_r | (reg < 16 ? 0x71 : 0x61), 0x7c, 0x48, 0x10 + store}, reg, slot);
      } else {
        access({0xc5, not_r | 0x7c, 0x10 + store}, reg, slot);
      }
    }
  }

  void load_mxcsr(const std::uint32_t& from) { access({0x0f, 0xae}, 2, &from); }
  void reset_x87() { bytes({0xdb, 0xe3}); }

  void leave_with(unsigned result) {
    bytes({0xb8, result, 0, 0, 0});                                       // mov eax, result
    bytes({0x41, 0x5f, 0x41, 0x5e, 0x41, 0x5d, 0x41, 0x5c, 0x5d, 0x5b});  // pop r15 ... rbx
    bytes({0xc3});
  }

 private:
  // The instruction that holds `field` must end at `next_`.
  void point(std::uint8_t* field, const void* target) const {
    const auto distance = static_cast<std::int32_t>(static_cast<const std::uint8_t*>(target) - next_);
    std::memcpy(field, &distance, sizeof distance);
  }

  std::uint8_t*& next_;
};

}  // namespace

HostCpu::HostCpu() {
  void* arena = ::mmap(nullptr, arena_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (arena == MAP_FAILED) throw os_error("allocate", "the sampler's code buffer");
  arena_ = static_cast<std::uint8_t*>(arena);
  code_ = arena_ + state_size + signal_stack_size;
  if (::mprotect(code_, code_size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
    ::munmap(arena_, arena_size);
    throw failure("this system forbids the writable and executable memory that the sampler needs",
                  "allow it for pgoloop (SELinux: execmem; systemd: MemoryDenyWriteExecute=no)");
  }
  state_ = new (arena_) State;
  enter_ = reinterpret_cast<decltype(enter_)>(code_);
  running_code = code_;
  clear();

  const stack_t stack = {.ss_sp = arena_ + state_size, .ss_flags = 0, .ss_size = signal_stack_size};
  ::sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigset_t faults;
  ::sigemptyset(&faults);
  for (const int signal : fault_signals) {
    ::sigaction(signal, &action, nullptr);
    ::sigaddset(&faults, signal);
  }
  ::pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
}

HostCpu::~HostCpu() {
  for (const int signal : fault_signals) ::signal(signal, SIG_DFL);
  const stack_t none = {.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
  ::sigaltstack(&none, nullptr);
  ::munmap(arena_, arena_size);
}

void HostCpu::clear() {
  stubs_ = decltype(stubs_)(expected_stubs);
  free_ = touched_ = code_;
  Assembler out(free_);
  out.bytes({0x53, 0x55, 0x41, 0x54, 0x41, 0x55, 0x41, 0x56, 0x41, 0x57});  // push rbx ... r15
  out.bytes({0x48, 0x8d, 0x44, 0x24, 0xf8});                                // lea rax, [rsp - 8]
  out.gpr(Move::Store, Rax, &state_->own_stack);
  out.bytes({0xff, 0xd7});  // call rdi
  out.leave_with(1);

  recovery = free_;
  out.gpr(Move::Load, Rsp, &state_->own_stack);
  out.bytes({0x58});  // pop the stub's return address
  out.reset_x87();
  out.load_mxcsr(state_->own_mxcsr);
  out.leave_with(0);
}

void HostCpu::prepare() {
  constexpr std::size_t page_size = 4096;
  for (touched_ = std::max(touched_, free_); touched_ < free_ + headroom; touched_ += page_size)
    *touched_ = 0;
}

bool HostCpu::is_nearly_full() const {
  return free_ > code_ + code_size - code_reserve;
}

Stub HostCpu::stub_for(const StubRequest& request) {
  const auto [known, is_new] = stubs_.try_emplace(request.bytes, static_cast<Stub>(free_ - code_));
  if (!is_new) return known->second;
  const State& state = *state_;
  Assembler out(free_);
  if (request.x87) out.access({0x48, 0x0f, 0xae}, 1, &state.vector.x87);  // fxrstor64
  if (request.mxcsr) out.load_mxcsr(state.vector.mxcsr);
  if (request.flags) {
    out.access({0xff}, 6, &state.integer.flags);  // push
    out.bytes({0x9d});                            // popf
  }
  out.registers(Move::Load, request, state);
  out.copy(request, &state.cell);
  out.registers(Move::Store, request, state);
  if ((request.gprs >> Rsp & 1) != 0) out.gpr(Move::Load, Rsp, &state.own_stack);
  if (request.flags) {
    out.bytes({0x9c});                            // pushf
    out.access({0x8f}, 0, &state.integer.flags);  // pop
  }
  if (request.mxcsr) {
    out.access({0x0f, 0xae}, 3, &state.vector.mxcsr);  // stmxcsr
    out.load_mxcsr(state.own_mxcsr);
  }
  if (request.x87) {
    out.access({0x48, 0x0f, 0xae}, 0, &state.vector.x87);  // fxsave64
    out.reset_x87();
  }
  if (request.whole_vectors && request.vectors != 0) out.bytes({0xc5, 0xf8, 0x77});  // vzeroupper
  out.bytes({0xc3});
  return known->second;
}

}  // namespace pgoloop::sampler::x86
