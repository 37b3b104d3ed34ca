#include "pgoloop/coverage/heat.hpp"

#include <algorithm>

#include "pgoloop/profile/bolt.hpp"
#include "pgoloop/toolchain/binary.hpp"

namespace pgoloop::coverage {
namespace {

Heat heat_of_counters(const profile::Profile& profile, const CodeMap& code) {
  Heat heat;
  for (const auto& [key, function] : code.functions) {
    for (const auto& [line, count] : function.lines) heat.functions[key].lines[line] += count;
  }
  std::set<std::string> placed;
  for (const auto& [key, function] : heat.functions) {
    if (function.total() > 0) placed.insert(key.name);
  }
  for_each_function(profile, [&](const FunctionRecord& function) {
    const std::string name = common_name(function.name);
    if (function.context_sensitive || placed.contains(name)) return;
    // A static function is "dir/source.c;name".
    const std::size_t end = function.name.rfind(';');
    const fs::path source = end == std::string::npos ? "" : function.name.substr(0, end);
    heat.functions[{name, source.filename()}].unplaced += static_cast<double>(function.total);
  });
  return heat;
}

FunctionKey key_of_sampled(const std::string& symbol, const CodeMap& code) {
  const auto files = code.files.find(symbol);
  const bool is_unique = files != code.files.end() && files->second.size() == 1;
  return {common_name(symbol), is_unique ? *files->second.begin() : ""};
}

// Nothing unless all that is known of the function's probes is for this version of it.
const ProbeLines* probes_of(const FunctionRecord& function, const CodeMap& code) {
  const auto found = code.probes.find(function.name);
  return found != code.probes.end() && found->second.checksum == function.checksum ? &found->second : nullptr;
}

Heat heat_of_samples(const profile::Profile& profile, const CodeMap& code) {
  Heat heat;
  for_each_function(profile, [&](const FunctionRecord& record) {
    if (record.context_sensitive) return;
    FunctionHeat& function = heat.functions[key_of_sampled(record.name, code)];
    const ProbeLines* probes = probes_of(record, code);
    if (profile.kind == ProfileKind::Probe && probes == nullptr) {
      function.unplaced += static_cast<double>(record.total);
      return;
    }
    LineCounts lines;
    for (const auto& [place, count] : record.counts) {
      // "12", or "12.3" with a discriminator.
      const std::uint64_t number = std::stoull(place);
      if (profile.kind == ProfileKind::Probe && !probes->by_id.contains(number)) continue;
      double& highest =
          lines[profile.kind == ProfileKind::Probe ? probes->by_id.at(number) : static_cast<int>(number)];
      highest = std::max(highest, static_cast<double>(count));
    }
    for (const auto& [line, count] : lines) function.lines[line] += count;
    if (lines.empty()) function.unplaced += static_cast<double>(record.total);
  });
  return heat;
}

}  // namespace

double FunctionHeat::total() const {
  double sum = unplaced;
  for (const auto& [line, count] : lines) sum += count;
  return sum;
}

void FunctionHeat::add(const FunctionHeat& more) {
  unplaced += more.unplaced;
  for (const auto& [line, count] : more.lines) lines[line] += count;
}

double Heat::total() const {
  double sum = 0;
  for (const auto& [key, function] : functions) sum += function.total();
  return sum;
}

void Heat::add(const Heat& more) {
  is_by_symbol |= more.is_by_symbol;
  for (const auto& [key, function] : more.functions) functions[key].add(function);
}

Heat heat_of(const profile::Profile& profile, const CodeMap& code) {
  return is_sampled(profile.kind) ? heat_of_samples(profile, code) : heat_of_counters(profile, code);
}

Heat heat_by_symbol(const std::vector<fs::path>& traces, const profile::ProfiledBinary& binary) {
  // So that it weighs about as much as the lines of another binary.
  constexpr double bytes_of_a_line = 16;
  std::map<std::uint64_t, FunctionSymbol> by_address;
  for (const FunctionSymbol& symbol : functions_in(binary.file)) by_address[symbol.address] = symbol;
  Heat heat{.is_by_symbol = true};
  for (const auto& [range, count] : profile::count_branches(traces, binary).stretches) {
    const auto next = by_address.upper_bound(range.first);
    if (next == by_address.begin()) continue;
    const FunctionSymbol& symbol = std::prev(next)->second;
    if (range.second >= symbol.address + symbol.bytes) continue;
    const double lines = static_cast<double>(range.second - range.first + 1) / bytes_of_a_line;
    heat.functions[{common_name(symbol.name), symbol.file}].unplaced += lines * static_cast<double>(count);
  }
  return heat;
}

}  // namespace pgoloop::coverage
