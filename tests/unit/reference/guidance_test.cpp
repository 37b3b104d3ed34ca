// Which commands get pgoloop's flags, for made-up records of a reference build.
#include "pgoloop/reference/guidance.hpp"

#include <gtest/gtest.h>

#include <random>

namespace pgoloop::reference {
namespace {

using shim::CommandKind;
using shim::CommandRecord;
using shim::Treatment;

// Each command's key is the name of what it makes, and so is the content of that.
class Guide : public testing::Test {
 protected:
  void compile(const std::string& name) {
    commands.push_back({.kind = CommandKind::Compile,
                        .source = name + ".c",
                        .output = name + ".o",
                        .output_hash = name + ".o",
                        .keys = {name + ".o"},
                        .fingerprint = "code of " + name + ".o"});
  }

  CommandRecord& link(const std::string& output, const Strings& objects, const Strings& flags = {}) {
    return commands.emplace_back(CommandRecord{.kind = CommandKind::Link,
                                               .argv = flags,
                                               .output = output,
                                               .output_hash = output,
                                               .keys = {output},
                                               .listings = objects});
  }

  Guidance guidance(const Strings& outputs) const {
    const auto objects_of = [&](const CommandRecord& record) {
      std::vector<shim::ObjectId> objects;
      for (const std::string& name : record.listings)
        objects.push_back({name, stripped.contains(name) ? "other bytes" : name, "code of " + name});
      return objects;
    };
    Products products;
    for (const std::string& output : outputs) products.binaries.push_back({.file = output});
    return {LinkGraph(commands, objects_of), products, options};
  }

  static std::set<std::string> with(Treatment treatment, const Guidance& guidance) {
    std::set<std::string> keys;
    for (const shim::Advice& advice : guidance.guide()) {
      if (advice.treatment == treatment) keys.insert(advice.key);
    }
    return keys;
  }

  using Keys = std::set<std::string>;
  std::vector<CommandRecord> commands;
  std::set<std::string> stripped;
  OptionSet options = {.instrumentation = Instrumentation::Ir};
};

TEST_F(Guide, WhatFeedsNoOutputStaysPlain) {
  for (const char* name : {"main", "probe", "tool"}) compile(name);
  link("app", {"main.o"});
  link("tool", {"tool.o"});
  EXPECT_EQ(with(Treatment::Full, guidance({"app"})), (Keys{"app", "main.o"}));
  EXPECT_EQ(with(Treatment::Plain, guidance({"app"})), (Keys{"probe.o", "tool", "tool.o"}));
}

TEST_F(Guide, AnObjectIsFollowedThroughAPartialLink) {
  compile("inner");
  link("part.o", {"inner.o"}, {"-r"});
  link("app", {"part.o"});
  EXPECT_TRUE(with(Treatment::Full, guidance({"app"})).contains("inner.o"));
}

TEST_F(Guide, AnObjectThatAToolRewritesIsMachineCode) {
  compile("main");
  stripped = {"main.o"};
  link("app", {"main.o"});
  EXPECT_EQ(with(Treatment::NoLto, guidance({"app"})), Keys{"main.o"});
}

TEST_F(Guide, AnObjectThatLdTakesItselfIsMachineCode) {
  for (const char* name : {"main", "shared"}) compile(name);
  link("app", {"main.o", "shared.o"});
  link("fortran", {"shared.o"}, {"-lc"}).kind = CommandKind::DirectLink;
  EXPECT_EQ(with(Treatment::NoLto, guidance({"app"})), Keys{"shared.o"});
}

TEST_F(Guide, AProgramWithoutLibcGetsTheProfileButNoCounters) {
  compile("bare");
  link("bare", {"bare.o"}, {"-nostdlib"});
  EXPECT_EQ(with(Treatment::Full, guidance({"bare"})), Keys{});
  options.instrumentation = Instrumentation::None;
  EXPECT_EQ(with(Treatment::Full, guidance({"bare"})), (Keys{"bare", "bare.o"}));
}

TEST(Archives, LldWouldGoBackOnlyForASymbolThatGnuLdFindsElsewhere) {
  const auto archive = [](const char* name, SymbolHash defined, const std::vector<SymbolHash>& needed) {
    return InputFile{name, true, {{{defined}, needed}}, {{defined, 0}}};
  };
  const InputFile main{"main.o", false, {{{}, {1}}}};
  const InputFile core = archive("core", 1, {2});
  const InputFile stub = archive("stub", 2, {});
  const InputFile real = archive("real", 2, {});
  EXPECT_EQ(resolve({&main, &stub, &core, &real}, {}).passed_archive, "stub");
  EXPECT_EQ(resolve({&main, &stub, &core}, {2}).passed_archive, "stub");
  EXPECT_FALSE(resolve({&main, &core, &stub, &real}, {}).passed_archive);
  EXPECT_FALSE(resolve({&main, &stub, &core, &stub}, {}).passed_archive);
  // As in a group, which GNU ld searches again.
  EXPECT_FALSE(resolve({&main, &stub, &core}, {}).passed_archive);
}

TEST_F(Guide, RemediesGoFromTheNamedFileToTheWholeLink) {
  for (const char* name : {"main", "odd"}) compile(name);
  link("app", {"main.o", "odd.o"});
  Guidance tried = guidance({"app"});
  const Failure failure{"ld.lld: error: undefined symbol: f\n>>> referenced by app.lto.odd.o", "app"};

  ASSERT_TRUE(tried.mend(failure));
  EXPECT_EQ(with(Treatment::NoLto, tried), Keys{"odd.o"});
  ASSERT_TRUE(tried.mend(failure));
  EXPECT_EQ(with(Treatment::Plain, tried), Keys{"odd.o"});
  ASSERT_TRUE(tried.mend(failure));
  EXPECT_EQ(with(Treatment::NoLto, tried), (Keys{"app", "main.o", "odd.o"}));
  ASSERT_TRUE(tried.mend(failure));
  EXPECT_EQ(with(Treatment::Plain, tried), (Keys{"app", "main.o", "odd.o"}));
  EXPECT_FALSE(tried.mend(failure));
}

TEST_F(Guide, AFullDiskIsNoFilesFault) {
  compile("main");
  link("app", {"main.o"});
  EXPECT_FALSE(guidance({"app"}).mend({"error: main.o: No space left on device", "app"}));
}

TEST_F(Guide, ALinkThatFailedInTheReferenceTooIsAProbe) {
  compile("main");
  link("check", {"main.o"}).exit_status = 1;
  link("app", {"main.o"});
  std::vector<CommandRecord> attempts = commands;
  EXPECT_FALSE(guidance({"app"}).broken_link(attempts));
  attempts.back().exit_status = 1;
  EXPECT_EQ(guidance({"app"}).broken_link(attempts).value().link_key, "app");
}

TEST_F(Guide, InAnyBuildExactlyTheCompilesThatReachAnOutputAreChanged) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    commands.clear();
    std::map<std::string, Keys> compiles_in;
    Keys expected;
    Strings outputs;
    for (int step = 0; step < 20; ++step) {
      const std::string name = std::to_string(step);
      Strings objects;
      Keys inside;
      for (const auto& [object, compiles] : compiles_in) {
        if (random() % 5 != 0) continue;
        objects.push_back(object);
        inside.insert(compiles.begin(), compiles.end());
      }
      const auto choice = random() % 5;
      if (choice == 0) {
        link(name + ".o", objects, {"-r"});
        compiles_in[name + ".o"] = inside;
      } else if (choice == 1) {
        link(name, objects);
        outputs.push_back(name);
        expected.insert(name);
        expected.merge(inside);
      } else if (choice == 2) {
        link(name, objects);
      } else {
        compile(name);
        compiles_in[name + ".o"] = {name + ".o"};
      }
    }
    ASSERT_EQ(with(Treatment::Full, guidance(outputs)), expected) << "round " << round;
  }
}

}  // namespace
}  // namespace pgoloop::reference
