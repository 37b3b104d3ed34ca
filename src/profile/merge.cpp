#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "pgoloop/profile/profile.hpp"
#include "pgoloop/support/error.hpp"
#include "profdata.hpp"
#include "sample_file.hpp"

namespace pgoloop::profile {
namespace {

void require_compatible(const WeightedProfile& a, const WeightedProfile& b) {
  const auto family = [](ProfileKind kind) {
    return kind == ProfileKind::ContextSensitiveIr ? ProfileKind::Ir : kind;
  };
  if (family(a.profile.kind) == family(b.profile.kind)) return;
  throw bad_input(fmt::format("cannot merge {} ({}) with {} ({}): they count different things", a.name,
                              name_of(a.profile.kind), b.name, name_of(b.profile.kind)),
                  "merge only profiles that one recipe made");
}

}  // namespace

std::vector<std::uint64_t> whole_weights(const std::vector<double>& weights) {
  std::vector<std::uint64_t> whole;
  std::uint64_t common = std::llround(1 / min_weight);
  for (const double weight : weights)
    common = std::gcd(common, whole.emplace_back(std::llround(weight / min_weight)));
  for (std::uint64_t& weight : whole) weight /= common;
  return whole;
}

Profile merge(const Toolchain& toolchain, const std::vector<WeightedProfile>& inputs, const fs::path& output,
              IfChecksumsDiffer if_differ) {
  std::vector<double> weights;
  for (const WeightedProfile& input : inputs) {
    require_compatible(inputs.front(), input);
    weights.push_back(input.weight);
  }
  Strings arguments = {"merge"};
  if (is_sampled(inputs.front().profile.kind)) {
    require_mergeable_samples(inputs, if_differ);
    append(arguments, {"--sample", "--extbinary"});
    // Each merge drops these marks unless it is told again.
    const SampleTraits traits = traits_of(inputs.front().profile);
    if (traits.partial) arguments.emplace_back("--gen-partial-profile");
    if (traits.hashed_names) arguments.emplace_back("--use-md5");
  }
  const std::vector<std::uint64_t> whole = whole_weights(weights);
  const TemporaryDirectory scratch(output.parent_path());
  std::string list;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    // Links, because the list has no quoting.
    const fs::path link = scratch.path() / std::to_string(i);
    fs::create_symlink(fs::absolute(inputs[i].profile.file), link);
    list += fmt::format("{},{}\n", whole[i], link.string());
  }
  write_file(scratch.path() / "list", list);
  append(arguments, {"--input-files", scratch.path() / "list", "-o", output});
  run_profdata(toolchain, arguments);
  return identify(output);
}

void write_text(const Toolchain& toolchain, const Profile& profile, const fs::path& output) {
  run_profdata(toolchain, {"merge", is_sampled(profile.kind) ? "--sample" : "--instr", "--text", profile.file,
                           "-o", output});
}

}  // namespace pgoloop::profile
