#include "pgoloop/stages/programs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/patterns.hpp"

namespace pgoloop::stages {
namespace {

// People say libz.so, or libz.so.1, for libz.so.1.2.13.
bool is_meant_by(const std::string& pattern, const Binary& output) {
  const std::string plain = fs::path(pattern).lexically_normal();
  return matches_any({plain}, output.path) ||
         (contains(plain, ".so") && matches_any({plain + ".*"}, output.path));
}

// The names of the libraries that these need, directly or through others of the build.
std::set<std::string> with_indirect(Strings needed, const std::map<std::string, Strings>& needs_by_name) {
  std::set<std::string> all;
  while (!needed.empty()) {
    const std::string name = needed.back();
    needed.pop_back();
    if (all.insert(name).second && needs_by_name.contains(name)) append(needed, needs_by_name.at(name));
  }
  return all;
}

}  // namespace

Programs::Programs(Strings patterns, const Build& build)
    : Programs(std::move(patterns), build.binaries,
               [&](const Binary& output) { return read_dynamic_section(build.file_of(output)); }) {}

Programs::Programs(Strings patterns, std::vector<Binary> outputs, const LinkReader& read_links)
    : patterns_(std::move(patterns)), outputs_(std::move(outputs)) {
  for (const Binary& output : outputs_) {
    const auto means_it = [&](const std::string& pattern) { return is_meant_by(pattern, output); };
    if (!patterns_.empty() && std::ranges::none_of(patterns_, means_it)) continue;
    named_.insert(output.build_id);
    if (output.kind == BinaryKind::Executable) named_executables_.insert(output.build_id);
  }
  counted_ = named_;
  if (patterns_.empty()) return;

  Strings by_named;
  Strings by_others;
  std::map<std::string, Strings> needs_by_name;
  // By build id.
  std::map<std::string, std::string> library_names;
  std::map<std::string, Strings> needs;
  for (const Binary& output : outputs_) {
    const DynamicSection links = read_links(output);
    needs[output.build_id] = links.needed;
    if (output.kind == BinaryKind::Executable) {
      append(is_named(output) ? by_named : by_others, links.needed);
      continue;
    }
    const std::string name = links.soname.empty() ? output.path.filename().string() : links.soname;
    library_names[output.build_id] = name;
    needs_by_name[name] = links.needed;
  }
  const std::set<std::string> of_named = with_indirect(by_named, needs_by_name);
  const std::set<std::string> of_others = with_indirect(by_others, needs_by_name);
  std::set<std::string> counted_libraries;
  for (const auto& [build_id, name] : library_names) {
    const bool may_be_loaded = of_named.contains(name) || !of_others.contains(name);
    if (may_be_loaded && !named_executables_.empty()) counted_.insert(build_id);
    if (counted_.contains(build_id)) counted_libraries.insert(name);
  }
  const auto is_counted = [&](const std::string& name) { return counted_libraries.contains(name); };
  for (const auto& [build_id, needed] : needs) {
    if (!counted_.contains(build_id) &&
        std::ranges::none_of(with_indirect(needed, needs_by_name), is_counted))
      apart_.insert(build_id);
  }
}

bool Programs::needs_counts_from(const std::string& process) const {
  bool is_output = false;
  for (const Binary& output : outputs_) {
    if (output.path.filename() != process) continue;
    if (is_named(output) || (named_executables_.empty() && !stands_apart(output))) return true;
    is_output = true;
  }
  return !is_output;
}

Build Programs::counted_part_of(Build build) const {
  std::erase_if(build.binaries, [&](const Binary& output) { return !may_count(output); });
  return build;
}

void Programs::drop_other_counts(std::vector<collect::BinaryCounts>& counts) const {
  std::set<collect::Part> with_named_executable;
  for (const collect::BinaryCounts& each : counts) {
    if (named_executables_.contains(each.build_id)) with_named_executable.insert(each.part);
  }
  std::set<std::string> loaded_by_named;
  for (const collect::BinaryCounts& each : counts) {
    if (with_named_executable.contains(each.part)) loaded_by_named.insert(each.build_id);
  }
  std::erase_if(counts, [&](const collect::BinaryCounts& each) {
    if (patterns_.empty()) return false;
    if (named_.contains(each.build_id) && !loaded_by_named.contains(each.build_id)) return false;
    return !counted_.contains(each.build_id) || !with_named_executable.contains(each.part);
  });
}

void Programs::require_outputs(ExitStatus status) const {
  std::set<std::string> all_ids;
  std::set<std::string> names;
  for (const Binary& output : outputs_) {
    all_ids.insert(output.build_id);
    names.insert(output.path.filename());
  }
  const Strings unmatched = without_counts(all_ids);
  if (unmatched.empty()) return;
  constexpr std::size_t max_named = 10;
  const Strings candidates(names.begin(), names.end());
  const std::optional<std::string> near = nearest(unmatched.front(), candidates);
  throw Error(
      status,
      fmt::format("the build has no output that matches the program '{}'", printable(unmatched.front())),
      near ? fmt::format("did you mean '{}'?", *near) : "it made " + join_first(candidates, max_named));
}

Strings Programs::without_counts(const std::set<std::string>& counted_ids) const {
  Strings patterns = patterns_;
  std::erase_if(patterns, [&](const std::string& pattern) {
    return std::ranges::any_of(outputs_, [&](const Binary& output) {
      return counted_ids.contains(output.build_id) && is_meant_by(pattern, output);
    });
  });
  return patterns;
}

}  // namespace pgoloop::stages
