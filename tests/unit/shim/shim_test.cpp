#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/shim/protocol.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop::shim {
namespace {

std::string random_word(std::mt19937& random, std::string_view alphabet) {
  std::string word(1 + random() % 10, ' ');
  for (char& c : word) c = alphabet[random() % alphabet.size()];
  return word;
}

Action action_of(std::string_view line) {
  return parse_call(split_command_line(line)).action;
}

TEST(CompilerCall, TellsCompilesFromLinksFromTheRest) {
  for (const char* line : {"-c a.c", "-x c++ -c a.txt -oa.o", "a.h", "-c a.S", "-Xclang -E -c a.cc"}) {
    EXPECT_EQ(action_of(line), Action::Compile) << line;
  }
  for (const char* line :
       {"a.c", "a.o -o a.c", "-Wl,--version", "-shared -lx", "-x c a -x none b.a", "-Xlinker -c a.o"}) {
    EXPECT_EQ(action_of(line), Action::Link) << line;
  }
  for (const char* line :
       {"", "-v", "--version", "-E a.c", "-S a.c", "-MM a.c", "-c a.o", "-c a.c -o", "-include a.c"}) {
    EXPECT_EQ(action_of(line), Action::Other) << line;
  }
}

TEST(CompilerCall, JoinedAndSeparateValuesMeanTheSame) {
  std::mt19937 random(2);
  const Strings flags = {"-o", "-I", "-isystem", "-iquote", "-MF", "-MT", "-include"};
  for (int round = 0; round < 500; ++round) {
    Strings typed;
    Strings separate;
    for (int i = 0; i < 8; ++i) {
      const std::string& flag = flags[random() % flags.size()];
      const std::string value = random_word(random, "acx./ ,=") + ".c";
      append(typed, random() % 2 == 0 ? Strings{flag + value} : Strings{flag, value});
      append(separate, {flag, value});
    }
    Strings rendered;
    for (const Argument& argument : parse_call(typed).arguments) argument.render(rendered);
    ASSERT_EQ(rendered, separate);
  }
}

TEST(Depfile, ReadsTheNamesThatClangWrites) {
  std::mt19937 random(3);
  const TemporaryDirectory scratch;
  Strings expected = {"main.c"};
  std::string source;
  for (int i = 0; i < 200; ++i) {
    expected.push_back(std::to_string(i) + random_word(random, "ab #$:,;%é") + ".h");
    write_file(scratch.path() / expected.back(), "");
    source += "#include \"" + expected.back() + "\"\n";
  }
  write_file(scratch.path() / "main.c", source);
  const Captured listed = capture({{"clang-22", "-M", "-MP", "-nostdinc", "main.c"}, scratch.path()});
  EXPECT_EQ(parse_depfile(listed.output), expected);
}

TEST(CommandLog, KeepsWholeRecordsWhereverItIsCut) {
  std::mt19937 random(4);
  std::vector<CommandRecord> records(6, {.kind = CommandKind::Compile, .seconds = 0.25});
  std::string log;
  std::vector<std::size_t> ends;
  for (CommandRecord& record : records) {
    record.argv = {random_word(random, "a=\n \xff"), "", random_word(random, "=\"\\")};
    ends.push_back((log += encode(record)).size());
  }
  const TemporaryDirectory scratch;
  for (std::size_t size = 0; size <= log.size(); ++size) {
    write_file(scratch.path() / "log", log.substr(0, size));
    const std::vector<CommandRecord> read = read_commands(scratch.path() / "log");
    ASSERT_EQ(std::ssize(read), std::ranges::upper_bound(ends, size) - ends.begin());
    for (std::size_t i = 0; i < read.size(); ++i) {
      ASSERT_EQ(read[i].argv, records[i].argv);
      ASSERT_EQ(read[i].seconds, 0.25);
    }
  }
}

}  // namespace
}  // namespace pgoloop::shim
