// llvm-profdata's own checks depend on the order and encoding of its inputs, so none is relied on.
#include <fmt/core.h>

#include <set>

#include "pgoloop/support/error.hpp"
#include "sample_file.hpp"

namespace pgoloop::profile {

Strings clashing_functions(const std::vector<WeightedProfile>& profiles) {
  std::map<std::string, std::pair<std::uint64_t, const WeightedProfile*>> first_seen;
  std::set<std::string> clashing;
  for (const WeightedProfile& input : profiles) {
    for_each_context(input.profile, [&](const SampledContext& context) {
      const FunctionRecord& function = context.function;
      if (function.checksum == 0) return;
      const auto [checksum, owner] =
          first_seen.try_emplace(function.name, function.checksum, &input).first->second;
      if (checksum != function.checksum && owner != &input) clashing.insert(function.name);
    });
  }
  return {clashing.begin(), clashing.end()};
}

void require_mergeable_samples(const std::vector<WeightedProfile>& inputs, IfChecksumsDiffer if_differ) {
  if (inputs.size() < 2) return;
  const SampleTraits first = traits_of(inputs.front().profile);
  for (const WeightedProfile& input : inputs) {
    const SampleTraits traits = traits_of(input.profile);
    const auto require = [&](bool holds, const char* reason, const char* fix) {
      if (!holds)
        throw bad_input(fmt::format("cannot merge {} with {}: {}", inputs.front().name, input.name, reason),
                        fix);
    };
    if (traits.preinlined) {
      throw bad_input(
          fmt::format(
              "cannot merge {}: it is preinlined, and a merge would lose or mix up its inline decisions",
              input.name),
          "merge the generations that were trained, or files from 'pgoloop profile export --flat'");
    }
    require(
        traits.layout == first.layout,
        "one has flat calling contexts and the other is nested, so samples would land in unrelated contexts",
        "make both with call stacks, or both without");
    require(traits.hashed_names == first.hashed_names,
            "one has MD5 names and the other plain ones, so functions would appear twice",
            "make both without --use-md5");
    require(traits.partial == first.partial,
            "only one is marked partial, so they disagree on whether code without samples is cold",
            "give --gen-partial-profile to llvm-profdata for both, or for neither");
  }
  if (if_differ == IfChecksumsDiffer::KeepFirst) return;
  if (const Strings clashing = clashing_functions(inputs); !clashing.empty()) {
    throw bad_input(
        fmt::format("cannot merge profiles of different code: the checksums of {} differ, first {}, "
                    "and one side's samples would be dropped",
                    counted(clashing.size(), "function"), printable(display_name(clashing.front()))),
        "merge profiles of the same sources, or use the newer one alone");
  }
}

}  // namespace pgoloop::profile
