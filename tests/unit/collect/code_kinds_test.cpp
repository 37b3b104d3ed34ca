#include "code_kinds.hpp"

#include <gtest/gtest.h>

namespace pgoloop::collect {
namespace {

TEST(CodeKinds, TheUnnamedCodeBeforeMallocIsTheAllocatorS) {
  const CodeKinds libc("libc.so.6", false,
                       {{.name = "malloc", .address = 500, .bytes = 50},
                        {.name = "tss_set", .address = 100, .bytes = 10},
                        {.name = "strdup", .address = 700, .bytes = 10}});
  EXPECT_EQ(libc.at(105), CodeKind::CRuntime);
  EXPECT_EQ(libc.at(300), CodeKind::Allocator);
  EXPECT_EQ(libc.at(549), CodeKind::Allocator);
  EXPECT_EQ(libc.at(600), CodeKind::CRuntime);
  EXPECT_EQ(libc.at(9000), CodeKind::CRuntime);
}

TEST(CodeKinds, AnOutputHasAnAllocatorOnlyIfItHasAMalloc) {
  const FunctionSymbol prefixed = {.name = "mi_write", .address = 10, .bytes = 5};
  EXPECT_EQ(CodeKinds("app", true, {prefixed}).at(12), CodeKind::Own);
  EXPECT_EQ(CodeKinds("app", true, {prefixed, {.name = "mi_malloc", .address = 20}}).at(12),
            CodeKind::Allocator);
}

TEST(CodeKinds, OtherFilesAreKnownByTheirNames) {
  const std::vector<FunctionSymbol> allocates = {{.name = "_Znwm", .address = 10, .bytes = 5}};
  EXPECT_EQ(CodeKinds("libstdc++.so.6.0.30", false, allocates).at(0), CodeKind::CxxRuntime);
  EXPECT_EQ(CodeKinds("libstdc++.so.6.0.30", false, allocates).at(12), CodeKind::Allocator);
  EXPECT_EQ(CodeKinds("libtcmalloc_minimal.so.4.5", false, {}).at(0), CodeKind::Allocator);
  EXPECT_EQ(CodeKinds("ld-linux-x86-64.so.2", false, {}).at(0), CodeKind::Loader);
  EXPECT_EQ(CodeKinds("libcurl.so.4", false, {}).at(0), CodeKind::OtherLibraries);
  EXPECT_EQ(CodeKinds("libcurl.so.4", true, {}).at(0), CodeKind::Own);
}

}  // namespace
}  // namespace pgoloop::collect
