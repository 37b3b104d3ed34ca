#include "first_lines.hpp"

#include <gtest/gtest.h>

namespace pgoloop::inlining {
namespace {

constexpr int brace_line = 11;

// Each function refuses a call, and has its brace on the same line.
ModuleRemarks module_of(const std::string& file, const Strings& functions) {
  ModuleRemarks module{.texts = {"", file}};
  for (const std::string& function : functions) {
    module.remarks.push_back({.caller = static_cast<TextId>(module.texts.size()),
                              .call = {1, 15},
                              .caller_start = {1, brace_line}});
    module.texts.push_back(function);
  }
  return module;
}

TEST(FirstLines, AStaticFunctionDoesNotMoveItsNamesakeInAnotherFile) {
  FirstLines lines;
  lines.add({{key_of_name("init"), key_of_text("a.c"), 9, brace_line}});
  for (const auto& [file, first_line] : {std::pair("a.c", 9), {"b.c", brace_line}}) {
    ModuleRemarks module = module_of(file, {"init"});
    lines.correct(module);
    EXPECT_EQ(module.remarks.front().caller_start.line, first_line) << file;
  }
}

TEST(FirstLines, WithoutBitcodeOneInlinedCallPlacesEveryInstanceOfATemplate) {
  ModuleRemarks module = module_of("a.h", {"_Z1fIiEvv", "_Z1fIlEvv"});
  module.frames = {{.function = module.remarks.front().caller, .line = 6}};
  module.remarks.front().frame_count = 1;
  FirstLines().correct(module);
  for (const Remark& remark : module.remarks) EXPECT_EQ(remark.caller_start.line, 9);
}

}  // namespace
}  // namespace pgoloop::inlining
