#include "pgoloop/profile/mixer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "pgoloop/profile/samples.hpp"
#include "pgoloop/support/sorting.hpp"
#include "profdata.hpp"
#include "summary_bytes.hpp"

namespace pgoloop::profile {
namespace {

Totals totals_of(const Profile& profile) {
  const bool is_nested = is_sampled(profile.kind) && traits_of(profile).layout == ContextLayout::Nested;
  Totals totals;
  for_each_function(profile, [&](const FunctionRecord& function) {
    const bool is_inlined = is_nested && !function.context.empty();
    totals[is_inlined ? function.context.substr(0, function.context.find(':')) : function.name] +=
        static_cast<double>(function.total);
  });
  return totals;
}

Totals as_shares(Totals totals) {
  double sum = 0;
  for (const auto& [name, total] : totals) sum += total;
  for (auto& [name, total] : totals) total /= std::max(sum, 1.0);
  return totals;
}

// "main:100:1", or "[main:3 @ work]:100:1" in a flat profile.
std::string function_of_header(std::string_view line) {
  for (int field = 0; field < 2; ++field) line = line.substr(0, line.rfind(':'));
  if (!line.starts_with('[')) return std::string(line);
  line.remove_suffix(1);
  return std::string(line.substr(line.find_last_of("[ ") + 1));
}

// llvm-profdata writes no profile without a record, and tells the kind of samples from what records hold.
std::string under_unused_name(const std::string& record) {
  return record.starts_with('[') ? "[pgoloop.unused" + record.substr(record.find(']'))
                                 : "pgoloop.unused." + record;
}

Strings merging(ProfileKind kind) {
  return is_sampled(kind) ? Strings{"merge", "--sample", "--extbinary"} : Strings{"merge"};
}

}  // namespace

std::optional<std::string> obstacle_to_mixing(const std::optional<Profile>& donor, const Profile& base) {
  if (donor && donor->kind != base.kind)
    return fmt::format("one is of the kind {} and the other {}", name_of(donor->kind), name_of(base.kind));
  if (!is_sampled(base.kind)) return std::nullopt;
  const SampleTraits one = traits_of(donor.value_or(base));
  const SampleTraits other = traits_of(base);
  if (one.hashed_names || other.hashed_names) return "one has hashes in place of names";
  if (one.layout != other.layout) return "one is flat and the other nested";
  if (one.partial != other.partial) return "only one is marked as partial";
  return std::nullopt;
}

std::pair<std::uint64_t, std::uint64_t> common_scale(const Totals& a, const Totals& b) {
  constexpr double least_hot_share = 0.001;
  constexpr double close_enough = 1.25;
  constexpr std::uint64_t steps = 4;
  const Totals a_shares = as_shares(a);
  const Totals b_shares = as_shares(b);
  std::vector<double> ratios;
  for (const auto& [name, total] : a) {
    const bool is_in_both = total > 0 && b.contains(name) && b.at(name) > 0;
    if (is_in_both && std::max(a_shares.at(name), b_shares.at(name)) >= least_hot_share)
      ratios.push_back(b.at(name) / total);
  }
  if (ratios.empty()) return {1, 1};
  std::ranges::sort(ratios);
  const double ratio = std::clamp(1.0, ratios[(ratios.size() - 1) / 2], ratios[ratios.size() / 2]);
  // Neither is scaled down, since a count that is rounded to 0 would mean "never".
  const double factor = std::max(ratio, 1 / ratio);
  if (factor < close_enough) return {1, 1};
  const std::uint64_t for_larger = factor < steps ? steps : 1;
  const std::uint64_t for_smaller = std::llround(factor * static_cast<double>(for_larger));
  return ratio > 1 ? std::pair(for_smaller, for_larger) : std::pair(for_larger, for_smaller);
}

Mixer::Mixer(Toolchain toolchain, const std::optional<Profile>& donor, const Profile& base,
             const fs::path& scratch)
    : toolchain_(std::move(toolchain)), kind_(base.kind), scratch_(scratch) {
  const Totals donor_totals = donor ? totals_of(*donor) : Totals();
  const Totals base_totals = totals_of(base);
  const auto [donor_weight, base_weight] = common_scale(donor_totals, base_totals);
  base_ = text_of(base, base_weight);
  donor_ = donor ? text_of(*donor, donor_weight) : Text{.summary = base_.summary};

  // From here on both have a record for each name, which may be empty.
  for (const auto& [name, record] : donor_.records) base_.records.try_emplace(name);
  Totals in_donor = as_shares(donor_totals);
  Totals in_base = as_shares(base_totals);
  for (const auto& [name, record] : base_.records) {
    if (record != donor_.records[name]) differences_.push_back({name, in_donor[name], in_base[name]});
  }
  stable_sort_by(differences_, std::greater<>(), &Difference::heat);
  if (donor_.summary != base_.summary) differences_.push_back({thresholds_name});
}

bool Mixer::knows(const std::string& name) const {
  return name == thresholds_name || base_.records.contains(name);
}

Mixer::Text Mixer::text_of(const Profile& profile, std::uint64_t weight) const {
  Profile scaled = profile;
  if (weight != 1) {
    scaled.file = scratch_.path() / "scaled";
    Strings arguments = merging(kind_);
    append(arguments,
           {fmt::format("--weighted-input={},{}", weight, profile.file.string()), "-o", scaled.file});
    run_profdata(toolchain_, arguments);
  }
  write_text(toolchain_, scaled, scratch_.path() / "text");
  Text text{.summary = read_summary(scaled)};
  std::string* record = &text.header;
  bool follows_blank = true;
  for_each_line(scratch_.path() / "text", [&](std::string_view line) {
    if (is_sampled(kind_)) {
      if (!line.starts_with(' ') && !line.empty()) record = &text.records[function_of_header(line)];
    } else if (line.empty()) {
      follows_blank = true;
    } else if (!line.starts_with('#') && !line.starts_with(':') && std::exchange(follows_blank, false)) {
      record = &text.records[std::string(line)];
    }
    record->append(line).push_back('\n');
  });
  return text;
}

Profile Mixer::mix(const std::set<std::string>& from_donor, const fs::path& output) const {
  const auto side_for = [&](const std::string& name) -> const Text& {
    return from_donor.contains(name) ? donor_ : base_;
  };
  std::string text = base_.header;
  for (const auto& [name, record] : base_.records) text += side_for(name).records.at(name);
  if (text == base_.header) text += under_unused_name(base_.records.at(differences_.front().name));

  write_file(scratch_.path() / "text", text);
  Strings arguments = merging(kind_);
  append(arguments, {scratch_.path() / "text", "-o", output});
  run_profdata(toolchain_, arguments);
  replace_summary({output, kind_}, side_for(thresholds_name).summary);
  return {output, kind_};
}

}  // namespace pgoloop::profile
