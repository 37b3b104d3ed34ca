#include "pgoloop/reference/runtime_rules.hpp"

#include <gtest/gtest.h>

namespace pgoloop::reference {
namespace {

LinkedFile program(const Strings& needed = {"libc.so.6"}) {
  LinkedFile file{.name = "app", .interface = {.needed_libraries = needed}};
  for (const std::string& library : needed) file.libraries[library];
  return file;
}

LinkedFile library(const std::string& name, const std::string& function) {
  return {.name = name, .kind = BinaryKind::SharedLibrary, .interface = {.symbols = {{function, {}}}}};
}

std::string reason(const std::optional<RuntimeObjection>& objection) {
  return objection ? objection->reason : "";
}

TEST(RuntimeRules, AnAllocatorNeedsAProgramThatHasNoOther) {
  const RuntimeSettings settings{.allocator = Allocator::Mimalloc};
  EXPECT_EQ(reason(why_unsafe(settings, {program({"libmimalloc.so.2", "libc.so.6"})})), "");
  EXPECT_EQ(reason(why_unsafe(settings, {program({})})), "app is linked statically");
  EXPECT_EQ(reason(why_unsafe(settings, {program({"libjemalloc.so.2"})})),
            "app already uses libjemalloc.so.2");
  EXPECT_TRUE(why_unsafe(settings, {program({"libasan.so.8"})}));
  LinkedFile wrapper = program();
  wrapper.interface.imports = {"__libc_free"};
  EXPECT_TRUE(why_unsafe(settings, {wrapper}));
  EXPECT_FALSE(why_unsafe({}, {wrapper}));
}

TEST(RuntimeRules, AStaticRuntimeMindsOwnLibrariesThatTheLoaderDoesNotFind) {
  const RuntimeSettings settings{.static_cxx = true};
  LinkedFile outer = library("lib/libouter.so", "outer");
  LinkedFile inner = library("lib/libinner.so", "inner");
  outer.libraries["libinner.so"];
  EXPECT_FALSE(why_unsafe(settings, {program({"libouter.so"}), outer, inner}));
  inner.interface.needed_libraries = {"libstdc++.so.6"};
  EXPECT_EQ(reason(why_unsafe(settings, {program({"libouter.so"}), outer, inner})),
            "app loads lib/libinner.so, which would bring a second C++ runtime");
  EXPECT_FALSE(why_unsafe(settings, {program(), outer, inner}));
  EXPECT_TRUE(why_idle(settings, {outer}));
  EXPECT_TRUE(why_idle({.direct_binding = true}, {program()}));
}

TEST(RuntimeRules, AnAllocatorMustComeBeforeTheCLibrary) {
  const RuntimeSettings settings{.allocator = Allocator::Mimalloc};
  EXPECT_FALSE(
      why_idle(settings, {program({"libm.so.6", "libmimalloc.so.2", "libc.so.6"}), library("libx.so", "x")}));
  EXPECT_TRUE(why_idle(settings, {program({"libc.so.6", "libmimalloc.so.2"})}));
  EXPECT_EQ(reason(why_idle(settings, {library("libx.so", "x")})), "no output is a program");
}

TEST(RuntimeRules, AProcessMayHaveOnlyOneCxxRuntime) {
  const RuntimeSettings settings{.static_cxx = true};
  LinkedFile app = program({"libstdc++.so.6", "libz.so.1"});
  EXPECT_FALSE(why_unsafe(settings, {app}));
  EXPECT_TRUE(why_idle(settings, {app}));
  app.libraries["libicu.so"] = {"libstdc++.so.6"};
  EXPECT_TRUE(contains(reason(why_unsafe(settings, {app})), "loads libicu.so"));
  LinkedFile host = program();
  host.interface.imports = {"dlopen"};
  EXPECT_TRUE(why_unsafe(settings, {host}));
}

TEST(RuntimeRules, DirectBindingMustNotUndoAReplacementOrSplitAnAddress) {
  const RuntimeSettings settings{.direct_binding = true};
  const LinkedFile first = library("liba.so", "init");
  const LinkedFile second = library("libb.so", "init");
  EXPECT_FALSE(why_unsafe(settings, {program(), first, second}));
  EXPECT_TRUE(why_unsafe(settings, {program({"liba.so", "libb.so"}), first, second}));
  LinkedFile app = program();
  app.interface.addressed_imports = {"init"};
  EXPECT_TRUE(contains(reason(why_unsafe(settings, {app, first})), "not position-independent"));
}

TEST(RuntimeRules, OneLibraryMayReplaceAFunctionOfAnotherThatItLoads) {
  LinkedFile outer = library("libouter.so", "hook");
  outer.libraries["libinner.so"];
  EXPECT_EQ(reason(why_unsafe({.direct_binding = true}, {outer, library("libinner.so", "hook")})),
            "libinner.so and libouter.so both define hook, so one replaces the other's");
}

TEST(RuntimeRules, HugePagesDoNotReachAStaticProgram) {
  EXPECT_FALSE(why_idle({.huge_pages = true}, {program()}));
  EXPECT_EQ(reason(why_idle({.huge_pages = true}, {program({})})), "app is linked statically");
}

TEST(RuntimeRules, AProgramsOwnSymbolsAreNotTheCxxRuntimes) {
  for (const char* symbol :
       {"_ZSt4cout", "_ZNKSt5ctypeIcE8do_widenEc", "_ZTVN10__cxxabiv117__class_type_infoE", "_ZTIPKc",
        "_Znwm", "_ZTv0_n24_NSoD1Ev", "_ZGVZNSt8__detail1fEvE1x", "_ZN9__gnu_cxx13stdio_filebufIcE2fdEv"})
    EXPECT_TRUE(belongs_to_cxx_runtime(symbol)) << symbol;
  for (const char* symbol :
       {"_ZN3app4hookEv", "_Z4hookSt6vectorIiSaIiEE", "_ZTV6Plugin", "_ZTIN3app5ErrorE", "hook"})
    EXPECT_FALSE(belongs_to_cxx_runtime(symbol)) << symbol;
}

}  // namespace
}  // namespace pgoloop::reference
