#include "pgoloop/stages/preinline.hpp"

#include "pgoloop/profile/samples.hpp"
#include "pgoloop/profile/trace.hpp"
#include "pgoloop/stages/import_profile.hpp"

namespace pgoloop::stages {
namespace {

constexpr double nearly_all = 0.95;

// llvm-profgen takes one binary, so it gets the one whose symbols have most of the profile.
struct MainBinary {
  fs::path file;
  bool has_nearly_all = false;  // of the samples whose function any of the binaries has
};

MainBinary main_binary(const Build& build, const profile::Profile& flat) {
  const profile::Summary summary = summarize(flat, SIZE_MAX);
  std::map<std::string, double> in_any_binary;
  MainBinary best;
  double in_best = -1;
  for (const Binary& binary : build.binaries) {
    const fs::path file = build.file_of(binary);
    const std::set<std::string> symbols = profile::function_symbols(file);
    double in_this = 0;
    for (const FunctionRecord& function : summary.hottest) {
      if (!symbols.contains(function.name)) continue;
      in_this += static_cast<double>(function.total);
      in_any_binary[function.name] = static_cast<double>(function.total);
    }
    if (in_this > in_best && profile::open_binary(file).has_probes) {
      best.file = file;
      in_best = in_this;
    }
  }
  if (best.file.empty())
    throw refusal("no output of the build has pseudo probes", "keep the build from stripping its outputs");
  double in_all = 0;
  for (const auto& [name, samples] : in_any_binary) in_all += samples;
  best.has_nearly_all = in_best >= nearly_all * in_all;
  return best;
}

std::uint64_t contexts_to_inline(const profile::Profile& preinlined) {
  std::uint64_t count = 0;
  for_each_context(preinlined, [&](const profile::SampledContext& context) {
    if (context.should_be_inlined && !context.function.context.empty()) ++count;
  });
  return count;
}

}  // namespace

bool can_be_preinlined(const profile::Profile& profile) {
  if (profile.kind != ProfileKind::Probe) return false;
  const profile::SampleTraits traits = traits_of(profile);
  return !traits.preinlined && traits.layout == profile::ContextLayout::Flat;
}

void Preinline::key(Key& key) const {
  const collect::SamplingSettings& settings = setup.plan.sampling;
  key("the toolchain", setup.toolchain.identity);
  key("the binaries", build.binaries);
  key("the profile", flat.hash);
  key("sampling.nest", settings.nest);
  key("sampling.duplicate_contexts", settings.duplicate_contexts);
  key("sampling.profgen_options", settings.profgen_options);
}

StoredProfile Preinline::run(Workplace& place) const {
  const collect::SamplingSettings& settings = setup.plan.sampling;
  const profile::ParseOnce parse_once;
  const profile::Profile input = file_of(place.store, flat);
  const MainBinary binary = main_binary(build, input);
  const profile::PreinlineOptions options{
      .layout = settings.nest ? profile::ContextLayout::Nested : profile::ContextLayout::Flat,
      .duplicate_contexts = settings.duplicate_contexts,
      .sizes_from_binary = binary.has_nearly_all,
      .profgen_options = settings.profgen_options,
      .tick = place.tick};
  const TemporaryDirectory scratch(place.directory);
  const profile::Profile preinlined =
      preinline(setup.toolchain, input, binary.file, options, scratch.path() / "preinlined");

  // The flat profile stays too, since only that can be merged with others.
  place.keep(flat.hash);
  StoredProfile stored = keep_profile(place, preinlined);
  place.summarize(counted(contexts_to_inline(preinlined), "context") + " to inline");
  return stored;
}

}  // namespace pgoloop::stages
