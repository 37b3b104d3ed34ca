#include "trace_parser.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "pgoloop/profile/density.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/text.hpp"

namespace pgoloop::profile {
namespace {

constexpr std::uint64_t file_offset = 0x1000;
constexpr std::uint64_t code_size = 0x8000;

// A sample as its weight, its stack and its branches, in file offsets.
using Flat = std::vector<std::uint64_t>;

struct Written {
  std::string text;
  std::vector<Flat> samples;
};

Written random_trace(std::mt19937_64& random) {
  const std::uint64_t base = (1 + random() % (1ULL << 34)) << 12;
  Written trace{
      fmt::format("# pgoloop trace 1\nPERF_RECORD_MMAP2 7/7: [{:#x}({:#x}) @ {:#x} <ab12>]: r-xp /a b/app\n",
                  base, code_size, file_offset)};
  for (std::uint64_t left = 1 + random() % 6; left > 0; --left) {
    Flat& sample = trace.samples.emplace_back(Flat{1 + random() % 3});
    const auto address = [&] {
      return base + sample.emplace_back(file_offset + random() % code_size) - file_offset;
    };
    if (sample[0] > 1) trace.text += fmt::format("{}\n", sample[0]);
    for (std::uint64_t frames = 1 + random() % 4; frames > 0; --frames)
      trace.text += fmt::format("\t{:x}\n", address());
    for (std::uint64_t branches = 1 + random() % 5; branches > 0; --branches) {
      const std::uint64_t from = address();
      trace.text += fmt::format(" {:#x}/{:#x}/P/-/-/0", from, address());
    }
    trace.text += "\n\n";
  }
  trace.text += fmt::format("# end of trace: {} samples\n", trace.samples.size());
  return trace;
}

class TraceParser : public testing::Test {
 protected:
  std::pair<std::vector<Flat>, Ending> parse(std::string_view text, Thinning* thinning = nullptr) {
    write_file(scratch_.path() / "trace", text);
    std::vector<Flat> samples;
    const Ending ending = for_each_sample(
        scratch_.path() / "trace",
        [&](const TraceSample& sample) {
          Flat& flat = samples.emplace_back(Flat{sample.weight});
          for (const FilePlace& frame : sample.stack) flat.push_back(frame.offset);
          for (const auto& [from, to] : sample.branches) flat.insert(flat.end(), {from.offset, to.offset});
        },
        thinning);
    return {samples, ending};
  }

  std::mt19937_64 random_{3};
  TemporaryDirectory scratch_;
};

TEST_F(TraceParser, ReadsWhatWasWrittenWithAnyLineEnding) {
  for (int round = 0; round < 200; ++round) {
    const Written trace = random_trace(random_);
    const std::string text =
        round % 2 == 0 ? trace.text : "\xEF\xBB\xBF" + replace_all(trace.text, "\n", "\r\n");
    ASSERT_EQ(parse(text), std::pair(trace.samples, Ending::Whole)) << text;
  }
}

TEST_F(TraceParser, ACutTraceGivesOnlyTrueSamplesAndSaysSo) {
  for (int round = 0; round < 500; ++round) {
    Written trace = random_trace(random_);
    const std::size_t header = trace.text.find('\n') + 1;
    const std::string text = trace.text.substr(0, header + random_() % (trace.text.rfind('#') - header));
    const auto [samples, ending] = parse(text);
    trace.samples.resize(samples.size());
    ASSERT_EQ(samples, trace.samples) << text;
    ASSERT_EQ(ending, Ending::CutShort) << text;
  }
}

TEST_F(TraceParser, AThinnedTraceIsWholeAndItsWeightsMakeUpForWhatIsPassedOver) {
  std::string text;
  std::vector<Flat> all;
  while (all.size() < 14) {
    const Written trace = random_trace(random_);
    text += trace.text;
    all.insert(all.end(), trace.samples.begin(), trace.samples.end());
  }
  std::vector<Flat> expected;
  for (const auto& [index, stands_for] : {std::pair(0, 1), {1, 1}, {3, 2}, {5, 2}, {9, 4}, {13, 4}})
    expected.emplace_back(all[index]).front() *= stands_for;
  Thinning thinning(2);
  EXPECT_EQ(parse(text, &thinning), std::pair(expected, Ending::Whole));
}

TEST_F(TraceParser, ALaterMappingTakesOverOnlyItsOwnAddresses) {
  const std::string branches = " 0x1010/0x2010/P/-/-/0 0x3010/0x2020/P/-/-/0\n";
  const std::string text = "PERF_RECORD_MMAP2 7/7: [0x1000(0x3000) @ 0 <ab>]: r-xp /a\n" + branches +
                           "PERF_RECORD_MMAP2 7/7: [0x1000(0x1000) @ 0x8000 <cd>]: r-xp /b\n" + branches;
  const std::vector<Flat> expected = {{1, 0x10, 0x1010, 0x2010, 0x1020}, {1, 0x8010, 0x1010, 0x2010, 0x1020}};
  EXPECT_EQ(parse(text).first, expected);
}

TEST_F(TraceParser, DamageIsBadInputOrIsRead) {
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string text = random_trace(random_).text;
    text[random_() % text.size()] = static_cast<char>(random_());
    try {
      parse(text);
    } catch (const Error& error) {
      ASSERT_EQ(error.status(), ExitStatus::BadInput) << text;
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

// The offsets of the last sample's stack, in a program at a fixed address that is larger than that address.
Flat stack_from_perf(const std::string& frames) {
  const TemporaryDirectory scratch;
  write_file(
      scratch.path() / "trace",
      "  7 PERF_RECORD_MMAP2 7/7: [0x400000(0x900000) @ 0 fe:00 1 0]: r-xp /a (b)/app (deleted)\n  7 \n" +
          frames + " 0x900010(/a (b)/app (deleted))/0x900020(/a (b)/app (deleted))/P/-/-/0 \n");
  Flat offsets;
  for_each_sample(scratch.path() / "trace", [&](const TraceSample& sample) {
    for (const FilePlace& frame : sample.stack) offsets.push_back(frame.file != nullptr ? frame.offset : 0);
  });
  return offsets;
}

TEST(PerfText, AFrameMayBeAnAddressOrAnOffset) {
  const std::string file = " (/a (b)/app (deleted))\n";
  const Flat expected = {0x500028, 0x600000};
  EXPECT_EQ(stack_from_perf("\t900028 (inlined)\n\t900028" + file + "\ta00000" + file), expected);
  EXPECT_EQ(stack_from_perf("\t500028" + file + "\t600000" + file), expected);
}

TEST(PerfText, ALineThatOnlyLooksLikeBranchesIsBadInput) {
  EXPECT_THROW(stack_from_perf("1 (a)/0xb)\n"), Error);
}

TEST(Density, SaysHowMuchMoreItTakes) {
  EXPECT_EQ((Density{5000, 10}).describe(),
            "5000 samples at density 10, which is thin: it takes about 5.0 times as many");
  EXPECT_EQ((Density{50, 900}).shortfall(), 20);
  EXPECT_TRUE((Density{1000, 50}).is_enough());
  EXPECT_TRUE((Density{1, 1, 0}).is_enough());
}

}  // namespace
}  // namespace pgoloop::profile
