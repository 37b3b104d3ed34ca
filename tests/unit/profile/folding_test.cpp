#include <gtest/gtest.h>

#include <map>
#include <random>

#include "folded_samples.hpp"

namespace pgoloop::profile {
namespace {

using Sites = std::vector<std::uint64_t>;

// Functions of 32 bytes: three calls, each after a nop, and a return.
class Program {
 public:
  static constexpr std::uint64_t functions = 6;
  static constexpr std::uint64_t call_bytes = 5;

  Program() {
    const std::string function =
        std::string("\x90\xe8\0\0\0\0\x90\xe8\0\0\0\0\x90\xe8\0\0\0\0\xc3", 19) + std::string(13, '\xcc');
    for (std::uint64_t i = 0; i < functions; ++i) bytes_ += function;
  }

  MachineCode code() const { return MachineCode({{entry(0), bytes_}}); }
  static std::uint64_t entry(std::uint64_t function) { return 0x1000 + 32 * function; }
  static std::uint64_t call(std::uint64_t function, std::uint64_t number) {
    return entry(function) + 1 + 6 * number;
  }
  static std::uint64_t exit(std::uint64_t function) { return entry(function) + 18; }

 private:
  std::string bytes_;
};

// A random run of the program, with the true callers of each branch.
struct History {
  std::vector<LocalBranch> branches;
  std::vector<Sites> callers;
  Sites stack;

  void run(std::uint64_t function, std::mt19937& random) {
    for (std::uint64_t number = 0; number < 3 && function + 1 < Program::functions; ++number) {
      if (random() % 4 == 0) continue;
      const std::uint64_t callee = function + 1 + random() % (Program::functions - function - 1);
      const std::uint64_t from = Program::call(function, number);
      branches.push_back({from, Program::entry(callee)});
      callers.push_back(stack);
      stack.push_back(from + Program::call_bytes);
      run(callee, random);
      branches.push_back({Program::exit(callee), stack.back()});
      callers.push_back(stack);
      stack.pop_back();
    }
  }

  // The branches before `end`, with the stack as the last of them leaves it.
  LocalSample sample(std::size_t end, std::size_t depth) const {
    LocalSample taken{.stack = {branches[end - 1].to}};
    taken.stack.insert(taken.stack.end(), callers[end].rbegin(), callers[end].rend());
    for (std::size_t i = 1; i <= depth; ++i) taken.branches.push_back(branches[end - i]);
    return taken;
  }
};

History history_of(unsigned seed) {
  std::mt19937 random(seed);
  History history;
  while (history.branches.size() < 3000) history.run(0, random);
  return history;
}

TEST(Unwinder, GivesTheTrueCallersOfEachStretch) {
  const Program program;
  for (unsigned seed = 0; seed < 5; ++seed) {
    const History history = history_of(seed);
    Unwinder unwinder(program.code());
    for (std::size_t end = 40; end < history.branches.size(); end += 37) {
      std::size_t at = end;
      unwinder.unwind(history.sample(end, 32), [&](Callers callers, const Stretch& stretch) {
        while (history.branches[--at].from != stretch.branch.from) continue;
        ASSERT_EQ(Sites(callers.begin(), callers.end()), history.callers[at]) << "seed " << seed;
      });
      EXPECT_LT(at, end - 25);
    }
  }
}

TEST(Unwinder, ACallbackHasNoCallersInTheBinary) {
  const Program program;
  const std::uint64_t back = Program::call(0, 0) + Program::call_bytes;
  const LocalSample sample{.stack = {back},
                           .branches = {{elsewhere, back},
                                        {Program::exit(5), elsewhere},
                                        {elsewhere, Program::entry(5)},
                                        {Program::call(0, 0), elsewhere},
                                        {elsewhere, Program::entry(0)}}};
  std::vector<Sites> seen;
  Unwinder(program.code()).unwind(sample, [&](Callers callers, const Stretch&) {
    seen.emplace_back(callers.begin(), callers.end());
  });
  EXPECT_EQ(seen, (std::vector<Sites>{{back, elsewhere}, {}}));
}

TEST(ContextTree, ARareCallerIsFoldedAwayAndAFrequentOneKept) {
  ContextTree tree;
  tree.count_call({}, 1, 1);
  tree.count_call(Sites{1}, 3, 100);
  tree.count_call({}, 2, 50);
  tree.count_call(Sites{2}, 3, 50);
  tree.keep_at_most(3);
  EXPECT_EQ(tree.sites_of(tree.context_of(Sites{1, 3})), (Sites{3}));
  EXPECT_EQ(tree.sites_of(tree.context_of(Sites{2, 3})), (Sites{3, 2}));
  EXPECT_EQ(tree.sites_of(tree.context_of(Sites{1, 2, 3})), (Sites{3, 2}));
  EXPECT_EQ(tree.context_of(Sites{2, elsewhere}), ContextId::None);
}

TEST(FoldedSamples, NoLimitLosesACountAndEachContextIsAnEndOfTheTrueOne) {
  const Program program;
  const History history = history_of(7);
  std::vector<LocalSample> samples;
  for (std::size_t end = 40; end < history.branches.size(); end += 11)
    samples.push_back(history.sample(end, 32));
  using Counts = std::map<std::pair<std::uint64_t, std::uint64_t>, std::map<Sites, std::uint64_t>>;
  const auto add = [&](Counts& counts, const LocalSample& sample) {
    Unwinder(program.code()).unwind(sample, [&](Callers callers, const Stretch& stretch) {
      Sites innermost_first(callers.rbegin(), callers.rend());
      std::erase(innermost_first, elsewhere);
      counts[{stretch.start, stretch.branch.from}][innermost_first] += sample.weight;
    });
  };
  Counts truth;
  for (const LocalSample& sample : samples) add(truth, sample);

  for (const std::size_t limit : {1, 10, 100, 100'000}) {
    FoldedSamples folded(program.code());
    for (const LocalSample& sample : samples) folded.count_contexts(sample);
    folded.keep_contexts(limit);
    for (const LocalSample& sample : samples) folded.count_stretches(sample);
    EXPECT_LE(folded.contexts(), limit);
    Counts found;
    folded.for_each_sample([&](const LocalSample& sample) { add(found, sample); });
    for (const auto& [stretch, contexts] : truth) {
      for (const auto& [sites, count] : found[stretch]) {
        const auto longer = contexts.lower_bound(sites);
        ASSERT_TRUE(longer != contexts.end() &&
                    std::ranges::mismatch(sites, longer->first).in1 == sites.end())
            << limit;
      }
      const auto total = [](const auto& counts) {
        std::uint64_t sum = 0;
        for (const auto& [sites, count] : counts) sum += count;
        return sum;
      };
      ASSERT_EQ(total(found[stretch]), total(contexts)) << limit;
    }
    if (limit == 100'000) EXPECT_EQ(found, truth);
  }
}

}  // namespace
}  // namespace pgoloop::profile
