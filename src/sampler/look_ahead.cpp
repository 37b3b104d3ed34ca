#include "look_ahead.hpp"

#include <ranges>

namespace pgoloop::sampler {
namespace {

constexpr std::size_t max_frames = 128;
constexpr std::size_t max_extra_branches = 8;

}  // namespace

const Burst& LookAhead::predict(pid_t thread, const arch::ThreadRegisters& registers, AddressSpace& space) {
  space.begin_burst(thread);
  is_walking_stack_ = false;
  // Garbage in a frame pointer is not worth a new look at the map.
  const auto fetch = [this, &space](Address address, void* into, std::size_t size) {
    return is_walking_stack_ ? space.read_mapped(address, into, size) : space.read(address, into, size);
  };
  memory_.reset(fetch, [&space](Address address) { return space.may_write(address); });
  open_calls_.clear();
  burst_.branches.clear();
  burst_.stack.clear();
  burst_.weight = 1;
  burst_.cut = Cut::None;
  if (!emulator_.start(thread, registers, space)) {
    return burst_ = {.start = outside, .cut = Cut::Fault, .cut_at = outside};
  }
  burst_.start = emulator_.trace_pc();
  burst_.in_system_call = arch::system_call_of(registers).has_value();

  // The timer favours slow instructions. Leaving out the first few branches weakens that bias.
  const std::size_t skipped = random_() % (depth_ / 4 + 1);
  burst_.stack.push_back(follow(depth_ + skipped));
  if (burst_.branches.size() > depth_) {
    burst_.branches.erase(burst_.branches.begin(), burst_.branches.end() - depth_);
  }
  walk_stack(space);
  return burst_;
}

Address LookAhead::follow(std::size_t wanted) {
  for (;;) {
    const arch::Stretch stretch = emulator_.run_to_branch();
    if (stretch.cut != Cut::None) return end_early(stretch);
    burst_.branches.push_back(stretch.branch);
    // By the stack pointer and not by returns, so that longjmp and exceptions close calls too.
    const Address stack_pointer = emulator_.stack_pointer();
    while (!open_calls_.empty() && open_calls_.back().stack_pointer < stack_pointer) open_calls_.pop_back();
    if (stretch.return_address != 0) {
      open_calls_.push_back({stretch.return_address, stack_pointer, emulator_.frame_pointer()});
    }
    if (burst_.branches.size() < wanted) continue;

    // llvm-profgen drops a sample whose leaf is in a prologue or an epilogue.
    const arch::Landing landing = emulator_.landing();
    const bool stack_is_known = !open_calls_.empty() || !landing.sets_up_frame;
    if (landing.inner_address && stack_is_known) return *landing.inner_address;
    if (burst_.branches.size() >= wanted + max_extra_branches) return outside;
  }
}

Address LookAhead::end_early(const arch::Stretch& last) {
  if (burst_.branches.size() >= depth_) return last.branch.from;
  burst_.cut = last.cut;
  burst_.cut_at = last.branch.from;
  burst_.cut_mnemonic = last.mnemonic;
  // Such a burst stands for time in the kernel, and needs no weight.
  if (last.cut == Cut::SystemCall && burst_.in_system_call) return last.branch.from;

  // A loop around an instruction that cannot be followed never gives more than a part of one turn.
  // Marking both ends makes all of that part count, and the weight makes it count as much as any
  // other tick of the timer. Without them the loop would look cold.
  burst_.weight = std::max<std::size_t>(1, depth_ / (burst_.branches.size() + 1));
  burst_.branches.insert(burst_.branches.begin(), {outside, burst_.start});
  burst_.branches.push_back({last.branch.from, outside});
  return outside;
}

void LookAhead::walk_stack(AddressSpace& space) {
  is_walking_stack_ = true;
  for (const OpenCall& call : std::views::reverse(open_calls_)) burst_.stack.push_back(call.return_address);
  Address frame = open_calls_.empty() ? emulator_.frame_pointer() : open_calls_.front().callers_frame;
  // Code without frame pointers keeps anything in that register, so each link is checked.
  Address lowest = open_calls_.empty() ? emulator_.stack_pointer() : open_calls_.front().stack_pointer;
  while (burst_.stack.size() < max_frames && frame >= lowest && frame % sizeof frame == 0) {
    struct {
      Address callers_frame;
      Address return_address;
    } record = {};
    if (!memory_.read(frame, &record, sizeof record)) return;
    const std::optional<Address> caller = space.trace_address(record.return_address);
    if (!caller) return;
    burst_.stack.push_back(*caller);
    lowest = frame + sizeof record;
    frame = record.callers_frame;
  }
}

}  // namespace pgoloop::sampler
