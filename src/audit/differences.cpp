#include "differences.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace pgoloop::audit {
namespace {

using Found = std::vector<Mismatch>;

Side side_of(const std::optional<Setting>& setting) {
  return setting ? Side{setting->shown, setting->origin} : Side{"unset"};
}

void compare_profiles(const Phase& compile, const Phase& link, bool any_compile_has_one, Found& found) {
  const auto is_cs = [](const Phase& phase) { return phase.profile_kind == ProfileKind::ContextSensitiveIr; };
  Mismatch mismatch{
      .name = "profile", .prelink = side_of(compile.profile), .postlink = side_of(link.profile)};
  const char* flag =
      (compile.profile ? compile : link).profile_is_sampled ? "-fprofile-sample-use" : "-fprofile-use";
  if (compile.profile && link.profile) {
    if (compile.profile->meaning == link.profile->meaning) return;
    mismatch.fix = "give both phases the same file, and compile again whenever it changes";
  } else if (link.profile) {
    // Some objects without the profile are only listed.
    if (any_compile_has_one) return;
    mismatch.explanation = "a profile that only the link gets changes nothing";
    mismatch.fix = fmt::format("add {} to the compiles", flag);
  } else if (compile.profile_is_sampled || (is_cs(compile) && !compile.cs_generate)) {
    mismatch.explanation = link.lto ? "the link ignores the profile, silently"
                                    : "without -flto on the link, clang gives the linker no profile";
    mismatch.fix = fmt::format("link with -flto=thin and {}", flag);
    if (link.distributed && is_cs(compile)) {
      mismatch.explanation = "distributed ThinLTO drops context-sensitive profiles";
      mismatch.fix = "link without a distributor";
    }
  } else {
    return;
  }
  found.push_back(std::move(mismatch));
}

void compare_probes(const Phase& compile, Found& found) {
  if (!compile.profile_kind || !is_sampled(*compile.profile_kind)) return;
  if (compile.probes == (compile.profile_kind == ProfileKind::Probe)) return;
  found.push_back(
      {.name = "pseudo-probes",
       .prelink = {compile.probes ? "probes" : "no probes"},
       .postlink = {fmt::format("a {} profile", name_of(*compile.profile_kind))},
       .explanation = compile.probes
                          ? "probes rename static functions, which then lose a line profile's samples"
                          : "without probes, none of the profile is applied",
       .fix = compile.probes ? "remove -fpseudo-probe-for-profiling"
                             : "compile with -fpseudo-probe-for-profiling"});
}

void compare_instrumentation(const Phase& compile, const Phase& link, Found& found) {
  if (compile.cs_generate == link.cs_generate) return;
  found.push_back(
      {.name = "cs-profile-generate",
       .prelink = {compile.cs_generate ? "true" : "unset"},
       .postlink = {link.cs_generate ? "true" : "unset"},
       .explanation = "the program will write an empty or mislabelled profile",
       .fix = "give -fcs-profile-generate to the compiles and to a link that is not distributed"});
}

Mismatch option_mismatch(const std::string& name, const std::optional<Setting>& before,
                         const std::optional<Setting>& after, const Phase& link) {
  Mismatch mismatch{
      .name = name, .is_llvm_option = true, .prelink = side_of(before), .postlink = side_of(after)};
  const std::string value = (before ? before : after)->shown;
  const std::string option =
      fmt::format("-{}{}", name, value == "true" ? "" : "=" + value.substr(0, value.find(" (")));
  const char* remote = "--thinlto-remote-compiler-arg=";
  if (!before) {
    mismatch.fix = fmt::format("compile with -mllvm {}", option);
  } else if (link.distributed) {
    mismatch.fix = fmt::format("link with -Wl,{0}-mllvm,{0}{1}", remote, option);
  } else {
    mismatch.fix = fmt::format("link with -Wl,-mllvm,{}; a plain -mllvm never reaches the linker", option);
  }
  if (name == "disable-sample-loader-inlining" && before && before->meaning == "1") {
    mismatch.explanation =
        "given to the compile alone, it merges inlinees' counts into their outlined copies, and then "
        "postlink inlines them anyway";
  } else if (link.distributed) {
    mismatch.explanation = "distributed ThinLTO drops the linker's LLVM options";
  }
  return mismatch;
}

void compare_options(const Phase& compile, const Phase& link, Found& found) {
  std::set<std::string> names;
  for (const Phase* phase : {&compile, &link}) {
    for (const auto& [name, setting] : phase->options) names.insert(name);
  }
  for (const std::string& name : names) {
    if (is_loader_option(name) && !(compile.profile_is_sampled && link.profile_is_sampled)) continue;
    const auto setting_in = [&](const Phase& phase) {
      return phase.options.contains(name) ? std::optional(phase.options.at(name)) : std::nullopt;
    };
    // Otherwise unset differs even from the default: the loader changes many options only if unset.
    std::string unset = "unset";
    if (name == "sample-profile-use-profi") unset = compile.profile_kind == ProfileKind::Probe ? "1" : "0";
    const auto before = setting_in(compile);
    const auto after = setting_in(link);
    if ((before ? before->meaning : unset) != (after ? after->meaning : unset))
      found.push_back(option_mismatch(name, before, after, link));
  }
}

Mismatch level_mismatch(const Phase& compile, const Phase& link) {
  return {.name = "optimization-level",
          .prelink = {fmt::format("-O{}", compile.level), compile.level_origin},
          .postlink = {fmt::format("-O{}", link.level), link.level_origin},
          .fix = fmt::format("link with -flto=thin -O{}", compile.level)};
}

}  // namespace

std::vector<std::pair<std::size_t, Mismatch>> differences(const std::vector<const Phase*>& compiles,
                                                          const Phase& link) {
  const auto any = [&](const auto& holds) { return std::ranges::any_of(compiles, holds); };
  const bool any_has_profile = any([](const Phase* compile) { return compile->profile.has_value(); });
  const bool any_instrumented = any([](const Phase* compile) { return compile->cs_generate; });
  // A link has one level, so where its objects differ among themselves it can only share some's.
  const bool level_is_shared = any([&](const Phase* compile) { return compile->level == link.level; });
  std::vector<std::pair<std::size_t, Mismatch>> all;
  for (std::size_t i = 0; i < compiles.size(); ++i) {
    const Phase& compile = *compiles[i];
    Found found;
    compare_profiles(compile, link, any_has_profile, found);
    compare_probes(compile, found);
    if (compile.cs_generate || !any_instrumented) compare_instrumentation(compile, link, found);
    // Code compiled at -O0 is marked so, and no later phase optimizes it.
    if (compile.level > 0) {
      compare_options(compile, link, found);
      if (!level_is_shared) found.push_back(level_mismatch(compile, link));
    }
    for (Mismatch& mismatch : found) all.emplace_back(i, std::move(mismatch));
  }
  return all;
}

}  // namespace pgoloop::audit
