#include <gtest/gtest.h>

#include "module_remarks.hpp"

namespace pgoloop::inlining {
namespace {

const std::string remark =
    "--- !Passed\nPass: inline\nName: Inlined\nFunction: main\nArgs:\n  - Callee: leaf\n...\n";

ModuleRemarks parsed(const std::string& yaml) {
  const TemporaryDirectory folder;
  write_file(folder.path() / "remarks", yaml);
  return parse_remarks(folder.path() / "remarks");
}

TEST(NewerRemarks, WhatOurParserDoesNotKnowIsLeftOut) {
  const ModuleRemarks module =
      parsed(remark + replace_all(remark, "Args:", "Tags:\n  - new\nArgs:") +
             replace_all(replace_all(remark, "Passed", "Novel"), "Callee", "Loop") + remark);
  EXPECT_EQ(module.fault, ModuleRemarks().fault);
  ASSERT_EQ(module.remarks.size(), 3U);
  EXPECT_EQ(module.texts[module.remarks[1].callee], "leaf");
}

TEST(NewerRemarks, ADecisionOfAnUnknownKindIsAHole) {
  for (const char* kind : {"!Novel", "!Pasted", "Passed"})
    EXPECT_EQ(parsed(remark + replace_all(remark, "!Passed", kind) + remark).fault, "are damaged") << kind;
}

TEST(NewerRemarks, DamageIsStillReported) {
  EXPECT_EQ(parsed(replace_all(remark, "Function", "Fnuction")).fault, "are damaged");
  EXPECT_EQ(parsed(replace_all(remark, "Args:", "{ [")).fault, "are damaged");
}

}  // namespace
}  // namespace pgoloop::inlining
