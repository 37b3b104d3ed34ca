#include "pgoloop/toolchain/bazel_flags.hpp"

#include <gtest/gtest.h>

namespace pgoloop {
namespace {

std::string package_for(const std::string& module_text) {
  return bazel_package_text("app", ProfileKind::ContextSensitiveIr, module_text);
}

TEST(BazelPackage, LoadsItsRuleByTheNameThatTheModuleGivesIt) {
  EXPECT_TRUE(contains(package_for(R"(bazel_dep(name = "rules_cc", version = "1"))"),
                       R"(load("@rules_cc//cc:defs.bzl")"));
  const std::string renamed =
      "bazel_dep(name = 'zlib', repo_name = 'z')\r\nbazel_dep(\r\n  repo_name = 'cc',  # (ours)\r\n  name = "
      "'rules_cc',\r\n)";
  EXPECT_TRUE(contains(package_for(renamed), R"(load("@cc//cc:defs.bzl")"));
}

TEST(BazelPackage, RestsOnTheBuiltInRuleIfTheModuleHasNoOther) {
  for (const char* text : {"", R"(# bazel_dep(name = "rules_cc"))", R"(bazel_dep(name = "rules_cc_more"))"})
    EXPECT_FALSE(contains(package_for(text), "load(")) << text;
}

}  // namespace
}  // namespace pgoloop
