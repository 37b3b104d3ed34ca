#include <gtest/gtest.h>

#include "pgoloop/compare/profiles.hpp"
#include "pgoloop/profile/density.hpp"
#include "pgoloop/report/risks.hpp"
#include "speed_series.hpp"
#include "suspects.hpp"

namespace pgoloop::site {
namespace {

using compare::Change;
using compare::Verdict;

store::StoredSpeed measured(int a, int b, double ratio, const std::string& command = "bench") {
  const Verdict verdict = ratio > 1 ? Verdict::Faster : Verdict::Slower;
  return {GenerationId(a),
          GenerationId(b),
          {.verdict = verdict, .ratio = ratio, .interval = {{ratio / 2, ratio * 4}}, .command = command}};
}

TEST(SpeedSeries, HasOneBaselineAndOneBenchmark) {
  const std::vector speeds = {measured(1, 2, 1.05), measured(3, 1, 2), measured(1, 2, 1.4), measured(2, 4, 3),
                              measured(1, 5, 9, "other")};
  const SpeedSeries series = series_against(GenerationId(1), speeds.front().speed, speeds);
  ASSERT_EQ(series.points.size(), 2U);
  EXPECT_EQ(series.points.at(GenerationId(2)).ratio, 1.05);
  const SpeedReport& turned = series.points.at(GenerationId(3));
  EXPECT_EQ(std::tuple(turned.verdict, turned.ratio, turned.low(), turned.high()),
            std::tuple(Verdict::Slower, 0.5, 0.125, 1.0));
  EXPECT_EQ(all_series(speeds).size(), 4U);
}

TEST(Suspects, ACallThatAnEditMovedIsNone) {
  const compare::SiteChange gone = {
      .change = Change::Lost, .a = compare::Fate::Prelink, .callee = "f", .heat = 1};
  const compare::SiteChange come = {
      .change = Change::Gained, .b = compare::Fate::Prelink, .callee = "f", .heat = 1};
  Comparison comparison;
  comparison.inlines = {.sites = {{gone}, {come}}};
  EXPECT_TRUE(suspects_in(comparison).empty());
  comparison.inlines = {.sites = {{gone}}};
  EXPECT_EQ(suspects_in(comparison).size(), 1U);
}

TEST(Suspects, ALostInlineExplainsASlowdownBetterThanAGainedOne) {
  const auto site = [](Change change, const char* callee, double heat) {
    return CallSiteChange{{.change = change,
                           .b = compare::Fate::Call,
                           .callee = callee,
                           .function = "main",
                           .file = "a.c",
                           .line = 7,
                           .heat = heat}};
  };
  Comparison comparison{.speed = measured(1, 2, 0.9).speed};
  comparison.inlines = {.sites = {site(Change::Gained, "gained", 1), site(Change::Lost, "lost", 0.6),
                                  site(Change::Lost, "cold", 0.001), site(Change::Same, "heated", 1)}};
  comparison.profile = {.functions = {{"heated", 0.1, 0.3}, {"steady", 0.1, 0.11}}};
  const std::vector<Suspect> suspects = suspects_in(comparison);
  ASSERT_EQ(suspects.size(), 3U);
  EXPECT_TRUE(suspects[0].sentence.starts_with("lost is no longer inlined into main"));
  EXPECT_EQ(suspects[2].sentence, "heated went from 10.0% to 30.0% of the profile.");
  EXPECT_EQ(suspects[2].line, 7);
}

TEST(FunctionLabels, AreLongOnlyWhereTwoFunctionsWouldShareOne) {
  const compare::FunctionLabels labels({{"a.c;init", "b.c;init", "here/c.c;alone", "_Z1fi", "_Z1fd", "_Z1gi",
                                         "s.__uniq.1", "s.__uniq.2", "s.__uniq.2.llvm.9"},
                                        {"there/c.c;alone", "a.c;init"}});
  EXPECT_EQ(labels["a.c;init"], "init [a.c]");
  EXPECT_EQ(labels["here/c.c;alone"], "alone");
  EXPECT_EQ(labels["there/c.c;alone"], "alone");
  EXPECT_EQ(labels["_Z1fd"], "f(double)");
  EXPECT_EQ(labels["_Z1gi"], "g");
  EXPECT_EQ(labels["s.__uniq.1"], "s [1 of 2]");
  EXPECT_EQ(labels["s.__uniq.2.llvm.9"], "s [2 of 2]");
}

TEST(Risks, AVerifiedBuildFromDenseFreshSamplesHasNone) {
  store::Generation generation{.products = {.build_directory = "build"}};
  Report& report = generation.products.report;
  report.verify.emplace();
  report.sampling = {{.dense = true}};
  report.staleness = {.share = 0.001};
  EXPECT_EQ(report::risks_of(generation), Strings());

  report.verify.reset();
  report.sampling->front().dense = false;
  report.staleness->share = 0.25;
  const std::string risks = join(report::risks_of(generation), "\n");
  for (const char* words : {"are thin", "25.0% of the profile is stale", "not verified"})
    EXPECT_TRUE(contains(risks, words)) << risks;
}

TEST(Risks, ThinSamplesFromElsewhereAreOne) {
  store::Generation generation;
  generation.products.report.notes = {"the recording has " + profile::Density{5, 1, 50}.describe(),
                                      "another note"};
  const Strings risks = report::risks_of(generation);
  ASSERT_EQ(risks.size(), 1U);
  EXPECT_TRUE(risks.front().starts_with("The recording has 5 samples"));
  generation.products.report.sampling = {{.dense = true}};
  EXPECT_EQ(report::risks_of(generation), Strings());
}

}  // namespace
}  // namespace pgoloop::site
